package io.github.mybatisidempotent.internal.version;

import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.StaleVersionException.Conflict;
import io.github.mybatisidempotent.StaleVersionException.Reason;
import io.github.mybatisidempotent.internal.dialect.Failure;
import io.github.mybatisidempotent.internal.mybatis.SecondLevelCache;
import io.github.mybatisidempotent.internal.transaction.Framework;
import io.github.mybatisidempotent.internal.transaction.SessionTransaction;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Collects the stale calls of one write or flush, finds out why each missed, and words the error.
 */
public final class Conflicts {
  private final SessionTransaction transaction;
  private final List<Conflict> found = new ArrayList<>();

  private String firstReason = "";
  private @Nullable Exception unreadable;

  public Conflicts(SessionTransaction transaction) {
    this.transaction = transaction;
  }

  public boolean isEmpty() {
    return found.isEmpty();
  }

  public void add(int index, String method, VersionedCall call) throws SQLException {
    add(index, method, call, read(call));
  }

  /** Returns false, and adds nothing, if the method's own WHERE matches no row at any version. */
  public boolean addUnlessGone(int index, String method, VersionedCall call) throws SQLException {
    List<@Nullable Long> versions = read(call);
    if (versions != null && versions.isEmpty() && call.probeSeesChangedRows()) {
      return false;
    }
    add(index, method, call, versions);
    return true;
  }

  /** For a failure that does not say which call met it. */
  public void addIfChanged(int index, String method, VersionedCall call) throws SQLException {
    List<@Nullable Long> versions = read(call);
    if (versions != null
        && (versions.isEmpty()
            || versions.stream().anyMatch(version -> !Objects.equals(version, call.expected())))) {
      add(index, method, call, versions);
    }
  }

  public StaleVersionException toException(@Nullable SQLException cause) {
    String which = which("Stale", found.stream().map(Conflict::index).toList());
    String ended = cause == null ? "" : " The database has ended the transaction.";
    StaleVersionException stale =
        new StaleVersionException(firstReason + which + ended, found, cause);
    if (unreadable != null) {
      stale.addSuppressed(unreadable);
    }
    return stale;
  }

  /** A sentence that lists the calls that failed, or nothing if that is just the first. */
  public static String which(String label, List<Integer> indexes) {
    return indexes.equals(List.of(0))
        ? ""
        : indexes.stream()
            .limit(20)
            .map(String::valueOf)
            .collect(
                Collectors.joining(
                    ", ",
                    " " + label + ": " + indexes.size() + ", at index ",
                    indexes.size() > 20 ? ", ...." : "."));
  }

  private void add(
      int index, String method, VersionedCall call, @Nullable List<@Nullable Long> versions) {
    long expected = call.expected();
    List<@Nullable Long> others =
        versions == null
            ? List.of()
            : versions.stream()
                .filter(version -> !Objects.equals(version, expected))
                .limit(1)
                .toList();
    Long actual = others.isEmpty() ? null : others.get(0);
    Reason why =
        actual != null
            ? Reason.CHANGED
            : versions != null && versions.isEmpty() && call.probeSeesChangedRows()
                ? Reason.GONE
                : Reason.UNKNOWN;
    Conflict conflict =
        new Conflict(
            index,
            expected,
            actual == null ? OptionalLong.empty() : OptionalLong.of(actual),
            why,
            call.rowHash());
    if (found.isEmpty()) {
      firstReason = method + ": Expected version " + expected + reason(conflict, versions, others);
    }
    found.add(conflict);
    Retry.noteStale(why == Reason.GONE ? null : call.row);
    transaction.evictCache(SecondLevelCache.of(call.statement));
    transaction.count(Framework.Event.CONFLICT, call.statement.getId(), 1);
  }

  private static String reason(
      Conflict conflict, @Nullable List<@Nullable Long> versions, List<@Nullable Long> others) {
    if (versions == null) {
      return ". No row has it, and the row's own could not be read. See the suppressed exception.";
    }
    if (versions.isEmpty() && conflict.reason() == Reason.UNKNOWN) {
      return ". No row matches the method's own WHERE, which has a test of its own on the version, so the row may have changed.";
    }
    if (versions.isEmpty()) {
      return ". No row matches the method's own WHERE: the row is gone, or fails a condition.";
    }
    if (others.isEmpty()) {
      return ". The rows that the WHERE matches have it now, but the write counted others: a rival changed which rows match,"
          + " or a trigger kept one from being written. Repeat the change in a new transaction.";
    }
    if (conflict.actualVersion().isEmpty()) {
      return ", but the row's version is NULL, which equals nothing. Give the column a value in every row.";
    }
    return ", but found "
        + conflict.actualVersion().getAsLong()
        + (conflict.actualVersion().getAsLong() + 1 == conflict.expectedVersion()
            ? ". That is one ahead of the row. Pass the version as it was read: the plugin adds 1."
            : ". The row has changed since it was read. Read it again in a new transaction, and repeat the change.");
  }

  /** Returns null if the probe fails, since the write is stale all the same. */
  private @Nullable List<@Nullable Long> read(VersionedCall call) throws SQLException {
    if (unreadable != null) {
      return null;
    }

    try {
      return call.readVersions(transaction.connection);
    } catch (SQLException | RuntimeException e) {
      transaction.failed(e);
      if (e instanceof SQLException sql
          && transaction.connection.dialect().classify(sql) != Failure.OTHER) {
        throw sql;
      }
      unreadable = e;
      return null;
    }
  }
}
