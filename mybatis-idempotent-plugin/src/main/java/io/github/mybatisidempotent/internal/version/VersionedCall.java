package io.github.mybatisidempotent.internal.version;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.Database;
import io.github.mybatisidempotent.internal.jdbc.BoundStatement;
import io.github.mybatisidempotent.internal.mybatis.BoundValues;
import io.github.mybatisidempotent.internal.mybatis.OneMoreValue;
import io.github.mybatisidempotent.internal.mybatis.RenderedStatement;
import io.github.mybatisidempotent.internal.sql.Syntax;
import io.github.mybatisidempotent.internal.sql.VersionedSql;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.transaction.SessionTransaction;
import io.github.mybatisidempotent.internal.transaction.SharedState;
import java.sql.SQLException;
import java.util.List;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/**
 * The version side of one call: what it expects, the SQL that checks it, and the object to raise.
 */
public final class VersionedCall {
  /** Knows whose writes raise which table's version. */
  public interface Coverage {
    /**
     * Takes the SQL both as it was rendered and as it is sent, since a plugin may rename its table.
     *
     * @return whether this holds for all later calls on the same database, until {@link #changes}
     *     gives another number
     */
    boolean require(VersionedSql guarded, MappedStatement statement, SessionConnection connection)
        throws SQLException;

    int changes();
  }

  final MappedStatement statement;
  private final VersionRule rule;

  /**
   * As the caller passed it. Null if none is checked, or until the SQL that binds it is rendered.
   */
  private @Nullable Version passed;

  /** Ahead of the passed one if earlier saves of the same object have not been settled yet. */
  private @Nullable Version version;

  /** Whether the SQL leaves it open if it writes the object's own row. */
  private boolean doubted;

  /** The object's key, if the locked rows can show that. */
  private ObjectKey.@Nullable Values objectKey;

  /** The user's SQL as it was last rendered. */
  private @Nullable GuardedRows rendered;

  /** The statement as it goes to the database, once that has been seen. */
  private @Nullable GuardedRows sent;

  /** Where that statement goes, once its table has been checked. */
  private @Nullable Database database;

  /** The table of that statement, once it has been checked. */
  private @Nullable String table;

  private boolean raises;
  private boolean returnsRows;

  /** Known only within a retry, and only if a unique key picks it. */
  @Nullable WrittenRow row;

  /** An earlier save of the same object that was not settled when this one was made. */
  private @Nullable VersionedCall earlier;

  /** Whether {@link #follow} has changed what the object shows. */
  private boolean moved;

  /**
   * Set if another plugin had raised the object when this call was queued. It is never detached.
   */
  private @Nullable Version raisedEarly;

  /** Set once this call has ended, if the object must not keep its raise. */
  private @Nullable Version unkept;

  /** Reads the version before the write can change it. */
  public VersionedCall(VersionRule rule, MappedStatement statement, @Nullable Object parameter) {
    this.rule = rule;
    this.statement = statement;
    passed = rule.read(statement, parameter);
    version = passed;
    settleOn(rule.objectKey, holder());
  }

  private void settleOn(@Nullable ObjectKey key, @Nullable Object holder) {
    doubted = key != null;
    objectKey =
        key == null || holder == null ? null : key.read(holder, statement.getConfiguration());
  }

  /**
   * Returns the user's SQL with the version in it.
   *
   * @param given the user's SQL, if a plugin has rendered it already
   */
  public BoundSql render(
      MappedStatement from,
      @Nullable BoundSql given,
      @Nullable Object arguments,
      Syntax syntax,
      SharedState shared) {
    VersionRule.Spliced spliced = given == null ? rule.known(from, syntax) : null;
    BoundSql guarded;
    RenderedStatement own;
    if (spliced != null) {
      String text = spliced.guarded().sql.write().sql();
      guarded =
          shared.plugins.others().isEmpty()
              ? new OneMoreValue(
                  shared.configuration,
                  text,
                  spliced.mappings(),
                  arguments,
                  null,
                  VersionRule.EXPECTED_VERSION)
              : new BoundSql(shared.configuration, text, spliced.mappings(), arguments);
      own = new RenderedStatement(from, spliced.ownSql(), spliced.own(), guarded);
    } else {
      // SQL that was rendered before this call followed another may hold the passed version.
      BoundSql bound = given != null && !moved ? given : from.getBoundSql(arguments);
      spliced = rule.splice(from, bound, syntax, shared);
      VersionedSql read = spliced.guarded().sql;
      // SQL that writes other tables too may be bound anew, from the map.
      guarded =
          shared.plugins.others().isEmpty() && !read.mayWriteOthers()
              ? new OneMoreValue(
                  shared.configuration,
                  read.write().sql(),
                  spliced.mappings(),
                  bound.getParameterObject(),
                  bound,
                  VersionRule.EXPECTED_VERSION)
              : BoundValues.rebind(
                  shared.configuration, bound, read.write().sql(), spliced.mappings());
      own = new RenderedStatement(from, bound);
    }
    VersionedSql sql = spliced.guarded().sql;
    if (rule.checks && version == null) {
      passed = rule.readFromSql(sql, own);
      version = passed;
    }
    if (version != null) {
      if (sql.raises()) {
        version.checkRoomToRise();
        version.checkReplaced(sql, own);
      }
      guarded.setAdditionalParameter(VersionRule.EXPECTED_VERSION, version.expected());
    }
    rendered = new GuardedRows(spliced.guarded(), own, statement);
    sent = null;
    raises = version != null && sql.raises() && !doubted;
    returnsRows = sql.returnsRows();
    return guarded;
  }

