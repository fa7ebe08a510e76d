package io.github.mybatisidempotent.internal.unique;

import io.github.mybatisidempotent.DuplicateRequestException.Duplicate;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.internal.dialect.SlotLock;
import io.github.mybatisidempotent.internal.mybatis.SqlBuilder;
import io.github.mybatisidempotent.internal.sql.Around;
import io.github.mybatisidempotent.internal.sql.Condition.Equality;
import io.github.mybatisidempotent.internal.sql.InsertSql;
import io.github.mybatisidempotent.internal.sql.Syntax;
import io.github.mybatisidempotent.internal.sql.UnsafeSqlException;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.Boundary;
import io.github.mybatisidempotent.internal.write.Duplicates;
import io.github.mybatisidempotent.internal.write.Request;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.apache.ibatis.mapping.BoundSql;
import org.jspecify.annotations.Nullable;

/**
 * Runs one {@code @InsertIfAbsent}: look, take the key's turn, look again, insert. Each is a
 * statement of its own, since a statement does not see what was committed while it waited.
 */
final class IfAbsentWriter extends InsertWriter {

  private static final String LOCKING = " FOR UPDATE";

  private final IfAbsentRule rule;
  private final BoundSql rendered;
  private final InsertSql insert;
  private final LockKeys locks;
  private final BoundSql where;

  /** Whether the latest look found a row in the snapshot that may have changed since. */
  private boolean unsure;

  IfAbsentWriter(Request request, IfAbsentRule rule) throws SQLException {
    super(request);
    this.rule = rule;
    rendered = request.render(parameter);
    try {
      insert = parse(rendered);
      LockTable.verify(connection, statement, "");
      locks = withTable(insert.table(), table -> rule.lockKeys(table, inserts));
    } catch (UnsafeSqlException | InvalidGuardException e) {
      throw plan.refusal(e);
    }
    where = rule.bind(parameter);
  }

  @Override
  int insert() throws SQLException {
    for (Equality equality : locks.condition.equalities()) {
      if (values(where, List.of(equality.value())).contains(null)) {
        throw LockKeys.comparedWithNull(equality.column());
      }
    }
    // The first look spares a plain duplicate the lock, and any wait or deadlock that comes with
    // it.
    Optional<Integer> written = Optional.empty();
    if (!look()) {
      List<Long> slots = locks.slots(this, where, insert, rendered);
      written = atomically(Boundary.TRANSACTION, attempt -> insertInTurn(slots, attempt));
    }
    return written.isPresent() ? written.get() : duplicate();
  }

  /** Empty if a row matches. */
  private Optional<Integer> insertInTurn(List<Long> slots, Atomic attempt) throws SQLException {
    SlotLock lock = lockSlots(slots);
    // Rolling back a new lock row would make those who wait for it deadlock on MySQL.
    transaction.markWritten();
    if (!lock.isFirst() && look()) {
      return Optional.empty();
    }
    boolean behind = !lock.isFirst() && !lock.seesEarlierInserts();
    if ((behind || unsure) && first("1", LOCKING) != null) {
      return Optional.empty();
    }
    forgetWrites();
    // A failed INSERT undoes itself, but a later call could miss a row that the lock table lacks.
    attempt.onFailure(() -> true);
    int rows;
    try {
      rows = send(own -> sameTable(own.get()));
    } catch (RuntimeException e) {
      if (failedAfterWriting()) {
        attempt.markWritten();
      }
      throw e;
    }
    attempt.markWritten();
    lock.recordInsert(
        expression -> {
          Found row = first(expression, "");
          return row == null ? null : row.value();
        });
    return Optional.of(rows);
  }

  /** Whether a row matches now. It locks no gap, and so stops no other key's insert. */
  private boolean look() throws SQLException {
    List<String> primaryKey = locks.table.primaryKey();
    String id = primaryKey.size() == 1 ? quote(primaryKey.get(0)) : null;
    Found row = first(id == null ? "1" : id, "");
    unsure = false;
    if (row == null || readsCommittedRows()) {
      return row != null;
    }
    if (id == null || row.value() == null) {
      return first("1", LOCKING) != null;
    }
    unsure =
        select(matching("1").text(" AND " + id + " = ").value(row.value()).text(LOCKING)) == null;
    return !unsure;
  }

  private boolean readsCommittedRows() throws SQLException {
    int isolation = connection.jdbc().getTransactionIsolation();
    return isolation == Connection.TRANSACTION_READ_COMMITTED
        || (isolation > Connection.TRANSACTION_READ_COMMITTED && !transaction.isOpen());
  }

  private @Nullable Found first(String expression, String lock) throws SQLException {
    return select(matching(expression).text(inserts.firstRowOnly() + lock));
  }

  private SqlBuilder matching(String expression) {
    return query(expression, insert.table())
        .text(" WHERE ")
        .copy(Around.NOTHING, locks.condition.text(), where);
  }

  private SlotLock lockSlots(List<Long> slots) throws SQLException {

    String lockTable = connection.shared.lockTable();
    try {
      return inserts.lockSlots(
          new SlotLock.Request(
              connection.jdbc(),
              connection.preparer(statement),
              lockTable,
              insert.table(),
              slots,
              connection.shared.nextClaimId()));
    } catch (SQLException e) {
      connection.explainMissing("The lock table " + lockTable, e);
      throw e;
    }
  }

  /** The SQL is rendered again for the send, after any selectKey. */
  private BoundSql sameTable(BoundSql own) {
    if (!parse(own).table().equals(insert.table())) {
      throw new InvalidGuardException(
          "Its table changed between the check and the insert. Choose the table from the arguments alone.");
    }
    return own;
  }

  private InsertSql parse(BoundSql bound) {
    Syntax syntax = dialect.syntax();
    String text = bound.getSql();
    InsertSql sql =
        connection.shared.sqlCache.get(
            InsertSql.class, syntax, text, () -> InsertSql.read(text, syntax));
    check(sql, bound);
    return sql;
  }

  private int duplicate() {
    Duplicates.count(1, statement, transaction);
    if (rule.onDuplicate == OnDuplicate.SKIP) {
      return 0;
    }
    List<Object> key = values(where, List.of(locks.condition.text()));
    throw Duplicates.exception(
        plan,
        "A row of " + insert.table() + " already matches the where",
        "use SKIP",
        List.of(new Duplicate(0, insert.table(), key, null)));
  }
}
