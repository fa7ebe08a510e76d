package io.github.mybatisidempotent.spring.internal.transaction;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.jdk.Access;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.util.ClassUtils;

/**
 * Tells of Spring's savepoints before Spring 6.2, which has callbacks for them. Every manager sets
 * them through the transaction's holder, so the holder is given a proxy of its connection.
 */
final class SavepointWatch implements InvocationHandler {
  static final boolean NEEDED =
      !ClassUtils.hasMethod(TransactionSynchronization.class, "savepoint", Object.class);

  private final Connection target;
  private final Consumer<Object> afterSet;
  private final Consumer<Object> beforeRollback;

  /** Those that Spring did not set, such as the plugin's own. */
  private final Set<Object> foreign = Collections.newSetFromMap(new WeakHashMap<>());

  private SavepointWatch(
      Connection target, Consumer<Object> afterSet, Consumer<Object> beforeRollback) {
    this.target = target;
    this.afterSet = afterSet;
    this.beforeRollback = beforeRollback;
  }

  /** The watch lasts as long as the holder, since the proxy may have been handed out. */
  static void start(
      ConnectionHolder holder,
      DataSource source,
      Consumer<Object> afterSet,
      Consumer<Object> beforeRollback) {
    HeldConnection.intercept(
        holder, source, new SavepointWatch(holder.getConnection(), afterSet, beforeRollback));
  }

  @Override
  public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments)
      throws Throwable {
    Object first = arguments == null ? null : arguments[0];
    switch (method.getName()) {
      case "setSavepoint" -> {
        Object savepoint = requireNonNull(Access.invoke(method, target, arguments));
        if (first instanceof String name
            && name.startsWith(ConnectionHolder.SAVEPOINT_NAME_PREFIX)) {
          afterSet.accept(savepoint);
        } else {
          foreign.add(savepoint);
        }
        return savepoint;
      }
      case "rollback" -> {
        if (first != null && !foreign.contains(first)) {
          beforeRollback.accept(first);
        }
      }
      default -> {}
    }
    return Access.invoke(method, target, arguments);
  }
}
