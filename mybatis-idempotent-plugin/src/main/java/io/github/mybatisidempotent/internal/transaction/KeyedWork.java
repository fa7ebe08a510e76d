package io.github.mybatisidempotent.internal.transaction;

import io.github.mybatisidempotent.InvalidGuardException;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * The work that a thread is running once for a key, and the transaction that holds the key. A write
 * that ends apart from the key would be repeated by a resend, or lost while the key stays.
 */
public final class KeyedWork {
  /** Where a statement runs, as seen from the key's transaction. */
  public enum Place {
    INSIDE,
    /** The application has suspended that transaction, and so asked for a write of its own. */
    APART,
    OUTSIDE
  }

  /** What a framework knows of a connection other than the key's. */
  public interface Places {
    Place of(SessionConnection connection) throws SQLException;
  }

  /** Not kept with a configuration, since the work may use the mappers of any other. */
  private static final ThreadLocal<@Nullable KeyedWork> CURRENT = new ThreadLocal<>();

  /**
   * Spares each statement the look-up until the first use. A thread needs to see only its own
   * write.
   */
  private static boolean everUsed;

  private final @Nullable KeyedWork outer = current();
  private final String name;
  private final Connection keys;
  private final @Nullable LocalTransaction local;
  private final Places others;

  /** Call when the key has been claimed in that transaction. */
  public KeyedWork(String name, SessionTransaction transaction, Places others) throws SQLException {
    this.name = name;
    this.keys = transaction.connection.jdbc();
    this.local = transaction.isLocal() ? LocalTransaction.current() : null;
    this.others = others;
  }

  /** The innermost, or null. */
  public static @Nullable KeyedWork current() {
    return everUsed ? CURRENT.get() : null;
  }

  /** Whether a write on the connection is one that the failure of some work has to undo. */
  public static boolean covers(SessionConnection connection) throws SQLException {
    KeyedWork work = current();
    return work != null && work.placeOf(connection) == Place.INSIDE;
  }

  public static boolean excludes(SessionConnection connection) throws SQLException {
    KeyedWork work = current();
    return work != null && work.placeOf(connection) == Place.OUTSIDE;
  }

  /** Call before a write that has no key of its own. {@code writer} is its method's name. */
  public static void requireInside(SessionConnection connection, String writer)
      throws SQLException {
    KeyedWork work = current();
    if (work != null && excludes(connection)) {
      throw new InvalidGuardException(
          writer
              + ": It writes for "
              + work.name
              + ", but on another data source or session than that of the key, so a resend could repeat the write."
              + " Give it a key of its own, with @Idempotent, DedupKeys.once or @DedupInsert. If it may be repeated, move it out"
              + " of the work, or suspend the key's transaction with REQUIRES_NEW or NOT_SUPPORTED.");
    }
  }

  /** Each call needs one {@link #exit}. */
  public void enter() {
    setCurrent(this);
  }

  public void exit() {
    CURRENT.set(outer);
  }

  private static void setCurrent(KeyedWork work) {
    everUsed = true;
    CURRENT.set(work);
  }

  @SuppressWarnings("ReferenceEquality")
  private Place placeOf(SessionConnection connection) throws SQLException {
    if (local != null && LocalTransaction.current() != local) {
      return Place.APART;
    }
    Connection used = connection.jdbc();
    boolean same =
        used == keys
            || (local != null
                ? LocalTransaction.holding(used) == local
                : used.unwrap(Connection.class) == keys.unwrap(Connection.class));
    // A global rollback of Seata's takes the key back together with the other branches.
    return same || connection.seata().mayUndoCommit ? Place.INSIDE : others.of(connection);
  }
}
