package io.github.mybatisidempotent.internal.transaction;

import java.sql.SQLException;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.transaction.Transaction;
import org.jspecify.annotations.Nullable;

/** What a framework around MyBatis adds. The Spring Boot starter implements it. */
public interface Framework {
  Framework NONE = new Framework() {};

  /** What the plugin counts. */
  enum Event {
    WRITE,
    CONFLICT,
    MISS,
    DUPLICATE,
    RETRY,
    PURGED
  }

  /**
   * Called at a transaction's first guarded work.
   *
   * @return true if the framework, not the session, ends the transaction, and will tell the
   *     listener
   */
  default boolean join(Transaction transaction, Listener listener) {
    return false;
  }

  /**
   * Whether the framework, not the caller, holds the session's connection. Under autocommit it may
   * then close the session without a flush.
   */
  default boolean holds(Transaction transaction) {
    return false;
  }

  /**
   * Whether the framework has ended its transaction but not yet let go of the connection, as in a
   * callback after the commit. Nothing would commit there, so guarded work runs under autocommit.
   */
  default boolean hasEnded(Transaction transaction) {
    return false;
  }

  /** Whether the framework will commit this session as soon as the running call returns. */
  default boolean commitsEachCall(Transaction transaction) {
    return false;
  }

  /**
   * Whether this thread's queries must not be answered from the second-level cache. Asked only for
   * a statement that has one.
   */
  default boolean needsFreshReads() {
    return false;
  }

  /** Called before each of the application's statements, even one that a cache will answer. */
  default void beforeStatement() {}

  /** Called when one of the application's statements has changed rows, or is queued to. */
  default void afterWrite(Transaction transaction) throws SQLException {}

  /** The framework's transactions, if this is a session that it opens and closes for each. */
  default @Nullable Transactor transactor(SqlSession session, String caller) {
    return null;
  }

  /** {@code statement} is a mapped statement's id. */
  default void count(Event event, String statement, long amount) {}

  /** Hears what the framework does with a transaction. */
  interface Listener {
    /** Called while joining, if another session joined first: both may raise the same objects. */
    void shareVersionsWith(Listener first);

    /** Sends what waits, and throws if the transaction must not commit. May be called again. */
    void beforeCommit() throws SQLException;

    /** A savepoint was set. Returns a mark for {@link #beforeRollbackTo}. */
    Object savepoint();

    /** The mark is null for a savepoint that was set before the listener joined. */
    void beforeRollbackTo(@Nullable Object mark);

    /** An unknown outcome counts as not committed: an old version can only be too careful. */
    void completed(boolean committed);
  }
}
