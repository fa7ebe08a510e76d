package io.github.mybatisidempotent.internal.unique;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.DuplicateRequestException.Duplicate;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.internal.dialect.Failure;
import io.github.mybatisidempotent.internal.jdbc.Causes;
import io.github.mybatisidempotent.internal.sql.InsertSql.Row;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.Boundary;
import io.github.mybatisidempotent.internal.write.Duplicates;
import io.github.mybatisidempotent.internal.write.Request;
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
final class UniqueWriter extends InsertWriter {
  private final UniqueRule rule;
  private final OnDuplicate mode;

  /** Null until the SQL is rendered and found sound. */
  private @Nullable UniqueRows rows;

  UniqueWriter(Request request, UniqueRule rule) throws SQLException {
    super(request);
    this.rule = rule;
    mode = rule.onDuplicate;
    zeroMayBeAWrite = mode == OnDuplicate.UPDATE && !inserts.countsEveryWrite();
  }

  @Override
  int insert() throws SQLException {
    int count;
    try {
      count = atomically(Boundary.NONE, this::whole);
    } catch (SQLException | RuntimeException e) {
      SQLException cause = Causes.find(e, SQLException.class);
      if (rows == null
          || cause == null
          || !transaction.isUsable()
          || !canRecover(rows.key, cause)) {
        throw e;
      }
      return recover(rows, cause);
    }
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

  private int whole(Atomic attempt) throws SQLException {
    int count = send(own -> prepare(own.get(), attempt));
    if (count == 0 && rows != null && rows.key.opening != null && sendsClause(rows.key)) {
      return rows.writeAfterOpening(rows.key.sql.rows().get(0), parameter) ? 1 : 0;
    }
    return count;
  }

  private BoundSql prepare(BoundSql own, Atomic attempt) throws SQLException {
    UniqueKey key = rule.key(this, own);
    KeyNulls.check(key, this, own);
    rows = new UniqueRows(key, this, own, mode);
    if (needsSavepoint(key)) {
      attempt.setSavepoint();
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
          case SKIP -> !keys.areWanted();
          case UPDATE -> !keys.areWanted() || inserts.countsEveryWrite();
          default -> false;
        };
  }

  /** Whether a failure that we could recover from would abort the caller's transaction. */
  private boolean needsSavepoint(UniqueKey key) {
    return key.sql.rows().size() != 1
        && dialect.failureAborts()
        && (!sendsClause(key) || (mode == OnDuplicate.UPDATE && !key.sql.rows().isEmpty()));
  }

  private boolean canRecover(UniqueKey key, SQLException e) {
    Failure failure = dialect.classify(e);
    if (failure.lostARace()) {
      return !transaction.isOpen();
    }
    // With the clause, a duplicate key is one of another index.
    return sendsClause(key)
        ? !key.sql.rows().isEmpty()
            && inserts.updateClauseGaveUp(e)
            && (key.sql.rows().size() > 1 || !dialect.failureAborts())
        : failure == Failure.DUPLICATE_KEY;
  }

  private int recover(UniqueRows sent, SQLException e) throws SQLException {
    int given = sent.key.sql.rows().size();
    boolean lostARace = dialect.classify(e).lostARace();
    if (given == 1 && mode != OnDuplicate.UPDATE && !lostARace) {
      if (!sent.isDuplicate(sent.key.sql.rows().get(0), e)) {
        throw e;
      }
      return mode == OnDuplicate.THROW ? duplicates(sent, List.of(0)) : skipped(0, 1);
    }
    return atomically(
        Boundary.TRANSACTION,
        attempt -> {
          forgetWrites();
          int written = given == 0 ? fromQuery(sent, lostARace ? null : e) : rowByRow(sent);
          transaction.markWritten();
          return written;
        });
  }

  private int rowByRow(UniqueRows sent) throws SQLException {
    List<Row> all = sent.key.sql.rows();
    if (all.size() == 1) {
      boolean written = sent.write(all.get(0), parameter);
      return written ? 1 : mode == OnDuplicate.THROW ? duplicates(sent, List.of(0)) : skipped(0, 1);
    }
    // THROW writes all or nothing, so here it only looks, and hands out no keys.
    boolean trial = mode == OnDuplicate.THROW;
    IntFunction<@Nullable Object> holders = trial ? row -> null : keys.holders();
    List<Integer> duplicates = new ArrayList<>();
    atomically(
        Boundary.SAVEPOINT,
        attempt -> {
          for (int i = 0; i < all.size(); i++) {
            if (!sent.write(all.get(i), holders.apply(i))) {
              duplicates.add(i);
            }
          }
          if (trial) {
            attempt.undoTrial();
          }
          return duplicates;
        });
    if (!trial) {
      return skipped(all.size() - duplicates.size(), all.size());
    }
    if (!duplicates.isEmpty()) {
      return duplicates(sent, duplicates);
    }
    forgetWrites();
    send(sent.again(false), parameter);
    return all.size();
  }

  /** Rows from a query cannot be sent one by one. */
  private int fromQuery(UniqueRows sent, @Nullable SQLException duplicateKey) throws SQLException {
    UniqueKey key = sent.key;
    if (duplicateKey == null) {
      try {
        return atomically(
            Boundary.SAVEPOINT, attempt -> send(sent.again(sendsClause(key)), parameter));
      } catch (SQLException e) {
        if (sendsClause(key) || dialect.classify(e) != Failure.DUPLICATE_KEY) {
          throw e;
        }
        return fromQuery(sent, e);
      }
    }
    if (key.clause != null) {
      // If the clause gets the rows in, it was our index that stopped them.
      atomically(
          Boundary.SAVEPOINT,
          attempt -> {
            int count = send(sent.again(true), null);
            attempt.undoTrial();
            return count;
          });
    } else if (!inserts.blames(duplicateKey, key.table, key.index)) {
      throw duplicateKey;
    }
    return duplicates(sent, List.of(0));
  }

  private int skipped(int written, int given) {
    Duplicates.count(given - written, statement, transaction);
    return written;
  }

  private int duplicates(UniqueRows sent, List<Integer> positions) {
    UniqueKey key = sent.key;
    Duplicates.count(positions.size(), statement, transaction);
    String seen =
        "The table " + key.sql.table() + " already has a row with the same " + key.names();
    throw Duplicates.exception(
        plan,
        seen,
        "use SKIP or UPDATE",
        positions.stream()
            .map(i -> new Duplicate(i, key.sql.table(), sent.keyOf(i), null))
            .toList());
  }
}
