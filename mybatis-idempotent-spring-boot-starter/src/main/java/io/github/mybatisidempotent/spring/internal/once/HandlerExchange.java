package io.github.mybatisidempotent.spring.internal.once;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.ResultCodec;
import io.github.mybatisidempotent.internal.plugin.Once;
import io.github.mybatisidempotent.spring.internal.advice.AsyncResults;
import io.github.mybatisidempotent.spring.internal.web.Answer;
import io.github.mybatisidempotent.spring.internal.web.HandlerCall;
import java.util.Collections;
import java.util.List;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpEntity;

/** A Spring MVC handler: the request gives the key, and the rendered response is the answer. */
record HandlerExchange(OnceRules rules, boolean takesResponse) implements Exchange {
  static HandlerExchange of(OnceRules rules) {
    return new HandlerExchange(rules, HandlerCheck.takesResponse(rules.method()));
  }

  @Override
  public @Nullable Object around(MethodInvocation advice) throws Throwable {
    return call().around(rules.name(), advice);
  }

  @Override
  public List<@Nullable Object> key(@Nullable Object[] arguments) {
    return rules.key().isEmpty()
        ? Collections.singletonList(call().key(rules.name()))
        : ServiceExchange.values(rules.key(), arguments);
  }

  @Override
  public List<@Nullable Object> payload(@Nullable Object[] arguments) {
    return rules.fingerprint().isEmpty()
        ? call().fingerprint()
        : ServiceExchange.values(rules.fingerprint(), arguments);
  }

  @Override
  public ResultCodec<Object> codec() {
    return Answer.CODEC;
  }

  @Override
  @SuppressWarnings("NullAway") // It does not see that a Body may return null.
  public Object run(MethodInvocation invocation) throws Throwable {
    return call().record(rules.name(), () -> finished(invocation.proceed()), takesResponse);
  }

  @Override
  public @Nullable Object answer(Once.Outcome<Object> outcome, Runnable dropResult) {
    if (!(outcome.value() instanceof Answer answer)) {
      throw new InvalidGuardException(
          rules.name()
              + ": A service method has used this key, so there is no answer to replay. Give the handler a scope of its own.");
    }
    return call().answerWith(answer, outcome.replayed(), dropResult);
  }

  /** A declared type such as {@code ResponseEntity<?>} does not show this at start-up. */
  private @Nullable Object finished(@Nullable Object result) {
    Object body = result instanceof HttpEntity<?> entity ? entity.getBody() : result;
    if (body != null) {
      AsyncResults.refuse(rules.name(), body.getClass());
    }
    return result;
  }

  private HandlerCall call() {
    return HandlerCall.current(rules.name());
  }
}