  /** The user's own SQL and values, as of the latest {@link #render}. */
  public RenderedStatement withoutVersion() {
    return (RenderedStatement) requireNonNull(rendered).bound;
  }

  /** Takes the statement as it was rendered for the one that goes to the database. */
  public void sentAsRendered() {
    sent = requireNonNull(rendered);
  }

  /** Takes a statement that has passed the other plugins, and returns whether it is this call's. */
  public boolean sentAs(BoundStatement bound, SessionConnection connection) throws SQLException {
    GuardedSql guarded =
        rule.recognise(bound.sql(), connection.dialect().syntax(), connection.shared);
    if (guarded != null) {
      sent = new GuardedRows(guarded, bound, statement);
    }
    return guarded != null;
  }

  /**
   * Checks the table of the statement that is about to go.
   *
   * @param batched whether it waits in a batch, where no row can be read first
   * @return whether its rows have to be {@linkplain #lockRows locked}: there may be several, or
   *     only they can show whose they are
   */
  public boolean verify(boolean batched, SessionConnection connection) throws SQLException {
    GuardedRows rows = requireNonNull(sent);
    database = connection.database();
    GuardedSql.Facts facts = rows.guarded.facts(database, connection, statement);
    if (version == null) {
      return false;
    }
    table = rows.guarded.sql.table();
    if (moved
        && earlier != null
        && earlier.table != null
        && !earlier.table.equals(table)
        && (isRenamed() || earlier.isRenamed())) {
      earlier.detach();
      throw new InvalidGuardException(
          "It writes "
              + table
              + ", and a save of the same object to "
              + earlier.table
              + " has not been flushed, so its version is in doubt. Use one object for each table, or flush in between.");
    }
    // Outside strict mode MySQL keeps a full column as it is, and every rival would match it.
    if (version.expected() >= facts.largestVersion()) {
      throw new InvalidGuardException(
          "The version "
              + version.expected()
              + " is the largest that the column "
              + rows.guarded.sql.column()
              + " holds, so it cannot rise. Widen the column.");
    }
    boolean several = !rows.guarded.picksOneRow(facts, rows.bound, connection);
    if (several && !facts.locksRows()) {
      throw new InvalidGuardException(
          "Its WHERE may match several rows, and the engine of "
              + rows.guarded.sql.table()
              + " cannot lock them while their versions are checked. Use InnoDB, or pick the row by a unique key.");
    }
    Retry retry = Retry.current();
    if (retry != null) {
      row = several ? null : new WrittenRow(rows, facts, database, connection.shared.turns);
      retry.writes(row);
    }
    Object holder = version.holder();
    if (facts.unforeseen() != null && holder != null && rows.guarded.sql.raises()) {
      settleOn(
          requireNonNull(rule.review)
              .find(facts.unforeseen(), statement, withoutVersion(), connection),
          holder);
      raises = !doubted;
    }
    if (several || !doubted || holder == null || !rows.guarded.sql.raises()) {
      return several;
    }
    raises = objectKey != null && rows.arePickedBy(objectKey);
    if (batched && !raises) {
      throw new InvalidGuardException(
          "Another plugin has led it to "
              + rows.guarded.sql.table()
              + ", which has other keys than the table in its SQL, so a batch cannot tell whether the row is its object's."
              + " Give both tables the same keys, or use a session that does not batch.");
    }
    return !raises
        && objectKey != null
        && facts.locksRows()
        && rows.guarded.sql.probeSeesChangedRows();
  }

  /** Whether another plugin has led the statement to another table. */
  public boolean isRenamed() {
    return sent != null && !sent.guarded.sql.table().equals(sql().table());
  }

