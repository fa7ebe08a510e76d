package io.github.mybatisidempotent.internal;

import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.DuplicateRequestException.Duplicate;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.internal.dialect.Failure;
import io.github.mybatisidempotent.internal.dialect.Inserts.Around;
import io.github.mybatisidempotent.internal.dialect.Turn;
import io.github.mybatisidempotent.internal.sql.Condition.Equality;
import io.github.mybatisidempotent.internal.sql.InsertSql;
import io.github.mybatisidempotent.internal.sql.Syntax;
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
final class AbsentWrite {

  private static final String LOCKING = " FOR UPDATE";

  private final AbsenceRule rule;
  private final InsertCall call;
  private final BoundSql rendered;
  private final InsertSql insert;
  private final LockKeys keys;
  private final BoundSql where;

  /** Whether the latest look found a row in the snapshot that may have changed since. */
  private boolean unsure;

  AbsentWrite(AbsenceRule rule, InsertCall call) throws SQLException {
    this.rule = rule;
    this.call = call;
    rendered = call.render();
    insert = read(rendered);
    keys = call.withTable(insert.table(), table -> rule.lockKeys(table, call));
    where = rule.bind(call.parameter);
  }

  int run() throws SQLException {
    for (Equality equality : keys.condition.equalities()) {
      if (call.values(where, List.of(equality.value())).contains(null)) {
        throw LockKeys.comparedWithNull(equality.column());
      }
    }
    // The first look spares a plain duplicate the lock, and any wait or deadlock that comes with
    // it.
    Optional<Integer> written = Optional.empty();
    if (!look()) {
      List<Long> slots = keys.slots(call, where, insert, rendered);
      written =
          OwnTransaction.retrying(call.transaction, call.statement, () -> insertInTurn(slots));
    }
    return written.isPresent() ? written.get() : duplicate();
  }

  /** Empty if a row matches. */
  private Optional<Integer> insertInTurn(List<Long> slots) throws SQLException {
    Turn turn = takeTurn(slots);
    // Rolling back a new lock row would make those who wait for it deadlock on MySQL.
    call.transaction.promise();
    if (!turn.isFirst() && look()) {
      return Optional.empty();
    }
    boolean behind = !turn.isFirst() && !turn.seesEarlierInserts();
    if ((behind || unsure) && first("1", LOCKING) != null) {
      return Optional.empty();
    }
    call.forgetWrites();
    boolean sent = false;
    try {
      int rows = call.send(this::sameTable);
      sent = true;
      turn.recordInsert(
          expression -> {
            InsertCall.Found row = first(expression, "");
            return row == null ? null : row.value();
          });
      return Optional.of(rows);
    } catch (SQLException | RuntimeException e) {
      // A later call could miss a row that the lock table does not know of.
      if (sent || call.mayHaveWritten(e)) {
        call.transaction.doom(e);
      }
      throw e;
    }
  }

  /** Whether a row matches now. It locks no gap, and so stops no other key's insert. */
  private boolean look() throws SQLException {
    List<String> primaryKey = keys.table.primaryKey();
    String id = primaryKey.size() == 1 ? call.quote(primaryKey.get(0)) : null;
    InsertCall.Found row = first(id == null ? "1" : id, "");
    unsure = false;
    if (row == null || readsCommittedRows()) {
      return row != null;
    }
    if (id == null || row.value() == null) {
      return first("1", LOCKING) != null;
    }
    unsure =
        call.select(matching("1").text(" AND " + id + " = ").value(row.value()).text(LOCKING))
            == null;
    return !unsure;
  }

  private boolean readsCommittedRows() throws SQLException {
    int isolation = call.link.connection().getTransactionIsolation();
    return isolation == Connection.TRANSACTION_READ_COMMITTED
        || (isolation > Connection.TRANSACTION_READ_COMMITTED && !call.transaction.isOpen());
  }

  private InsertCall.@Nullable Found first(String expression, String lock) throws SQLException {
    return call.select(matching(expression).text(call.inserts.firstRowOnly() + lock));
  }

  private SqlBuilder matching(String expression) {
    return call.query(expression, insert.table())
        .text(" WHERE ")
        .copy(Around.NOTHING, keys.condition.text(), where);
  }

  private Turn takeTurn(List<Long> slots) throws SQLException {
    Link link = call.link;
    String lockTable = link.guards.lockTable();
    try {
      return call.inserts.takeTurn(
          new Turn.Request(
              link.connection(),
              link.preparer(call.statement),
              lockTable,
              insert.table(),
              slots,
              link.guards.nextClaimId()));
    } catch (SQLException e) {
      if (call.dialect.classify(e) != Failure.MISSING_TABLE) {
        throw e;
      }
      throw new InvalidGuardException(
          "The lock table "
              + lockTable
              + " does not exist. Create it with the DDL in the plugin's jar, at "
              + call.dialect.schemaResource()
              + ".",
          e);
    }
  }

  /** The SQL is rendered again for the send, after any selectKey. */
  private BoundSql sameTable(BoundSql own) {
    if (!read(own).table().equals(insert.table())) {
      throw new InvalidGuardException(
          "Its table changed between the check and the insert. Choose the table from the arguments alone.");
    }
    return own;
  }

  private InsertSql read(BoundSql bound) {
    Syntax syntax = call.dialect.syntax();
    String text = bound.getSql();
    InsertSql sql =
        call.link.guards.sqlCache.get(
            InsertSql.class, syntax, text, () -> InsertSql.read(text, syntax));
    call.check(sql, bound);
    return sql;
  }

  private int duplicate() {
    call.transaction.count(Host.Event.DUPLICATE, call.statement, 1);
    if (rule.onDuplicate == OnDuplicate.SKIP) {
      return 0;
    }
    List<Object> key = call.values(where, List.of(keys.condition.text()));
    throw new DuplicateRequestException(
        call.plan.name
            + ": A row of "
            + insert.table()
            + " already matches the where, and nothing was written. Answer as for the first request, or use SKIP.",
        List.of(new Duplicate(0, insert.table(), key, null)));
  }
}
