package io.github.mybatisidempotent.internal.version;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.jdbc.BoundStatement;
import io.github.mybatisidempotent.internal.mapper.Property;
import io.github.mybatisidempotent.internal.sql.Fragment;
import io.github.mybatisidempotent.internal.sql.VersionedSql;
import io.github.mybatisidempotent.internal.transaction.SessionTransaction;
import io.github.mybatisidempotent.internal.transaction.UndoLog;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/**
 * The version that one call expects, and where the caller keeps it.
 *
 * @param holder the object that carries it, or null if it came as a plain value
 */
record Version(
    long expected, VersionType type, @Nullable Object holder, @Nullable Property property) {
  static Version of(
      @Nullable Object value, @Nullable Object holder, @Nullable Property property, String path) {
    if (value == null) {
      throw new InvalidGuardException(
          "The version '"
              + path
              + "' is null or missing, so there is nothing to check. Pass the version that was read with the row.");
    }
    VersionType type = VersionType.of(value.getClass());
    return new Version(type.unbox(value), type, holder, property);
  }

  Version expecting(long version) {
    return new Version(version, type, holder, property);
  }

  Version detached() {
    return new Version(expected, type, null, null);
  }

  /** The increment stands in for what the SQL assigns, which must therefore mean the same. */
  void checkReplaced(VersionedSql sql, BoundStatement own) {
    boolean foreign = sql.replacesOtherArithmetic();
    for (int at = 0; at < sql.replaced().size(); at++) {
      Fragment value = sql.replaced().get(at);
      for (int i = 0; i < Math.max(1, value.placeholders()); i++) {
        Object assigned = value.placeholders() == 0 ? value.sql() : own.value(value.first() + i);
        foreign |= assigned != null && !isThisOrNext(assigned);
      }
    }
    if (foreign) {
      throw new InvalidGuardException(
          "Its SQL assigns "
              + sql.column()
              + " a value that is neither the expected version nor the next, and the plugin would store the next in its place."
              + " Remove the assignment, or use a column of its own for the version.");
    }
  }

  private boolean isThisOrNext(Object value) {
    try {
      long number = new BigDecimal(value.toString().replace("'", "")).longValueExact();
      return number == expected || number == expected + 1;
    } catch (NumberFormatException | ArithmeticException notAVersion) {
      return false;
    }
  }

  void checkRoomToRise() {
    if (expected >= type.max) {
      throw new InvalidGuardException(
          "The version is the largest that its Java type holds, and would overflow. Widen the property and the column.");
    }
  }

  /** Call only once the row is known to have the new version. Returns whether the holder has. */
  boolean raise(SessionTransaction transaction) {
    boolean stands = letRaiseStand(transaction);
    if (stands) {
      replace(expected, expected + 1);
    }
    return stands;
  }

  /** Has a rollback take back the raise, whoever makes it. Returns false if it does so now. */
  boolean letRaiseStand(SessionTransaction transaction) {
    // After a rollback that nobody reports, a raised version would match a rival's next write.
    if (!transaction.seesItsEnd() || transaction.connection.seata().mayUndoCommit) {
      restore();
      return false;
    }
    if (transaction.isOpen() && holder != null && property != null) {
      transaction.undoAtRollback(new Raise(holder, expected, type, property));
    }
    return true;
  }

  /** Takes back a raise, whether ours or another plugin's. */
  void restore() {
    replace(expected + 1, expected);
  }

  /** Returns a way to put the holder's version back to what it is now. */
  Runnable keep() {
    if (holder == null || property == null) {
      return () -> {};
    }
    Object shown = property.get(holder);
    return () -> property.set(holder, shown);
  }

  /** Leaves alone a holder that the caller has since given some other version. */
  void replace(long from, long to) {
    if (holder != null && property != null && shows(from)) {
      property.set(holder, type.box(to));
    }
  }

  boolean shows(long version) {
    return holder != null
        && property != null
        && property.get(holder) instanceof Number now
        && now.longValue() == version;
  }

  private static final class Raise extends UndoLog.Change {
    private final long from;
    private final VersionType type;
    private final Property property;

    Raise(Object holder, long from, VersionType type, Property property) {
      super(holder);
      this.from = from;
      this.type = type;
      this.property = property;
    }

    @Override
    protected void undo(@Nullable Object holder) {
      new Version(from, type, holder, property).restore();
    }
  }
}
