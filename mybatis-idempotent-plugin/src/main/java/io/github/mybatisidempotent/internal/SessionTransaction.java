package io.github.mybatisidempotent.internal;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.internal.dialect.Aftermath;
import io.github.mybatisidempotent.internal.dialect.Dialects;
import java.sql.SQLException;
import java.sql.SQLTransactionRollbackException;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Objects;
import java.util.Set;
import org.apache.ibatis.cache.Cache;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/** What the plugin knows about a session's current transaction: may it commit, and what to undo. */
final class SessionTransaction {
  /** The state at a savepoint. */
  record Mark(long versions, @Nullable Exception doom) {}

  final Link link;
  private VersionLog versions = new VersionLog();
  private @Nullable Set<Cache> distrusted;

  /** Whether guarded work has begun in a transaction that has not ended. */
  private boolean open;

  /** Whether a guarded write has returned, so that its caller counts on it. */
  private boolean promised;

  /** Why the transaction must not commit. */
  private @Nullable Exception doom;

  private boolean rolledBack;

  /** The failure after which PostgreSQL would turn a commit into a rollback, without a word. */
  private @Nullable SQLException abortedBy;

  private @Nullable SQLException lastFailure;

  /**
   * A deadlock that the caller swallowed before any guarded work, which would join a mere
   * remainder.
   */
  private @Nullable SQLException raceLostEarlier;

  SessionTransaction(Link link) {
    this.link = link;
  }

  boolean isOpen() {
    return open;
  }

  boolean isDoomed() {
    return doom != null;
  }

  /** Whether the latest failure left a transaction that can still commit. */
  boolean isUsable() {
    return doom == null && abortedBy == null;
  }

  /** Raises must be undone latest first, whichever session of a shared transaction made them. */
  void shareVersionsWith(SessionTransaction other) {
    versions = other.versions;
  }

  void stopSharingVersions() {
    versions = new VersionLog();
  }

  void begin() {
    open = true;
    if (raceLostEarlier != null) {
      failed(raceLostEarlier);
    }
  }

  void count(Host.Event event, MappedStatement statement, long amount) {
    link.guards.host().count(event, statement.getId(), amount);
  }

  boolean hasPromised() {
    return promised;
  }

  void promise() {
    promised = open;
  }

  /** The call's write is known to have been applied. */
  void applied(Call call) {
    promise();
    if (call.raisesVersion()) {
      Version version = requireNonNull(call.version);
      version.raise();
      if (open) {
        versions.add(version);
      }
    }
    count(Host.Event.WRITE, call.statement, 1);
  }

  /**
   * The cache gave out an old version. Clears it now, and again when this session has written to
   * it.
   */
  void distrust(@Nullable Cache cache) {
    if (cache != null) {
      if (distrusted == null) {
        distrusted = Collections.newSetFromMap(new IdentityHashMap<>());
      }
      distrusted.add(cache);
      cache.clear();
    }
  }

  void clearDistrustedCaches() {
    if (distrusted != null) {
      distrusted.forEach(Cache::clear);
      distrusted = null;
    }
  }

  /** Finds out what a failed statement, guarded or not, has done to the transaction. */
  void failed(Throwable failure) {
    SQLException e = Causes.find(failure, SQLException.class);
    if (e == null || e == lastFailure || rolledBack) {
      return;
    }
    try {
      if (!open) {
        if (Dialects.classifyAny(e).lostARace() && !link.connection().getAutoCommit()) {
          raceLostEarlier = e;
        }
        return;
      }
      lastFailure = e;
      Aftermath aftermath = link.dialect().aftermath(e, link.connection());
      abortedBy = aftermath == Aftermath.ABORTED ? Objects.requireNonNullElse(abortedBy, e) : null;
      if (aftermath == Aftermath.ROLLED_BACK) {
        lost(e);
      }
    } catch (SQLException broken) {
      failure.addSuppressed(broken);
      doom(e);
    }
  }

  /** Only a rollback, whole or to an earlier savepoint, makes the transaction sound again. */
  void doom(Throwable reason) {
    if (open && doom == null) {
      doom = reason instanceof Exception exception ? exception : new IllegalStateException(reason);
    }
  }

  /** Everything so far has been rolled back, so what follows is only a remainder. */
  void lost(Exception reason) {
    if (open) {
      doom = reason;
      rolledBack = true;
      versions.undoFrom(0);
    }
  }

  /** Ends a transaction whose snapshot is too old, so that the rows' real versions can be read. */
  void abandon(SQLException reason) throws SQLException {
    if (open) {
      lost(reason);
      link.connection().rollback();
    }
  }

  void checkCanCommit() throws SQLException {
    if (doom == null && abortedBy != null) {
      boolean matters = promised || link.dialect().classify(abortedBy).lostARace();
      if (link.dialect().aftermath(abortedBy, link.connection()) == Aftermath.ABORTED && matters) {
        lost(abortedBy);
      }
    }
    if (doom == null) {
      return;
    }
    String message =
        "This transaction cannot commit; roll it back. An earlier statement failed: "
            + doom.getMessage();
    if (doom instanceof StaleVersionException stale) {
      throw new StaleVersionException(message, stale.conflicts(), stale);
    }
    if (doom instanceof InvalidGuardException) {
      throw new InvalidGuardException(message, doom);
    }
    // The same codes, so that a deadlock is still seen to be worth a retry.
    SQLException sql = Causes.find(doom, SQLException.class);
    throw new SQLTransactionRollbackException(
        message,
        sql == null ? "40000" : sql.getSQLState(),
        sql == null ? 0 : sql.getErrorCode(),
        doom);
  }

  Mark mark() {
    return new Mark(versions.position(), doom);
  }

  void rolledBackTo(Mark mark) {
    versions.undoFrom(mark.versions);
    if (!rolledBack) {
      doom = mark.doom;
      abortedBy = null;
    }
  }

  void ended(boolean committed) {
    if (committed && doom == null) {
      versions.forget();
    } else {
      versions.undoFrom(0);
    }
    link.transactionEnded();
    open = false;
    promised = false;
    rolledBack = false;
    doom = null;
    abortedBy = null;
    lastFailure = null;
    raceLostEarlier = null;
  }
}
