package io.github.mybatisidempotent.internal.transaction;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A framework's transactions, for one call that runs the application's own work. */
public interface Transactor {
  /** The transaction that the call finds on the database of its key. */
  enum State {
    NONE,
    /** It was begun for this call alone, which is made again if it loses a race for its key. */
    OWN,
    CALLERS
  }

  /** Work that may throw a checked exception. */
  interface Body<T extends @Nullable Object, E extends Throwable> {
    T run() throws E;
  }

  State state();

  /** Commits if the body returns, and rolls back if it throws anything. */
  <T, E extends Throwable> T inNewTransaction(Body<T, E> body) throws E;

  /** Has an {@link State#OWN} transaction roll back, whatever its rules say of the failure. */
  default void setRollbackOnly() {}

  /** Call before the work, when its key has been claimed. */
  default KeyedWork.Places places() {
    return connection -> KeyedWork.Place.OUTSIDE;
  }

  /**
   * Call before work in a caller's transaction.
   *
   * @return names what the work has done that a savepoint cannot undo, or gives null
   */
  default Supplier<@Nullable String> watchBeyondSavepoint() {
    return () -> null;
  }
}
