package io.github.mybatisidempotent.internal.unique;

import io.github.mybatisidempotent.DuplicateRequestException.Duplicate;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.internal.dialect.Failure;
import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.sql.Fragment;
import io.github.mybatisidempotent.internal.sql.InsertSql.Row;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.Boundary;
import io.github.mybatisidempotent.internal.write.Duplicates;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Runs one {@code @UniqueInsert}. The INSERT goes whole, as one statement. Only if that fails, and
 * so writes nothing, do its rows go one by one, which tells each row's outcome and key.
 */
final class UniqueWriter {
  private final InsertCall call;
  private final OnDuplicate mode;
  final UniqueKey key;
  final UniqueRows sent;

  /** Whether the keys of several rows would be wrong or missing if they went in one statement. */
  private final boolean keysNeedSingleRows;

  UniqueWriter(InsertCall call, OnDuplicate mode, UniqueKey key, EncryptedKey encrypted)
      throws SQLException {
    this.call = call;
    this.mode = mode;
    this.key = key;
    call.overwrites = mode == OnDuplicate.UPDATE;
    call.zeroMayBeAWrite = mode == OnDuplicate.UPDATE && !call.inserts.countsEveryWrite();

    KeyValues.check(key, call);
    encrypted.requireRepeatable(key, call);
    if (!key.sql.rows().isEmpty()
        && !call.isQuery()
        && (call.keys.areWanted() || !key.unreported.isEmpty())) {
      call.keys.requireRowForEachElement(key.sql.rows().size());
    }
    sent = new UniqueRows(key, call, mode);
    keysNeedSingleRows = keysNeedSingleRows();
  }

  private boolean keysNeedSingleRows() throws SQLException {
    List<Row> rows = key.sql.rows();
    if (rows.isEmpty() || !call.keys.areWanted() || call.keys.areSelected() || call.isQuery()) {
      return false;
    }
    if (sent.lacksKeys(0, 1)
        && key.table.hasTriggers()
        && !rows.stream().allMatch(row -> key.gives(row, key.columns))) {
      return true; // A key that turns out to be missing could not be read afterwards.
    }
    Column identity =
        key.table.columns().stream().filter(Column::identity).findFirst().orElse(null);
    return rows.size() > 1
        && identity != null
        && !call.inserts.reportsEachKey(
            call.connection.jdbc(), rows.stream().anyMatch(row -> bringsId(row, identity)));
  }

  private boolean bringsId(Row row, Column identity) {
    Fragment id = key.inserted.value(row, identity);
    return id != null
        && id.form() != Fragment.Form.NULL
        && (id.form() != Fragment.Form.BOUND || call.own.value(id.first()) != null);
  }

  /** Returns how many rows were written. */
  int insert() throws SQLException {
    if (sent.forSeata || key.goesRowByRow() || keysNeedSingleRows) {
      return inTransaction(null);
    }
    int count;
    try {
      count = call.atomically(Boundary.NONE, this::whole);
    } catch (SQLException e) {
      if (!call.transaction.isUsable() || !canRecover(e)) {
        throw e;
      }
      return recover(e);
    }
    int given = key.sql.rows().size();
    if (given == 0) {
      return count;
    }
    if (sent.lacksKeys(count, given)) {
      IntFunction<@Nullable Object> holders = call.keys.holders();
      for (int i = 0; i < given; i++) {
        sent.readKeys(key.sql.rows().get(i), holders.apply(i));
      }
    }
    if (mode == OnDuplicate.UPDATE || !sendsClause()) {
      return given;
    }
    return count == 0 && mode == OnDuplicate.THROW ? duplicates(List.of(0)) : skipped(count, given);
  }

  private int whole(Atomic attempt) throws SQLException {
    if (needsSavepoint()) {
      attempt.setSavepoint();
    }
    int count = sent.sendAll(sendsClause(), call.parameter);
    if (count == 0 && key.opening != null && sendsClause()) {
      return sent.writeAfterOpening(key.sql.rows().get(0), call.parameter) ? 1 : 0;
    }
    return count;
  }

  /** Several rows go without the clause if one count could not tell what we need to know. */
  private boolean sendsClause() {
    if (key.clause == null || key.sql.rows().size() == 1) {
      return key.clause != null;
    }
    return key.opening == null
        && switch (mode) {
          case SKIP -> !call.keys.areWanted();
          case UPDATE -> !call.keys.areWanted() || call.inserts.countsEveryWrite();
          default -> false;
        };
  }

