package io.github.mybatisidempotent.internal.version;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.mybatis.BoundValues;
import io.github.mybatisidempotent.internal.sql.Syntax;
import io.github.mybatisidempotent.internal.sql.VersionedSql;
import io.github.mybatisidempotent.internal.transaction.SessionTransaction;
import io.github.mybatisidempotent.internal.transaction.SharedState;
import java.sql.SQLException;
import java.util.List;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.transaction.Transaction;
import org.jspecify.annotations.Nullable;

/**
 * The version side of one call: what it expects, the SQL that checks it, and the object to raise.
 */
public final class VersionedCall {
  final MappedStatement statement;
  private final VersionRule rule;

  /**
   * As the caller passed it. Null if none is checked, or until the SQL that binds it is rendered.
   */
  private @Nullable Version passed;

  /** Ahead of the passed one if earlier saves of the same object have not been settled yet. */
  private @Nullable Version version;

  private @Nullable BoundSql own;
  private @Nullable VersionedSql sql;
  private @Nullable VersionProbe probe;

  /** Reads the version before the write can change it. */
  public VersionedCall(VersionRule rule, MappedStatement statement, @Nullable Object parameter) {
    this.rule = rule;
    this.statement = statement;
    passed = rule.read(statement, parameter);
    version = passed;
  }

  /** Returns the user's SQL with the version in it. */
  public BoundSql splice(BoundSql bound, Syntax syntax, SharedState shared) {
    VersionRule.Spliced spliced = rule.splice(bound, syntax, shared);
    if (rule.checks && version == null) {
      passed = rule.readFromSql(spliced.sql(), bound, shared.configuration);
      version = passed;
    }
    BoundSql guarded =
        BoundValues.rebind(
            shared.configuration, bound, spliced.sql().write().sql(), spliced.mappings());
    if (version != null) {
      if (spliced.sql().raises()) {
        version.checkRoomToRise();
      }
      guarded.getAdditionalParameters().put(VersionRule.EXPECTED_VERSION, version.expected());
    }
    own = bound;
    sql = spliced.sql();
    probe = null;
    return guarded;
  }

  public boolean returnsRows() {
    return sql != null && sql.returnsRows();
  }

  /** Whether success gives the caller's object a new version. */
  public boolean raises() {
    return version != null && sql != null && sql.raises();
  }

  /** The object that carries the version, or null if it came as a plain value. */
  public @Nullable Object holder() {
    return version == null ? null : version.holder();
  }

  /** Call if the arguments may change before the count is known. */
  public void keepBoundValues() {
    if (probe == null && rule.checks) {
      probe = new VersionProbe(statement, requireNonNull(own), requireNonNull(sql));
    }
  }

  public boolean hasBoundValues() {
    return own != null || probe != null;
  }

  /** Lets go of what only a miss needs, since a bulk write holds all its calls to the end. */
  public void dropBoundValues() {
    own = null;
  }

  /** Whether the arguments still pick the row whose values were kept. */
  public boolean picksSameRow() {
    return requireNonNull(probe).sameRow();
  }

  /**
   * For an object that is saved again before its earlier save is settled: expects the version that
   * it will have by then, and shows that until {@link #showPassedVersion}.
   */
  public void follow(VersionedCall earlier, boolean applied) {
    long from = requireNonNull(passed).expected();
    if (from == requireNonNull(earlier.passed).expected()) {
      version = passed.expecting(earlier.expected() + (applied && earlier.raises() ? 1 : 0));
      passed.replace(from, version.expected());
    }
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

  /** Call if the caller has filled the object with another row, which must not be raised. */
  public void detach() {
    version = new Version(expected(), requireNonNull(version).type(), null, null);
    passed = version;
  }

  public void raise(SessionTransaction transaction) {
    if (raises()) {
      requireNonNull(version).raise(transaction);
    }
  }

  /** Takes back a raise, whether ours or another plugin's. */
  public void restore() {
    if (version != null) {
      version.restore();
      version = passed;
    }
  }

  long expected() {
    return requireNonNull(version).expected();
  }

  List<@Nullable Long> readVersions(Transaction transaction) throws SQLException {
    keepBoundValues();
    return requireNonNull(probe).run(transaction);
  }
}
