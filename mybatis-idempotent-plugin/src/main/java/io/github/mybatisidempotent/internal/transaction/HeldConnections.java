package io.github.mybatisidempotent.internal.transaction;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.jdbc.JdbcCall;
import io.github.mybatisidempotent.internal.jdk.Frames;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import org.apache.ibatis.exceptions.PersistenceException;
import org.jspecify.annotations.Nullable;

/**
 * Takes the place of a library's map of one transaction's connections, and so hears what the
 * library does with them. Flex has no callbacks. Those of dynamic-datasource cannot stop a commit
 * cleanly, and do not tell an inner transaction from an outer one.
 *
 * <p>The library ends the connections in the order of {@link #values}. The last is a stand-in with
 * no database, which is there even if nothing was sent. Failures wait for it, since the library
 * would leave the remaining connections open.
 */
final class HeldConnections extends AbstractMap<String, Connection> {
  /** The course of the transaction. */
  interface Course {
    /** The library hands out one of the connections. */
    void used();

    /** Throws if the transaction must not commit. */
    void beforeCommit() throws SQLException;

    /** Returns a mark. The connection is null for a savepoint that is set on all of them. */
    Object beforeSavepoint(@Nullable Connection connection);

    /** The mark is null for a savepoint that was set before the transaction was followed. */
    void beforeRollbackTo(@Nullable Connection connection, @Nullable Object mark);

    /** The library has forgotten the connection, and it is rolled back. */
    void dropped(Connection connection);

    void completed(boolean all, boolean any);
  }

  private record NestedStart(String name, Set<String> known) implements Savepoint {
    @Override
    public int getSavepointId() {
      return 0;
    }

    @Override
    public String getSavepointName() {
      return name;
    }
  }

  final Course course;
  private final LocalLibrary library;
  private final Map<String, Connection> bySource = new LinkedHashMap<>();

  /** What the library's commit and rollback would reach without us. */
  private final Map<String, Connection> targets = new HashMap<>();

  private final Map<String, Long> openedAt = new HashMap<>();
  private final Map<Object, Object> marks = new WeakHashMap<>();
  private final Connection last;
  private @Nullable Exception failure;
  private boolean checked;
  private boolean refused;
  private boolean anyCommitted;
  private boolean ended;

  HeldConnections(LocalLibrary library, Map<String, Connection> earlier, Course course) {
    this.library = library;
    this.course = course;
    earlier.forEach(this::add);
    Connection standIn = JdbcCall.proxy(Connection.class, this::onLast);
    last = isFlex() ? standIn : (Connection) library.create("ConnectionProxy", standIn, "");
  }

  @Override
  public @Nullable Connection put(String source, Connection connection) {
    openedAt.put(source, System.nanoTime());
    add(source, connection);
    course.used();
    return null;
  }

  @Override
  public @Nullable Connection get(Object source) {
    course.used();
    return bySource.get(source);
  }

  @Override
  public Set<Entry<String, Connection>> entrySet() {
    return bySource.entrySet();
  }

  @Override
  public Collection<Connection> values() {
    List<Connection> all = new ArrayList<>();
    bySource.forEach((source, held) -> all.add(isFlex() ? watch(held, held) : held));
    all.add(last);
    return all;
  }

  boolean hasEnded() {
    return ended;
  }

  /** A {@link System#nanoTime}, or null if the connection is older than this map. */
  @Nullable Long openedAt(String source) {
    return openedAt.get(source);
  }

  private boolean isFlex() {
    return library == LocalLibrary.FLEX;
  }

  /** dynamic-datasource's connection passes its end and its savepoints on to one inside it. */
  private void add(String source, Connection held) {
    bySource.put(source, held);
    if (!isFlex()) {
      Connection target =
          (Connection) requireNonNull(library.call(held.getClass(), held, "getConnection"));
      targets.put(source, target);
      library.call(held.getClass(), held, "setConnection", watch(held, target));
    }
  }

