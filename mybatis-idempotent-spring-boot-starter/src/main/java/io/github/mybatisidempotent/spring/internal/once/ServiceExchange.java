package io.github.mybatisidempotent.spring.internal.once;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.ResultCodec;
import io.github.mybatisidempotent.internal.plugin.Once;
import io.github.mybatisidempotent.spring.ResultCodecs;
import io.github.mybatisidempotent.spring.internal.advice.AsyncResults;
import io.github.mybatisidempotent.spring.internal.expression.ArgumentExpression;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.List;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.core.GenericTypeResolver;

/** A service method: its arguments give the key, and its result is the answer. */
record ServiceExchange(
    String name,
    List<ArgumentExpression> keyParts,
    List<ArgumentExpression> fingerprint,
    @Nullable ResultCodec<Object> codec)
    implements Exchange {
  static boolean hasResult(Method method) {
    return method.getReturnType() != void.class && method.getReturnType() != Void.class;
  }

  @SuppressWarnings("unchecked") // It was asked for the method's own return type.
  static ServiceExchange of(OnceRules rules, Class<?> type, Supplier<ResultCodecs> codecs) {
    ResultCodec<?> codec = null;
    if (hasResult(rules.method())) {
      Type result = GenericTypeResolver.resolveType(rules.method().getGenericReturnType(), type);
      try {
        codec = requireNonNull(codecs.get().forType(result), "ResultCodecs gave no codec.");
      } catch (RuntimeException e) {
        throw new InvalidGuardException(
            rules.name() + ": Its result cannot be stored. " + e.getMessage(), e);
      }
    }
    return new ServiceExchange(
        rules.name(), rules.key(), rules.fingerprint(), (ResultCodec<Object>) codec);
  }

  @Override
  public List<@Nullable Object> key(@Nullable Object[] arguments) {
    return values(keyParts, arguments);
  }

  @Override
  public List<@Nullable Object> payload(@Nullable Object[] arguments) {
    return values(fingerprint, arguments);
  }

  @Override
  public @Nullable Object run(MethodInvocation call) throws Throwable {
    Object result = call.proceed();
    if (result != null && call.getMethod().getReturnType() == Object.class) {
      AsyncResults.refuse(name, result.getClass());
    }
    return result;
  }

  @Override
  public @Nullable Object answer(Once.Outcome<Object> outcome, Runnable dropResult) {
    return outcome.value();
  }

  static List<@Nullable Object> values(
      List<ArgumentExpression> expressions, @Nullable Object[] arguments) {
    return expressions.stream().<@Nullable Object>map(each -> each.value(arguments)).toList();
  }
}
