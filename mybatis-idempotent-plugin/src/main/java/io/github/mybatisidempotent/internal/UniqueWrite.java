package io.github.mybatisidempotent.internal;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.DuplicateRequestException.Duplicate;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.internal.dialect.Failure;
import io.github.mybatisidempotent.internal.sql.InsertSql.Row;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import org.apache.ibatis.mapping.BoundSql;
import org.jspecify.annotations.Nullable;

/**
 * Runs one {@code @UniqueInsert}. The INSERT goes whole, as one statement. Only if that fails, and
 * so writes nothing, do its rows go one by one, which tells each row's outcome and key.
 */
final class UniqueWrite {
  private final UniqueRule rule;
  private final InsertCall call;
  private final OnDuplicate mode;
  private final Undo undo;

  /** Null until the SQL is rendered and found sound. */
  private @Nullable UniqueRows rows;

  UniqueWrite(UniqueRule rule, InsertCall call) {
    this.rule = rule;
    this.call = call;
    this.mode = rule.onDuplicate;
    this.undo = new Undo(call.transaction, call.plan.name);
    if (mode == OnDuplicate.UPDATE) {
      call.expectOverwrites();
    }
  }

  int run() throws SQLException {
    int count;
    try {
      count = call.send(this::prepare);
      if (count == 0 && rows != null && rows.key.opening != null && sendsClause(rows.key)) {
        count = rows.writeAfterOpening(rows.key.sql.rows().get(0), call.parameter) ? 1 : 0;
      }
    } catch (SQLException | RuntimeException e) {
      undo.after(e);
      SQLException cause = Causes.find(e, SQLException.class);
      if (rows == null
          || cause == null
          || !call.transaction.isUsable()
          || !canRecover(rows.key, cause)) {
        throw e;
      }
      return recover(rows, cause);
    }
    undo.keep();
    UniqueKey key = requireNonNull(rows).key;
    int given = key.sql.rows().size();
    if (given == 0) {
      return count;
    }
    if (mode == OnDuplicate.UPDATE || !sendsClause(key)) {
      return given;
    }
    return count == 0 && mode == OnDuplicate.THROW
        ? duplicates(rows, List.of(0))
        : skipped(count, given);
  }

  private BoundSql prepare(BoundSql own) throws SQLException {
    UniqueKey key = rule.key(call, own);
    KeyNulls.check(key, call, own);
    rows = new UniqueRows(key, call, own, mode);
    if (needsSavepoint(key)) {
      undo.mark();
    }
    return sendsClause(key) ? rows.whole() : own;
  }

  /** Several rows go without the clause if one count could not tell what we need to know. */
  private boolean sendsClause(UniqueKey key) {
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
  private boolean needsSavepoint(UniqueKey key) {
    return key.sql.rows().size() != 1
        && failureAborts(key)
        && (!sendsClause(key) || (mode == OnDuplicate.UPDATE && !key.sql.rows().isEmpty()));
  }

  private boolean failureAborts(UniqueKey key) {
    return call.inserts.skipClause(key.index) != null;
  }

  private boolean canRecover(UniqueKey key, SQLException e) {
    Failure failure = call.dialect.classify(e);
    if (failure.lostARace()) {
      return !call.transaction.isOpen();
    }
    // With the clause, a duplicate key is one of another index.
    return sendsClause(key)
        ? !key.sql.rows().isEmpty()
            && call.inserts.updateClauseGaveUp(e)
            && (key.sql.rows().size() > 1 || !failureAborts(key))
        : failure == Failure.DUPLICATE_KEY;
  }

  private int recover(UniqueRows sent, SQLException e) throws SQLException {
    int given = sent.key.sql.rows().size();
    boolean lostARace = call.dialect.classify(e).lostARace();
    if (given == 1 && mode != OnDuplicate.UPDATE && !lostARace) {
      if (!sent.isDuplicate(sent.key.sql.rows().get(0), e)) {
        throw e;
      }
      return mode == OnDuplicate.THROW ? duplicates(sent, List.of(0)) : skipped(0, 1);
    }
    return OwnTransaction.retrying(
        call.transaction,
        call.statement,
        () -> {
          call.forgetWrites();
          int written = given == 0 ? fromQuery(sent, lostARace ? null : e) : rowByRow(sent);
          call.transaction.promise();
          return written;
        });
  }

  private int rowByRow(UniqueRows sent) throws SQLException {
    List<Row> all = sent.key.sql.rows();
    if (all.size() == 1) {
      boolean written = sent.write(all.get(0), call.parameter);
      return written ? 1 : mode == OnDuplicate.THROW ? duplicates(sent, List.of(0)) : skipped(0, 1);
    }
    // THROW writes all or nothing, so here it only looks, and hands out no keys.
    boolean trial = mode == OnDuplicate.THROW;
    IntFunction<@Nullable Object> holders = trial ? row -> null : call.keys.holders();
    List<Integer> duplicates = new ArrayList<>();
    undo.around(
        !trial,
        () -> {
          for (int i = 0; i < all.size(); i++) {
            if (!sent.write(all.get(i), holders.apply(i))) {
              duplicates.add(i);
            }
          }
          return duplicates;
        });
    if (!trial) {
      return skipped(all.size() - duplicates.size(), all.size());
    }
    if (!duplicates.isEmpty()) {
      return duplicates(sent, duplicates);
    }
    call.forgetWrites();
    call.send(sent.again(false), call.parameter);
    return all.size();
  }

  /** Rows from a query cannot be sent one by one. */
  private int fromQuery(UniqueRows sent, @Nullable SQLException duplicateKey) throws SQLException {
    UniqueKey key = sent.key;
    if (duplicateKey == null) {
      try {
        return undo.around(true, () -> call.send(sent.again(sendsClause(key)), call.parameter));
      } catch (SQLException e) {
        if (sendsClause(key) || call.dialect.classify(e) != Failure.DUPLICATE_KEY) {
          throw e;
        }
        return fromQuery(sent, e);
      }
    }
    if (key.clause != null) {
      // If the clause gets the rows in, it was our index that stopped them.
      undo.around(false, () -> call.send(sent.again(true), null));
    } else if (!call.inserts.blames(duplicateKey, key.table, key.index)) {
      throw duplicateKey;
    }
    return duplicates(sent, List.of(0));
  }

  private int skipped(int written, int given) {
    if (written < given) {
      call.transaction.count(Host.Event.DUPLICATE, call.statement, given - written);
    }
    return written;
  }

  private int duplicates(UniqueRows sent, List<Integer> positions) {
    UniqueKey key = sent.key;
    call.transaction.count(Host.Event.DUPLICATE, call.statement, positions.size());
    throw new DuplicateRequestException(
        call.plan.name
            + ": The table "
            + key.sql.table()
            + " already has a row with the same "
            + key.names()
            + ", and nothing was written. Answer as for the first request, or use SKIP or UPDATE.",
        positions.stream()
            .map(i -> new Duplicate(i, key.sql.table(), sent.keyOf(i), null))
            .toList());
  }
}
