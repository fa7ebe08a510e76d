package io.github.mybatisidempotent.internal.transaction;

import io.github.mybatisidempotent.internal.jdbc.JdbcCall;
import io.github.mybatisidempotent.internal.jdbc.Libraries;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Seata's view of the current thread, read from its {@code RootContext} by reflection. */
public final class Seata {
  /** What Seata does with a connection's statements at the moment. */
  public enum Role {
    NONE(false, false),
    /** Under {@code @GlobalLock}: a write fails if a global transaction holds one of its rows. */
    CHECKS_LOCKS(true, false),
    /** AT mode: it reads the rows around each write, and may write them back after the commit. */
    KEEPS_UNDO_LOG(true, true),
    /** XA mode: the commit only prepares. */
    PREPARES(false, true);

    public final boolean readsSql;
    public final boolean mayUndoCommit;

    Role(boolean readsSql, boolean mayUndoCommit) {
      this.readsSql = readsSql;
      this.mayUndoCommit = mayUndoCommit;
    }
  }

  /** Sends statements. */
  public interface Work<T> {
    T run() throws SQLException;
  }

  private final Method branchType;
  private final Method requireGlobalLock;
  private final Method bind;
  private final Method unbind;
  private final Method bindLock;
  private final Method unbindLock;

  private Seata(Class<?> context) throws NoSuchMethodException {
    branchType = context.getMethod("getBranchType");
    requireGlobalLock = context.getMethod("requireGlobalLock");
    bind = context.getMethod("bind", String.class);
    unbind = context.getMethod("unbind");
    bindLock = context.getMethod("bindGlobalLockFlag");
    unbindLock = context.getMethod("unbindGlobalLockFlag");
  }

  /** Null if the application has no Seata. */
  static @Nullable Seata find() {
    Class<?> context =
        Libraries.find(
            "org.apache.seata.core.context.RootContext", "io.seata.core.context.RootContext");
    try {
      return context == null ? null : new Seata(context);
    } catch (NoSuchMethodException e) {
      throw unsupported(e);
    }
  }

  /** For a connection that {@linkplain #proxies is Seata's}. */
  Role role() {
    return switch (String.valueOf(call(branchType))) {
      case "AT" -> Role.KEEPS_UNDO_LOG;
      case "XA" -> Role.PREPARES;
      default -> Boolean.TRUE.equals(call(requireGlobalLock)) ? Role.CHECKS_LOCKS : Role.NONE;
    };
  }

  /**
   * Call inside a global transaction. {@code unwrap} passes over Seata's proxy, but under any
   * wrapper it shows by refusing to prepare a call. Nothing is run, and any failure counts as yes.
   */
  static boolean proxies(Connection connection) {
    if (connection.getClass().getName().contains(".seata.rm.")) {
      return true;
    }
    try {
      connection.prepareCall("SELECT 1").close();
      return false;
    } catch (SQLException | RuntimeException refused) {
      return true;
    }
  }

  /** Runs work in the local transaction, with the global one suspended. */
  <T> T unseen(Work<T> work) throws SQLException {
    boolean locks = Boolean.TRUE.equals(call(requireGlobalLock));
    Object xid = call(unbind);
    call(unbindLock);
    try {
      return work.run();
    } finally {
      if (xid != null) {
        call(bind, xid);
      }
      if (locks) {
        call(bindLock);
      }
    }
  }

  /** Prepares a statement that Seata neither reads nor undoes. */
  PreparedStatement prepareUnseen(Work<PreparedStatement> prepare) throws SQLException {
    PreparedStatement statement = unseen(prepare);
    return JdbcCall.proxy(
        PreparedStatement.class,
        (proxy, method, arguments) -> {
          JdbcCall call = new JdbcCall(method, arguments);
          return method.getName().startsWith("execute")
              ? unseen(() -> Optional.ofNullable(call.on(statement))).orElse(null)
              : call.on(statement);
        });
  }

  private static @Nullable Object call(Method method, Object... arguments) {
    try {
      return method.invoke(null, arguments);
    } catch (ReflectiveOperationException e) {
      throw unsupported(e);
    }
  }

  private static LinkageError unsupported(Exception cause) {
    return new LinkageError(
        "mybatis-idempotent does not support this version of Seata. Use Seata 2.5.", cause);
  }
}
