package io.github.mybatisidempotent.internal.unique;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.DuplicateRequestException.Duplicate;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.internal.dialect.BulkDialect;
import io.github.mybatisidempotent.internal.dialect.RepeatedInsert;
import io.github.mybatisidempotent.internal.jdbc.ParameterTypes;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.Savepoints;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.write.Call;
import io.github.mybatisidempotent.internal.write.Duplicates;
import io.github.mybatisidempotent.internal.write.Plan;
import io.github.mybatisidempotent.internal.write.Request;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Writes the elements of one {@code @UniqueInsert} in order. Neighbours that can be folded wait in
 * a run. A fold that does not show every row's outcome is undone and tried in halves, and what is
 * left goes row by row, in the very way of a single call.
 */
public final class UniqueList {
  private static final int MIN_FOLD = 4;

  /** Enough to close in on a few awkward rows of a run. */
  private static final int MAX_FAILED_FOLDS = 24;

  private final UniqueRule rule;
  private final Atomic attempt;
  private final boolean mayWait;
  private final List<Duplicate> duplicates;
  private final List<ListRow> run = new ArrayList<>();
  private final Set<Object> keys = new HashSet<>();
  private final ParameterTypes.Latest types = new ParameterTypes.Latest();
  private @Nullable UniqueFold fold;
  private RepeatedInsert.Row kind = RepeatedInsert.Row.ALONE;
  private long bytes;
  private int failedFolds;

  /**
   * Starts a chunk.
   *
   * @param mayWait whether MyBatis and the other plugins allow an element to be sent later
   * @param duplicates takes those that {@code THROW} is to report
   */
  public UniqueList(UniqueRule rule, Atomic attempt, boolean mayWait, List<Duplicate> duplicates) {
    this.rule = rule;
    this.attempt = attempt;
    this.mayWait = mayWait;
    this.duplicates = duplicates;
  }

  public static void requireSupport(SessionConnection connection, Plan plan) throws SQLException {
    InsertStep.requireSupport(connection, plan);
  }

  /** Takes an element beneath the Executor plugins. Returns its count, or 1 if it has to wait. */
  public int add(Call element, Request arrived, EncryptedKey encrypted) throws SQLException {
    try {
      return new InsertStep(arrived, call -> add(element, call, encrypted))
          .sendElement(attempt, this::flush, types);
    } catch (InvalidGuardException e) {
      flush(); // An earlier element's failure comes first.
      throw new InvalidGuardException(
          e.getMessage() + " The element is at index " + element.index() + ".", e.getCause());
    }
  }

  private int add(Call element, InsertCall call, EncryptedKey encrypted) throws SQLException {
    call.isElement = true;
    boolean sameSql = !run.isEmpty() && run.get(0).call.own.text.equals(call.own.text);
    if (!sameSql) {
      flush(); // Its checks may read the table.
    } else {
      call.own.requireCount(run.get(0).writer.key.sql.placeholders());
    }
    // Another plugin may hide other rows from each element.
    UniqueKey key =
        sameSql && call.connection.shared.plugins.others().isEmpty()
            ? run.get(0).writer.key
            : rule.key(call);
    ListRow row =
        new ListRow(element, call, new UniqueWriter(call, rule.onDuplicate, key, encrypted));
    UniqueFold own =
        !mayWait || row.writer.sent.forSeata
            ? null
            : fold != null && fold.key == row.writer.key
                ? fold
                : UniqueFold.of(row.writer.key, rule, call);
    RepeatedInsert.Row ownKind = own == null ? RepeatedInsert.Row.ALONE : own.judge(row);
    if (own == null || ownKind == RepeatedInsert.Row.ALONE) {
      flush();
      return alone(row);
    }
    long size = row.bytes();
    if (own != fold
        || ownKind != kind
        || !BulkDialect.fitsOneStatement(run.size() + 1, row.values().size(), bytes + size)
        || (own.needsDistinctKeys && keys.contains(row.key()))) {
      flush();
    }
    fold = own;
    kind = ownKind;
    bytes += size;
    if (own.needsDistinctKeys) {
      keys.add(row.key());
    }
    run.add(row);
    return 1;
  }

  /** Sends the elements that wait. */
  public void flush() throws SQLException {
    if (run.isEmpty()) {
      return;
    }
    List<ListRow> rows = List.copyOf(run);
    run.clear();
    keys.clear();
    bytes = 0;
    failedFolds = 0;
    send(rows);
  }

  public void throwIfDuplicates(Plan plan) {
    if (!duplicates.isEmpty()) {
      throw Duplicates.exception(
          plan,
          duplicates.size()
              + " of the elements have the same "
              + rule.columns
              + " as a row of "
              + duplicates.get(0).scope()
              + " or an earlier element",
          "use SKIP or UPDATE",
          duplicates);
    }
  }

  private void send(List<ListRow> rows) throws SQLException {
    if (rows.size() < MIN_FOLD || failedFolds == MAX_FAILED_FOLDS) {
      for (ListRow row : rows) {
        alone(row);
      }
    } else if (!folded(rows)) {
      failedFolds++;
      send(rows.subList(0, rows.size() / 2));
      send(rows.subList(rows.size() / 2, rows.size()));
    }
  }

  private boolean folded(List<ListRow> rows) throws SQLException {
    InsertCall first = rows.get(0).call;
    Savepoints savepoints = attempt.savepoints();
    savepoints.beginRun();
    Set<ListRow> left;
    try {
      left = requireNonNull(fold).send(rows, kind, attempt.ownsTransaction());
    } catch (SQLException e) {
      if (first.dialect.endsAllTries(e, first.connection.jdbc())) {
        throw e;
      }
      left = null;
    }
    if (left == null) {
      savepoints.undoRun();
      rows.forEach(row -> row.call.forgetWritesAndKeys());
      return false;
    }
    savepoints.endRun();
    Duplicates.count(left.size(), first.statement, first.transaction);
    for (ListRow row : rows) {
      if (left.contains(row) && rule.onDuplicate == OnDuplicate.THROW) {
        duplicates.add(row.asDuplicate(row.writer.sent.keyOf(0)));
      }
      row.settle(left.contains(row) ? 0 : 1);
    }
    return true;
  }

  private int alone(ListRow row) throws SQLException {
    attempt.savepoints().endRun();
    row.call.transaction.markWritten(); // A trigger may write although the row is skipped.
    int written = 0;
    try {
      written = row.writer.insert();
    } catch (DuplicateRequestException e) {
      duplicates.add(row.asDuplicate(e.key()));
    }
    row.settle(written);
    return written;
  }
}
