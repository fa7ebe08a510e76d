package io.github.mybatisidempotent.inserts;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.executor.parameter.ParameterHandler;
import org.apache.ibatis.executor.statement.StatementHandler;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Invocation;

/** Encrypts a member's email and phone in place, at one of the points where such plugins do. */
final class Encrypting implements Interceptor {
  enum Point {
    UPDATE(Executor.class, "update"),
    UPDATE_AND_QUERY(Executor.class, "update|query"),
    PARAMETERIZE(StatementHandler.class, "parameterize"),
    SET_PARAMETERS(ParameterHandler.class, "setParameters");

    private final Class<?> type;
    private final String methods;

    Point(Class<?> type, String methods) {
      this.type = type;
      this.methods = methods;
    }
  }

  private final Point point;
  private final boolean restores;
  private Supplier<String> prefix = () -> "#";

  Encrypting(Point point, boolean restores) {
    this.point = point;
    this.restores = restores;
  }

  /** Gives another ciphertext each time. */
  Encrypting salted() {
    AtomicInteger salt = new AtomicInteger();
    prefix = () -> salt.incrementAndGet() + "#";
    return this;
  }

  @Override
  public Object plugin(Object target) {
    return !point.type.isInstance(target)
        ? target
        : Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {point.type},
            (proxy, method, arguments) -> {
              try {
                return method.getName().matches(point.methods)
                    ? intercept(new Invocation(target, method, arguments))
                    : method.invoke(target, arguments);
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
            });
  }

  @Override
  public Object intercept(Invocation invocation) throws Throwable {
    Object parameter =
        invocation.getTarget() instanceof StatementHandler handler
            ? handler.getParameterHandler().getParameterObject()
            : invocation.getTarget() instanceof ParameterHandler handler
                ? handler.getParameterObject()
                : invocation.getArgs()[1];
    if (!(parameter instanceof Member member)) {
      return invocation.proceed();
    }
    String email = member.email;
    String phone = member.phone;
    member.email = prefix.get() + email;
    member.phone = "#" + phone;
    try {
      return invocation.proceed();
    } finally {
      if (restores) {
        member.email = email;
        member.phone = phone;
      }
    }
  }
}
