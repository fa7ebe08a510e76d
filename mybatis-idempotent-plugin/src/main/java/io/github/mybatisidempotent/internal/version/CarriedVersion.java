package io.github.mybatisidempotent.internal.version;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.Database;
import io.github.mybatisidempotent.internal.transaction.DoubtfulRaises;
import io.github.mybatisidempotent.internal.transaction.Routing;
import io.github.mybatisidempotent.internal.transaction.SearchPath;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.transaction.SessionTransaction;
import java.sql.SQLException;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/**
 * The version that one call's arguments carry, from when it is read until it is raised or put back.
 * Saves of one object that are not settled yet form a chain, and each expects the next version.
 */
public final class CarriedVersion {
  /**
   * As the caller passed it. Null if none is checked, or until the SQL that binds it is rendered.
   */
  private @Nullable Version passed;

  /** Ahead of the passed one if earlier saves of the same object have not been settled yet. */
  private @Nullable Version version;

  /** Whether success gives the object a new version. */
  boolean raises;

  /** The table that the call writes, as SQL names it, once that has been checked. */
  private @Nullable String table;

  private @Nullable Database database;

  /** An earlier save of the same object that was not settled when this one was made. */
  private @Nullable CarriedVersion earlier;

  /** Whether {@link #follow} has changed what the object shows. */
  boolean moved;

  /**
   * Set if another plugin had raised the object when this call was queued. It is never detached.
   */
  private @Nullable Version raisedEarly;

  /** Set once this call has ended, if the object must not keep its raise. */
  private @Nullable Version unkept;

  void read(@Nullable Version given) {
    passed = given;
    version = given;
  }

  /** What the call expects. Null as long as no version has been {@linkplain #read read}. */
  @Nullable Version current() {
    return version;
  }

  /** The object that carries the version, or null if it came as a plain value. */
  public @Nullable Object holder() {
    return version == null ? null : version.holder();
  }

  /** As the SQL that was sent names it. */
  String table() {
    return requireNonNull(table);
  }

  /** Refuses a version that a batch has given the object for a row of another table, or will. */
  void goesTo(
      GuardedRows rows,
      Routing.@Nullable Node partOfItsRow,
      boolean batched,
      SearchPath searchPath,
      SessionConnection connection)
      throws SQLException {
    String table = rows.guarded.sql.table();
    MappedStatement statement = rows.statement;
    this.table = table;
    database = connection.database();
    if (batched
        && moved
        && earlier != null
        && earlier.table != null
        && !connection.isSameTable(earlier.table, table, statement)) {
      earlier.detach();
      throw new InvalidGuardException(
          "It writes "
              + table
              + ", and a save of the same object to "
              + earlier.table
              + " has not been flushed, so its version is in doubt. Use one object for each table, or flush in between.");
    }
    Object holder = holder();
    DoubtfulRaises.Place own =
        holder == null ? null : connection.shared.doubtfulRaises.of(holder, expected());
    if (own == null) {
      return;
    }
    // SQL that goes to several parts finds the row by its key, unless that is another part's now.
    Routing.Node part =
        partOfItsRow != null ? partOfItsRow : rows.guarded.part(rows.bound, connection);
    boolean elsewhere =
        own.database() != database
            || (part == null ? own.movedOn() : !part.equals(own.part()))
            || !(own.searchPath().isEmpty()
                || own.searchPath().equals(searchPath.get(statement, connection)));
    if (elsewhere || !connection.isSameTable(own.table(), table, statement)) {
      throw new InvalidGuardException(
          "It writes "
              + table
              + ", and a batch has saved the same object to "
              + own.table()
              + (elsewhere ? " under another URL, schema, search path or shard" : "")
              + ". The object may have been filled with another row before that flush, so its version is in doubt."
              + " Read the row into a new object.");
    }
  }

  /**
   * For an object that is saved again before its earlier save is settled: expects the version that
   * it will have by then, and shows that until {@link #showPassedVersion}.
   */
  public void follow(CarriedVersion earlier, boolean applied) {
    long from = requireNonNull(passed).expected();
    this.earlier = earlier;
    if (from == requireNonNull(earlier.passed).expected()) {
      moved = true;
      version = passed.expecting(earlier.expected() + (applied && earlier.raises ? 1 : 0));
      passed.replace(from, version.expected());
    }
  }

  boolean follows(CarriedVersion other) {
    return earlier == other && followsAnother();
  }

  public boolean followsAnother() {
    return passed != null && passed.expected() != expected();
  }

  /** Call once the values are bound. */
  public void showPassedVersion() {
    if (passed != null && followsAnother()) {
      passed.replace(expected(), passed.expected());
    }
  }

  /** Call if the earlier saves have been settled meanwhile. */
  public void stopFollowing() {
    passed = version;
  }

  /** Returns a way to put the object's version back to what it shows now. */
  public Runnable keepShownVersion() {
    return version == null ? () -> {} : version.keep();
  }

  void queued() {
    raisedEarly = requireNonNull(version).shows(expected() + 1) ? version : null;
  }

  /** For an object whose earlier save was of another row. */
  void supersede(CarriedVersion earlier) {
    earlier.detach();
    this.earlier = earlier;
  }

  /** Call if the caller has filled the object with another row, which must not be raised. */
  void detach() {
    for (CarriedVersion save = this; save != null && save.holder() != null; save = save.earlier) {
      save.version = requireNonNull(save.version).detached();
      save.passed = requireNonNull(save.passed).detached();
    }
  }

  /** {@code doubted} says that the row may have been another than the object's. */
  void raise(boolean doubted, SessionTransaction transaction) {
    if (raisedEarly != null && holder() == null) {
      unkept = raisedEarly.letRaiseStand(transaction) ? null : raisedEarly;
    } else if (raises) {
      unkept = requireNonNull(version).raise(transaction) ? null : version;
    } else if (doubted) {
      // Another plugin may have raised it.
      requireNonNull(version).restore();
    }
    if (unkept != null || !raises) {
      restoreEarlier();
    }
  }

  /**
   * Call after {@link #raise} if the object may have become another table's meanwhile.
   *
   * @param searchPath as {@link SessionConnection#searchPathOf} its table
   */
  void limitToItsTable(
      String searchPath, Routing.Node part, boolean movedOn, SessionTransaction transaction) {
    Object holder = holder();
    if (holder != null && unkept == null) {
      transaction.connection.shared.doubtfulRaises.add(
          holder,
          expected() + 1,
          new DoubtfulRaises.Place(requireNonNull(database), table(), searchPath, part, movedOn),
          transaction);
    }
  }

  /** Another plugin's raise for this call has hidden those of the earlier ones until now. */
  private void restoreEarlier() {
    for (CarriedVersion save = earlier;
        save != null && save.unkept != null && save.unkept.shows(save.unkept.expected() + 1);
        save = save.earlier) {
      save.unkept.restore();
    }
  }

  /** Takes back a raise, whether ours or another plugin's. */
  public void restore() {
    unkept = raisedEarly != null ? raisedEarly : version;
    if (unkept != null) {
      unkept.restore();
      showPassedVersion();
      version = passed;
    }
    restoreEarlier();
  }

  long expected() {
    return requireNonNull(version).expected();
  }
}