  /** Whether a failure that we could recover from would abort the caller's transaction. */
  private boolean needsSavepoint() {
    return key.sql.rows().size() != 1
        && call.dialect.failureAborts()
        && (!sendsClause() || (mode == OnDuplicate.UPDATE && !key.sql.rows().isEmpty()));
  }

  private boolean canRecover(SQLException e) {
    Failure failure = call.dialect.classify(e);
    if (failure.lostARace()) {
      return !call.transaction.isOpen();
    }
    // With the clause, a duplicate key is one of another index.
    return sendsClause()
        ? !key.sql.rows().isEmpty()
            && call.inserts.updateClauseGaveUp(e)
            && (key.sql.rows().size() > 1 || !call.dialect.failureAborts())
        : failure == Failure.DUPLICATE_KEY;
  }

  private int recover(SQLException e) throws SQLException {
    int given = key.sql.rows().size();
    boolean lostARace = call.dialect.classify(e).lostARace();
    if (given == 1 && mode != OnDuplicate.UPDATE && !lostARace) {
      if (!sent.isDuplicate(key.sql.rows().get(0), e)) {
        throw e;
      }
      return mode == OnDuplicate.THROW ? duplicates(List.of(0)) : skipped(0, 1);
    }
    return inTransaction(lostARace ? null : e);
  }

  /** {@code duplicateKey} is the error that the whole INSERT has met, if it has. */
  private int inTransaction(@Nullable SQLException duplicateKey) throws SQLException {
    return call.atomically(
        Boundary.TRANSACTION,
        attempt -> {
          call.forgetWrites();
          int written = key.sql.rows().isEmpty() ? fromQuery(duplicateKey) : rowByRow();
          call.transaction.markWritten();
          return written;
        });
  }

  private int rowByRow() throws SQLException {
    List<Row> all = key.sql.rows();
    if (all.size() == 1) {
      boolean written = sent.write(all.get(0), call.parameter);
      return written ? 1 : mode == OnDuplicate.THROW ? duplicates(List.of(0)) : skipped(0, 1);
    }
    // THROW writes all or nothing, so if it can send them whole afterwards, here it only looks.
    boolean throwing = mode == OnDuplicate.THROW;
    boolean trial = throwing && !keysNeedSingleRows;
    IntFunction<@Nullable Object> holders = trial ? row -> null : call.keys.holders();
    List<Integer> duplicates = new ArrayList<>();
    call.atomically(
        Boundary.SAVEPOINT,
        attempt -> {
          for (int i = 0; i < all.size(); i++) {
            if (!sent.write(all.get(i), holders.apply(i))) {
              duplicates.add(i);
            }
          }
          if (trial || (throwing && !duplicates.isEmpty())) {
            attempt.undoTrial();
          }
          return duplicates;
        });
    if (throwing && !duplicates.isEmpty()) {
      return duplicates(duplicates);
    }
    if (!trial) {
      return skipped(all.size() - duplicates.size(), all.size());
    }
    call.forgetWrites();
    sent.sendAll(false, call.parameter);
    return all.size();
  }

  /** Rows from a query cannot be sent one by one. */
  private int fromQuery(@Nullable SQLException duplicateKey) throws SQLException {
    if (duplicateKey == null) {
      try {
        return call.atomically(
            Boundary.SAVEPOINT, attempt -> sent.sendAll(sendsClause(), call.parameter));
      } catch (SQLException e) {
        if (sendsClause() || call.dialect.classify(e) != Failure.DUPLICATE_KEY) {
          throw e;
        }
        return fromQuery(e);
      }
    }
    if (key.clause != null) {
      // If the clause gets the rows in, it was our index that stopped them.
      call.atomically(
          Boundary.SAVEPOINT,
          attempt -> {
            int count = sent.sendAll(true, null);
            attempt.undoTrial();
            return count;
          });
    } else if (!call.inserts.blames(duplicateKey, key.table, key.index)) {
      throw duplicateKey;
    }
    return duplicates(List.of(0));
  }

  private int skipped(int written, int given) {
    Duplicates.count(given - written, call.statement, call.transaction);
    return written;
  }

  private int duplicates(List<Integer> positions) {
    Duplicates.count(positions.size(), call.statement, call.transaction);
    String seen =
        "The table " + key.sql.table() + " already has a row with the same " + key.names();
    throw Duplicates.exception(
        call.plan,
        seen,
        "use SKIP or UPDATE",
        positions.stream()
            .map(i -> new Duplicate(i, key.sql.table(), sent.keyOf(i), null))
            .toList());
  }
}
