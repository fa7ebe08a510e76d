package io.github.mybatisidempotent.internal.unique;

import io.github.mybatisidempotent.DuplicateRequestException.Duplicate;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.internal.dialect.SlotLock;
import io.github.mybatisidempotent.internal.dialect.TableShape.Trait;
import io.github.mybatisidempotent.internal.mybatis.RenderedStatement;
import io.github.mybatisidempotent.internal.sql.InsertSql;
import io.github.mybatisidempotent.internal.sql.Names;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.Boundary;
import io.github.mybatisidempotent.internal.unique.InsertCall.Found;
import io.github.mybatisidempotent.internal.write.Duplicates;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Runs one {@code @InsertIfAbsent}: look, take the key's turn, look again, insert. Each is a
 * statement of its own, since a statement does not see what was committed while it waited.
 */
final class IfAbsentWriter {
  private static final String LOCKING = " FOR UPDATE";

  private final InsertCall call;
  private final IfAbsentRule rule;
  private final InsertSql insert;
  private final LockKeys locks;
  private final WhereLookUp where;

  /** Whether the latest look found a row in the snapshot that may have changed since. */
  private boolean unsure;

  IfAbsentWriter(InsertCall call, IfAbsentRule rule, @Nullable RenderedStatement passed)
      throws SQLException {
    this.call = call;
    this.rule = rule;
    insert = call.insert();
    LockTable.verify(call.connection, call.statement, "");
    List<String> name = Names.parts(call.tableAsWritten(), call.dialect.syntax());
    locks =
        call.withTable(
            insert.table(), table -> rule.lockKeys(table, name.get(name.size() - 1), call.inserts));
    if (insert.rows().isEmpty() && locks.table.is(Trait.MAY_DROP_INSERTS)) {
      throw new InvalidGuardException(
          "With rows from a query, it cannot tell whether a trigger has dropped some or sent them elsewhere. Use VALUES.");
    }
    where = new WhereLookUp(call, insert, locks, rule.bind(call.parameter), passed);
  }

  /** Returns how many rows were written. */
  int insert() throws SQLException {
    // The first look spares a plain duplicate the lock, and any wait or deadlock that comes with
    // it.
    Optional<Integer> written = Optional.empty();
    // Seata's connection stays tied to the global transaction after a locking read under
    // autocommit.
    boolean matches =
        call.connection.seata().readsSql
            ? call.atomically(Boundary.TRANSACTION, attempt -> look(false))
            : look(false);
    if (!matches) {
      LockValues values = locks.values(call, where.values, insert);
      written = call.atomically(Boundary.TRANSACTION, attempt -> insertInTurn(values, attempt));
    }
    return written.isPresent() ? written.get() : duplicate();
  }

  /** Empty if a row matches. */
  private Optional<Integer> insertInTurn(LockValues values, Atomic attempt) throws SQLException {
    SlotLock lock;
    try {
      lock =
          LockTable.lock(call, insert.table(), locks.slots(rule.rules.keys(call, locks), values));
    } catch (SQLException e) {
      call.connection.explainMissing("The lock table " + call.connection.shared.lockTable(), e);
      throw e;
    }
    // Rolling back a new lock row would make those who wait for it deadlock on MySQL.
    call.transaction.markWritten();
    if (!lock.isFirst() && look(true)) {
      return Optional.empty();
    }
    boolean behind = !lock.isFirst() && !lock.seesEarlierInserts();
    if ((behind || unsure) && first("1", LOCKING) != null) {
      return Optional.empty();
    }
    call.forgetWrites();
    // A failed INSERT undoes itself, but a later call could miss a row that the lock table lacks.
    attempt.onFailure(() -> true);
    boolean checked = where.mayMissTheNewRows() || locks.table.is(Trait.MAY_DROP_INSERTS);
    int rows;
    try {
      rows = checked ? call.undoably(step -> sendAndCheck()) : send();
    } catch (RuntimeException e) {
      if (!checked && call.failedAfterWriting()) {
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

  private int send() throws SQLException {
    return call.sendWhole(call.own.text, call.parameter);
  }

  private int sendAndCheck() throws SQLException {
    int rows = send();
    if (rows < insert.rows().size()) {
      throw call.dropped(insert.table());
    }
    where.requireFindable(rows);
    return rows;
  }

  /** Whether a row matches now. It locks no gap, and so stops no other key's insert. */
  private boolean look(boolean inTurn) throws SQLException {
    List<String> primaryKey = locks.table.primaryKey();
    String id = primaryKey.size() == 1 ? call.quote(primaryKey.get(0)) : null;
    // H2 may answer the same text from its cache, for a moment after a rival's commit.
    Found row = first((id == null ? "1" : id) + (inTurn ? " AS in_turn" : ""), "");
    unsure = false;
    // Seata fails a locking read while a global transaction may yet take the row back.
    if (row == null || (readsCommittedRows() && !call.connection.seata().readsSql)) {
      return row != null;
    }
    if (id == null || row.value() == null) {
      return first("1", LOCKING) != null;
    }
    unsure =
        call.select(where.matching("1").text(" AND " + id + " = ").value(row.value()).text(LOCKING))
            == null;
    return !unsure;
  }

  private boolean readsCommittedRows() throws SQLException {
    int isolation = call.connection.jdbc().getTransactionIsolation();
    return isolation == Connection.TRANSACTION_READ_COMMITTED
        || (isolation > Connection.TRANSACTION_READ_COMMITTED && !call.transaction.isOpen());
  }

  private @Nullable Found first(String expression, String lock) throws SQLException {
    return call.select(where.matching(expression).text(call.inserts.firstRowOnly() + lock));
  }

  private int duplicate() {
    Duplicates.count(1, call.statement, call.transaction);
    if (rule.onDuplicate == OnDuplicate.SKIP) {
      return 0;
    }
    List<Object> key = where.arguments();
    throw Duplicates.exception(
        call.plan,
        "A row of " + insert.table() + " already matches the where",
        "use SKIP",
        List.of(new Duplicate(0, insert.table(), key, null)));
  }
}
