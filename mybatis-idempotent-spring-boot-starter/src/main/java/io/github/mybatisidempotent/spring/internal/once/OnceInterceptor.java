package io.github.mybatisidempotent.spring.internal.once;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.internal.plugin.KeyRace;
import io.github.mybatisidempotent.internal.plugin.Once;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;

/**
 * The inner half of {@code @Idempotent}, which runs inside security checks and the transaction. The
 * outer half only makes a call again that has lost the race for its key.
 */
final class OnceInterceptor implements MethodInterceptor {
  private static final String CALL = Call.class.getName();

  /** What all attempts of one call share. */
  private static final class Call {
    final OnceMethods.OnceMethod method;
    final KeyRace race;
    final boolean ownsTransaction;

    /** Read once: an attempt that fails may leave a generated id in the arguments. */
    @Nullable Key key;

    Call(OnceMethods.OnceMethod method) {
      this.method = method;
      race = new KeyRace(method.rules().waitSeconds());
      ownsTransaction = method.store().isOutsideTransaction();
    }
  }

  static @Nullable Object outside(MethodInvocation invocation, OnceMethods methods)
      throws Throwable {
    if (leadsToAnotherProxy(invocation)) {
      return invocation.proceed();
    }
    ProxyMethodInvocation proxied = (ProxyMethodInvocation) invocation;
    Call call = new Call(methods.of(invocation));
    proxied.setUserAttribute(CALL, call);
    return call.race.run(() -> proxied.invocableClone().proceed());
  }

  @Override
  @SuppressWarnings("NullAway") // It does not see that a Body may return null.
  public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
    if (leadsToAnotherProxy(invocation)) {
      return invocation.proceed();
    }
    Call call = (Call) requireNonNull(((ProxyMethodInvocation) invocation).getUserAttribute(CALL));
    OnceRules rules = call.method.rules();
    Exchange exchange = call.method.exchange();
    KeyStore store = call.method.store();
    if (call.key == null) {
      call.key = rules.keyOf(exchange, invocation.getArguments());
    }
    Key key = call.key;
    Once<Object> once =
        new Once<>(
            store.commands(),
            new Once.Call<>(rules.name(), key, exchange.codec(), call.race),
            call.ownsTransaction
                ? new OwnTransaction(store.transactor(), store.transaction() != null)
                : store.transactor());
    return exchange.answer(
        once.run(() -> exchange.run(invocation)), () -> store.commands().dropResult(key));
  }

  /**
   * A second auto-proxy creator, as Shiro's setup has, applies all advice twice. The inner acts.
   */
  private static boolean leadsToAnotherProxy(MethodInvocation invocation) {
    return invocation.getThis() instanceof Advised inner
        && Stream.of(inner.getAdvisors())
            .anyMatch(each -> each.getAdvice() instanceof OnceInterceptor);
  }
}
