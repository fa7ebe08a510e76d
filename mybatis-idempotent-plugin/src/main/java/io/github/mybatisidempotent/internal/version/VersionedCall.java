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
import io.github.mybatisidempotent.internal.transaction.Routing;
import io.github.mybatisidempotent.internal.transaction.SearchPath;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.transaction.SessionTransaction;
import io.github.mybatisidempotent.internal.transaction.SharedState;
import java.sql.SQLException;
import java.util.List;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/**
 * The version side of one call: the SQL that checks it, and the table and rows that this writes.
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

  public final CarriedVersion carried = new CarriedVersion();

  final MappedStatement statement;
  private final VersionRule rule;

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

  private boolean returnsRows;

  /** Known only within a retry, and only if a unique key picks it. */
  @Nullable WrittenRow row;

  /** Reads the version before the write can change it. */
  public VersionedCall(VersionRule rule, MappedStatement statement, @Nullable Object parameter) {
    this.rule = rule;
    this.statement = statement;
    carried.read(rule.read(statement, parameter));
    settleOn(rule.objectKey, carried.holder());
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
      BoundSql bound = given != null && !carried.moved ? given : from.getBoundSql(arguments);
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
    if (rule.checks && carried.current() == null) {
      carried.read(rule.readFromSql(sql, own));
    }
    Version version = carried.current();
    if (version != null) {
      if (sql.raises()) {
        version.checkRoomToRise();
        version.checkReplaced(sql, own);
      }
      guarded.setAdditionalParameter(VersionRule.EXPECTED_VERSION, version.expected());
    }
    rendered = new GuardedRows(spliced.guarded(), own, statement);
    sent = null;
    carried.raises = version != null && sql.raises() && !doubted;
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
  public boolean verify(boolean batched, SearchPath searchPath, SessionConnection connection)
      throws SQLException {
    GuardedRows rows = requireNonNull(sent);
    database = connection.database();
    GuardedSql.Facts facts = rows.guarded.facts(database, connection, statement);
    if (carried.current() == null) {
      return false;
    }
    Routing.Node part = rows.guarded.partOfItsRow(facts, rows.bound, connection);
    carried.goesTo(rows, part, batched, searchPath, connection);
    rows.guarded.requireRoom(expected(), facts);
    boolean several = part == null;
    if (several) {
      rows.guarded.requireLocks(facts);
    }
    Retry retry = Retry.current();
    if (retry != null) {
      row = several ? null : new WrittenRow(rows, facts, database, connection.shared.turns);
      retry.writes(row);
    }
    Object holder = carried.holder();
    if (holder == null || !rows.guarded.sql.raises()) {
      return several;
    }
    if (facts.unforeseen() != null) {
      settleOn(
          requireNonNull(rule.review)
              .find(facts.unforeseen(), statement, withoutVersion(), connection),
          holder);
      carried.raises = !doubted;
    }
    return several || (doubted && onlyLocksShowItsRow(rows, facts, batched));
  }

  /** For one row that may not be the object's. The object is raised if the SQL's values show it. */
  private boolean onlyLocksShowItsRow(GuardedRows rows, GuardedSql.Facts facts, boolean batched) {
    carried.raises = objectKey != null && rows.arePickedBy(objectKey);
    if (batched && !carried.raises) {
      throw new InvalidGuardException(
          "Another plugin has led it to "
              + rows.guarded.sql.table()
              + ", which has other keys than the table in its SQL, so a batch cannot tell whether the row is its object's."
              + " Give both tables the same keys, or use a session that does not batch.");
    }
    return !carried.raises
        && objectKey != null
        && facts.locksRows()
        && rows.guarded.sql.probeSeesChangedRows();
  }

  /** Whether another plugin has led the statement to another table. */
  boolean isRenamed() {
    return sent != null && !sent.guarded.sql.table().equals(sql().table());
  }

  /** Whether the row may be another than the object's, even if a key picks it. */
  public boolean isInDoubt() {
    return doubted && carried.holder() != null;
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
      carried.raises = rows.haveKey(connection) || rows.haveAllLike(objectKey, connection);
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

  public boolean hasBoundValues() {
    return rendered != null;
  }

  /** Lets go of what only a miss needs, since a bulk write holds a whole chunk of calls. */
  public void dropBoundValues() {
    rendered = null;
    sent = null;
  }

  public void raise(SessionTransaction transaction) {
    if (row != null) {
      Retry.noteWritten(row);
    }
    carried.raise(doubted, transaction);
  }

  long expected() {
    return carried.expected();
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
