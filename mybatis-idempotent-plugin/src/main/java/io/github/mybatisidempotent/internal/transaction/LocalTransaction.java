package io.github.mybatisidempotent.internal.transaction;

import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A transaction of MyBatis-Flex or dynamic-datasource, which both call local. It may span several
 * databases, and outlives its sessions, which often last for one call. So what the plugin knows
 * about each connection is kept here, and a session shares it while it works on that connection. It
 * belongs to one thread.
 */
public final class LocalTransaction implements HeldConnections.Course {
  /** A session that works in the transaction. */
  public interface Member {
    /**
     * Sends the guarded calls that wait in its batch. A failure is left for the commit to throw.
     */
    void flushQuietly();

    /** Drops what still waits, and leaves. */
    void leave();
  }

  /** Hears of the end. */
  public interface Listener {
    /** What it throws makes the transaction roll back. */
    void beforeCommit();

    /** The two differ if only some of the databases have committed. */
    void completed(boolean allCommitted, boolean anyCommitted);
  }

  public final LocalLibrary library;
  private final HeldConnections connections;
  private final UndoLog versions = new UndoLog();
  private final IdentityHashMap<Connection, SessionTransaction> states = new IdentityHashMap<>();
  private final Set<Member> members = new LinkedHashSet<>();
  private final Map<Class<?>, Listener> listeners = new LinkedHashMap<>();
  private @Nullable RuntimeException refusal;
  private Runnable onUse = () -> {};

  private LocalTransaction(LocalLibrary library, Map<String, Connection> earlier) {
    this.library = library;
    connections = new HeldConnections(library, earlier, this);
  }

  /** The thread's transaction, which is followed from now on, or null if it is in none. */
  public static @Nullable LocalTransaction current() {
    for (LocalLibrary library : LocalLibrary.PRESENT) {
      String id = library.currentId();
      if (id != null) {
        return follow(library, id);
      }
    }
    return null;
  }

  /**
   * The transaction that will end the connection, though it may be suspended. Null if none will.
   */
  public static @Nullable LocalTransaction holding(Connection connection) throws SQLException {
    for (LocalLibrary library : LocalLibrary.PRESENT) {
      for (Map.Entry<String, Map<String, Connection>> each : library.transactions().entrySet()) {
        if (find(each.getValue(), connection) != null) {
          return follow(library, each.getKey());
        }
      }
    }
    return null;
  }

  private static LocalTransaction follow(LocalLibrary library, String id) {
    Map<String, Connection> earlier = library.transactions().getOrDefault(id, Map.of());
    if (earlier instanceof HeldConnections followed) {
      return (LocalTransaction) followed.course;
    }
    LocalTransaction transaction = new LocalTransaction(library, earlier);
    library.transactions().put(id, transaction.connections);
    return transaction;
  }

  /** The held connection that this one is, or wraps. */
  private static @Nullable Connection find(Map<String, Connection> held, Connection connection)
      throws SQLException {
    if (held instanceof HeldConnections followed && followed.hasEnded()) {
      return null;
    }
    for (Map.Entry<String, Connection> each : held.entrySet()) {
      if (each.getValue() == connection) {
        return connection;
      }
    }
    // A wrapper may unwrap to itself, but the metadata comes from beneath it.
    for (Map.Entry<String, Connection> each : held.entrySet()) {
      if (!each.getValue().isClosed()
          && each.getValue().getMetaData().getConnection()
              == connection.getMetaData().getConnection()) {
        return each.getValue();
      }
    }
    return null;
  }

  /** Has a session share the state of a connection that this transaction holds. */
  public void join(Member member, SessionTransaction session, Connection connection)
      throws SQLException {
    SessionTransaction state =
        states.computeIfAbsent(
            requireNonNull(find(connections, connection)),
            held -> SessionTransaction.keeper(session.connection, held, versions));
    session.share(state, connection);
    members.add(member);
  }

  public void remove(Member member) {
    members.remove(member);
  }

  /** The transaction's one listener of a type, which is added if it has none. */
  public <T extends Listener> T listener(Class<T> type, Supplier<T> create) {
    return type.cast(listeners.computeIfAbsent(type, unused -> create.get()));
  }

  /** Sets what runs whenever the library hands out one of the transaction's connections. */
  public void onUse(Runnable action) {
    onUse = action;
  }

  @Override
  public void used() {
    onUse.run();
  }

  /** Makes the commit roll back and throw this. */
  public void refuseCommit(RuntimeException reason) {
    if (refusal == null) {
      refusal = reason;
    }
  }

  /** Whether it has used more than one database. */
  public boolean spansDatabases() {
    return connections.size() > 1;
  }

  /** Gives each connection with the {@link System#nanoTime} of its start, if that was seen. */
  public void forEachConnection(BiConsumer<Connection, @Nullable Long> action) {
    connections.forEach((source, held) -> action.accept(held, connections.openedAt(source)));
  }

  @Override
  public void beforeCommit() throws SQLException {
    flush();
    for (SessionTransaction state : states.values()) {
      state.checkCanCommit();
    }
    if (refusal != null) {
      throw refusal;
    }
    List.copyOf(listeners.values()).forEach(Listener::beforeCommit);
  }

  @Override
  public Object beforeSavepoint(@Nullable Connection connection) {
    flush();
    SessionTransaction state = states.get(connection);
    return state == null ? new SessionTransaction.Mark(versions.position(), null) : state.mark();
  }

  @Override
  public void beforeRollbackTo(@Nullable Connection connection, @Nullable Object mark) {
    flush(); // What was queued since the savepoint would outlive the rollback.
    SessionTransaction.Mark start =
        mark == null ? new SessionTransaction.Mark(0, null) : (SessionTransaction.Mark) mark;
    versions.undoFrom(start.versions());
    SessionTransaction state = states.get(connection);
    if (state != null) {
      state.rolledBackTo(start);
    }
  }

  @Override
  public void dropped(Connection connection) {
    states.remove(connection);
  }

  @Override
  public void completed(boolean all, boolean any) {
    List.copyOf(members).forEach(Member::leave);
    states.values().forEach(state -> state.ended(all));
    List.copyOf(listeners.values()).forEach(listener -> listener.completed(all, any));
  }

  private void flush() {
    List.copyOf(members).forEach(Member::flushQuietly);
  }
}