  /** Whether the row may be another than the object's, even if a key picks it. */
  public boolean isInDoubt() {
    return doubted && holder() != null;
  }

  /** The statement as it was last rendered. */
  public VersionedSql sql() {
    return requireNonNull(rendered).guarded.sql;
  }

  /**
   * Checks, after {@link #verify}, that no other statement writes the table without raising its
   * version.
   */
  public void requireCovered(Coverage coverage, SessionConnection connection) throws SQLException {
    if (rule.checks) {
      requireCovered(requireNonNull(rendered).guarded, coverage, connection);
      if (sent != rendered) {
        requireCovered(requireNonNull(sent).guarded, coverage, connection);
      }
    }
  }

  private void requireCovered(GuardedSql guarded, Coverage coverage, SessionConnection connection)
      throws SQLException {
    GuardedSql.Covered known = guarded.covered;
    int changes = coverage.changes();
    if (known == null
        || known.tables() != coverage
        || known.database() != database
        || known.changes() != changes) {
      boolean lasting = coverage.require(guarded.sql, statement, connection);
      // A name that a plugin may replace need not exist. The one that is sent has its own check.
      if (lasting || guarded != requireNonNull(sent).guarded) {
        guarded.covered = new GuardedSql.Covered(coverage, changes, requireNonNull(database));
      }
    }
  }

  /** Returns whether the statement may go: it matches rows, and all have the expected version. */
  public boolean lockRows(SessionConnection connection) throws SQLException {
    GuardedRows rows = requireNonNull(sent);
    boolean current = rows.lock(expected(), objectKey, connection);
    if (current && objectKey != null && rows.guarded.sql.raises()) {
      raises = rows.haveKey(connection) || rows.haveAllLike(objectKey, connection);
    }
    return current;
  }

  /** Whether the count shows rows that nobody has checked. */
  public boolean wroteOtherRows(int count) {
    return sent != null && sent.differFromLocked(count);
  }

  public boolean returnsRows() {
    return returnsRows;
  }

  /** Whether success gives the caller's object a new version. */
  public boolean raises() {
    return raises;
  }

  /** The object that carries the version, or null if it came as a plain value. */
  public @Nullable Object holder() {
    return version == null ? null : version.holder();
  }

  public boolean hasBoundValues() {
    return rendered != null;
  }

  /** Lets go of what only a miss needs, since a bulk write holds a whole chunk of calls. */
  public void dropBoundValues() {
    rendered = null;
    sent = null;
  }

  /**
   * For an object that is saved again before its earlier save is settled: expects the version that
   * it will have by then, and shows that until {@link #showPassedVersion}.
   */
  public void follow(VersionedCall earlier, boolean applied) {
    long from = requireNonNull(passed).expected();
    this.earlier = earlier;
    if (from == requireNonNull(earlier.passed).expected()) {
      moved = true;
      version = passed.expecting(earlier.expected() + (applied && earlier.raises() ? 1 : 0));
      passed.replace(from, version.expected());
    }
  }

  public boolean follows(VersionedCall other) {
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

  public void queued() {
    raisedEarly = requireNonNull(version).shows(expected() + 1) ? version : null;
  }

  /** For an object whose earlier save was of another row. */
  public void supersede(VersionedCall earlier) {
    earlier.detach();
    this.earlier = earlier;
  }

  /** Call if the caller has filled the object with another row, which must not be raised. */
  public void detach() {
    for (VersionedCall save = this; save != null && save.holder() != null; save = save.earlier) {
      save.version = requireNonNull(save.version).detached();
      save.passed = requireNonNull(save.passed).detached();
    }
  }

  public void raise(SessionTransaction transaction) {
    if (row != null) {
      Retry.noteWritten(row);
    }
    if (raisedEarly != null && holder() == null) {
      unkept = raisedEarly.letRaiseStand(transaction) ? null : raisedEarly;
    } else if (raises()) {
      unkept = requireNonNull(version).raise(transaction) ? null : version;
    } else if (doubted) {
      // Another plugin may have raised it.
      requireNonNull(version).restore();
    }
    if (unkept != null || !raises()) {
      restoreEarlier();
    }
  }

  /** Another plugin's raise for this call has hidden those of the earlier ones until now. */
  private void restoreEarlier() {
    for (VersionedCall save = earlier;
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

  List<@Nullable Long> readVersions(SessionConnection connection) throws SQLException {
    return requireNonNull(sent != null ? sent : rendered).versions(connection);
  }

  long rowHash() {
    return requireNonNull(sent != null ? sent : rendered).hash();
  }

  boolean probeSeesChangedRows() {
    return requireNonNull(sent != null ? sent : rendered).guarded.sql.probeSeesChangedRows();
  }
}
