package io.github.mybatisidempotent.internal;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.internal.dialect.Failure;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.session.ExecutorType;
import org.jspecify.annotations.Nullable;

/**
 * Collects the stale calls of one write or flush, finds out why each missed, and words the error.
 */
final class Conflicts {
  private final SessionTransaction transaction;
  private final List<StaleVersionException.Conflict> found = new ArrayList<>();
  private @Nullable Executor reader;
  private String firstReason = "";
  private @Nullable Exception unreadable;

  Conflicts(SessionTransaction transaction) {
    this.transaction = transaction;
  }

  static InvalidGuardException unknownCount(Call call, int count) {
    return call.plan.refusal(
        "The driver gave "
            + count
            + " in place of a row count, so a stale version would go unseen."
            + (count == Statement.SUCCESS_NO_INFO
                ? " Turn off the driver setting that hides batch counts, such as useBulkStmts."
                : " Remove RETURNING, or the plugin that skips the statement."));
  }

  boolean isEmpty() {
    return found.isEmpty();
  }

  void add(int index, Call call, Probe probe) throws SQLException {
    add(index, call, read(probe));
  }

  /** For a failure that does not say which call met it. */
  void addIfChanged(int index, Call call, Probe probe) throws SQLException {
    List<@Nullable Long> versions = read(probe);
    if (versions != null && !versions.contains(requireNonNull(call.version).expected())) {
      add(index, call, versions);
    }
  }

  StaleVersionException toException(@Nullable SQLException cause) {
    String indexes =
        found.stream()
            .limit(20)
            .map(conflict -> String.valueOf(conflict.index()))
            .collect(Collectors.joining(", "));
    String which =
        found.size() == 1 && found.get(0).index() == 0
            ? ""
            : " Stale: "
                + found.size()
                + ", at index "
                + indexes
                + (found.size() > 20 ? ", ..." : "")
                + ".";
    String ended = cause == null ? "" : " The database has ended the transaction.";
    StaleVersionException stale =
        new StaleVersionException(firstReason + which + ended, found, cause);
    if (unreadable != null) {
      stale.addSuppressed(unreadable);
    }
    return stale;
  }

  private void add(int index, Call call, @Nullable List<@Nullable Long> versions) {
    Long actual = versions == null || versions.isEmpty() ? null : versions.get(0);
    if (found.isEmpty()) {
      firstReason = call.plan.name + ": " + reason(versions);
    }
    found.add(
        new StaleVersionException.Conflict(
            index,
            requireNonNull(call.version).expected(),
            actual == null ? OptionalLong.empty() : OptionalLong.of(actual)));
    transaction.distrust(SharedCache.of(call.statement));
    transaction.count(Host.Event.CONFLICT, call.statement, 1);
  }

  private static String reason(@Nullable List<@Nullable Long> versions) {
    if (versions == null) {
      return "No row has the expected version, and the row's own could not be read. See the suppressed exception.";
    }
    if (versions.isEmpty()) {
      return "No row matches the method's own WHERE: the row is gone, or fails a condition.";
    }
    if (versions.get(0) == null) {
      return "The row's version is NULL, which equals nothing. Give the column a value in every row.";
    }
    return "The row has changed since it was read. Read it again in a new transaction, and repeat the change.";
  }

  /** Returns null if the probe fails, since the write is stale all the same. */
  private @Nullable List<@Nullable Long> read(Probe probe) throws SQLException {
    if (unreadable != null) {
      return null;
    }
    if (reader == null) {
      reader = transaction.link.sideExecutor(ExecutorType.SIMPLE);
    }
    try {
      return probe.run(reader);
    } catch (SQLException | RuntimeException e) {
      transaction.failed(e);
      if (e instanceof SQLException sql
          && transaction.link.dialect().classify(sql) != Failure.OTHER) {
        throw sql;
      }
      unreadable = e;
      return null;
    }
  }
}