  private Connection watch(Connection held, Connection target) {
    return JdbcCall.proxy(
        Connection.class,
        (proxy, method, arguments) -> {
          JdbcCall call = new JdbcCall(method, arguments);
          switch (method.getName()) {
            case "equals" -> {
              return proxy == call.arguments[0];
            }
            case "setSavepoint" -> {
              Object mark = course.beforeSavepoint(held);
              Object savepoint = call.on(target);
              marks.put(savepoint, mark);
              return savepoint;
            }
            case "commit", "rollback" -> {
              if (arguments == null) {
                end(target, method.getName().equals("commit"));
                return null;
              }
              course.beforeRollbackTo(held, marks.get(arguments[0]));
            }
            default -> {}
          }
          return call.on(target);
        });
  }

  private void end(Connection target, boolean commit) {
    try {
      if (commit && mayCommit()) {
        target.commit();
        anyCommitted = true;
      } else {
        target.rollback();
      }
    } catch (SQLException | RuntimeException e) {
      failed(e);
    }
  }

  private boolean mayCommit() {
    if (!checked) {
      checked = true;
      try {
        course.beforeCommit();
      } catch (SQLException | RuntimeException e) {
        refused = true;
        failed(e);
      }
    }
    return !refused;
  }

  private void failed(Exception e) {
    if (failure == null) {
      failure = e;
    } else {
      failure.addSuppressed(e);
    }
  }

  private @Nullable Object onLast(Object proxy, Method method, Object @Nullable [] arguments)
      throws Exception {
    Object first = arguments == null ? null : arguments[0];
    switch (method.getName()) {
      case "equals" -> {
        return proxy == first;
      }
      case "hashCode" -> {
        return System.identityHashCode(proxy);
      }
      case "setSavepoint" -> {
        Savepoint savepoint = new NestedStart(String.valueOf(first), Set.copyOf(bySource.keySet()));
        marks.put(savepoint, course.beforeSavepoint(null));
        return savepoint;
      }
      case "commit" -> complete(mayCommit());
      case "rollback" -> {
        if (first instanceof NestedStart start) {
          course.beforeRollbackTo(null, marks.get(start));
          dropOpenedSince(start);
        } else {
          complete(false);
        }
      }
      default -> {}
    }
    return null;
  }

  /** dynamic-datasource would forget them without a rollback, and they would keep their locks. */
  private void dropOpenedSince(NestedStart start) throws SQLException {
    for (String source : List.copyOf(bySource.keySet())) {
      if (!start.known.contains(source)) {
        course.dropped(requireNonNull(bySource.remove(source)));
        try (Connection target = requireNonNull(targets.remove(source))) {
          target.rollback();
        }
      }
    }
  }

  private void complete(boolean commit) throws Exception {
    ended = true;
    library.bind(null); // What a listener writes now is no part of this transaction.
    boolean all = commit && failure == null;
    course.completed(all, all || anyCommitted);
    if (refused && !isFlex()) {
      endCallbacks();
    }
    if (failure != null) {
      // Flex would only log an SQLException.
      throw failure instanceof SQLException && (refused || isFlex())
          ? new PersistenceException(failure.getMessage(), failure)
          : failure;
    }
  }

  /**
   * After a failed commit, dynamic-datasource would leave them to the thread's next transaction.
   */
  private void endCallbacks() {
    Class<?> template = library.type("TransactionalTemplate");
    long open =
        Frames.walk(
            frames ->
                frames
                    .filter(frame -> frame.getClassName().equals(template.getName()))
                    .filter(frame -> frame.getMethodName().equals("doExecute"))
                    .count());
    if (open <= 1) { // Otherwise they may be those of a suspended transaction.
      int rolledBack = 1;
      library.call(
          template,
          library.create("TransactionalTemplate"),
          "invokeAfterCompletion",
          rolledBack,
          true);
    }
  }
}
