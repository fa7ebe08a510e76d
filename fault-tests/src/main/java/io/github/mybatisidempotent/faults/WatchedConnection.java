package io.github.mybatisidempotent.faults;

import com.mysql.cj.jdbc.JdbcConnection;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.TransactionState;

/** Looks at a driver's connection each time that it goes back to HikariCP, before it is reset. */
final class WatchedConnection implements InvocationHandler {
  /** The pool's calls when it takes a connection back. It always ends with this one. */
  private static final String LAST_RESET = "clearWarnings";

  private static final Set<String> RESETS =
      Set.of("rollback", "setAutoCommit", "setTransactionIsolation", LAST_RESET);

  /** The pool does not undo a level that was set by SQL, so a later look still finds it. */
  private static final int ASK_ONE_IN = 32;

  private final Connection driver;
  private final boolean autocommit;
  private final int isolation;
  private final Consumer<String> changed;
  private boolean resetting;
  private int untilAsking;

  private WatchedConnection(
      Connection driver, boolean autocommit, int isolation, Consumer<String> changed) {
    this.driver = driver;
    this.autocommit = autocommit;
    this.isolation = isolation;
    this.changed = changed;
  }

  /** The result has the driver's interface, so that the plugin treats it as the driver's own. */
  static Connection of(
      Connection driver, boolean autocommit, int isolation, Consumer<String> changed) {
    Class<?> type = driver instanceof JdbcConnection ? JdbcConnection.class : BaseConnection.class;
    return (Connection)
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            new WatchedConnection(driver, autocommit, isolation, changed));
  }

  @Override
  public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments)
      throws Throwable {
    String name = method.getName();
    if (RESETS.contains(name) && isGoingBack()) {
      if (!resetting) {
        inspect();
      }
      resetting = !name.equals(LAST_RESET);
    } else if (name.equals("setTransactionIsolation")) {
      untilAsking = 0;
    } else if (name.equals("equals") && arguments != null) {
      return proxy == arguments[0];
    }
    try {
      return method.invoke(driver, arguments);
    } catch (InvocationTargetException e) {
      throw e.getCause();
    }
  }

  private static boolean isGoingBack() {
    return StackWalker.getInstance()
        .walk(
            frames ->
                frames
                    .limit(6)
                    .anyMatch(
                        frame ->
                            frame.getClassName().equals("com.zaxxer.hikari.pool.ProxyConnection")
                                && frame.getMethodName().equals("close")));
  }

  private void inspect() {
    try {
      boolean auto = driver.getAutoCommit();
      boolean open = inTransaction();
      if (auto == autocommit && !open && untilAsking-- > 0) {
        return;
      }
      untilAsking = ASK_ONE_IN;
      // This one asks the server, and so fails on a connection that was cut.
      int level = driver.getTransactionIsolation();
      if (auto != autocommit || open || level != isolation) {
        changed.accept("autocommit=" + auto + " open=" + open + " isolation=" + level);
      }
    } catch (SQLException broken) {
      // Nobody can use it again.
    }
  }

  /** What the server said in its latest reply. */
  private boolean inTransaction() {
    return driver instanceof JdbcConnection mysql
        ? mysql.getSession().getServerSession().inTransactionOnServer()
        : ((BaseConnection) driver).getTransactionState() != TransactionState.IDLE;
  }
}
