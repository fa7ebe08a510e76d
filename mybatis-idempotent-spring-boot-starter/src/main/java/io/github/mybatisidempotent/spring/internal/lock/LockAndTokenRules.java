package io.github.mybatisidempotent.spring.internal.lock;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.spring.KeyLocked;
import io.github.mybatisidempotent.spring.RequiresToken;
import io.github.mybatisidempotent.spring.internal.advice.AsyncResults;
import io.github.mybatisidempotent.spring.internal.advice.BeanTypes;
import io.github.mybatisidempotent.spring.internal.expression.ArgumentExpression;
import io.github.mybatisidempotent.spring.internal.expression.KeyText;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;

/** What {@code @KeyLocked} and {@code @RequiresToken} ask for on one method. */
record LockAndTokenRules(String name, @Nullable Lock lock, @Nullable Token token) {
  /** The scope is kept as written, and as the escaped prefix of the lock's name. */
  record Lock(String scope, String prefix, List<ArgumentExpression> parts, long waitMillis) {
    String key(@Nullable Object[] arguments) {
      return parts.stream().map(part -> part.part(arguments)).collect(Collectors.joining(":"));
    }
  }

  record Token(String scope, ArgumentExpression token, @Nullable ArgumentExpression owner) {}

  static boolean isAnnotated(Method method) {
    MergedAnnotations annotations = BeanTypes.annotations(method);
    return annotations.isPresent(KeyLocked.class) || annotations.isPresent(RequiresToken.class);
  }

  /** Throws {@link InvalidGuardException} for any mistake that shows without a call. */
  static LockAndTokenRules read(Method method, BeanFactory beans) {
    MergedAnnotation<KeyLocked> lock = BeanTypes.annotations(method).get(KeyLocked.class);
    MergedAnnotation<RequiresToken> token = BeanTypes.annotations(method).get(RequiresToken.class);
    Method declared = source(lock.isPresent() ? lock : token);
    String name = declared.getDeclaringClass().getSimpleName() + "." + method.getName();
    AsyncResults.refuse(name, method);
    return new LockAndTokenRules(
        name,
        lock.isPresent() ? lock(name, lock.synthesize(), source(lock), beans) : null,
        token.isPresent() ? token(name, token.synthesize(), source(token), beans) : null);
  }

  private static Lock lock(String name, KeyLocked lock, Method declared, BeanFactory beans) {
    if (lock.key().length == 0) {
      throw new InvalidGuardException(name + ": @KeyLocked has no key. Give one, as in \"#id\".");
    }
    if (lock.waitMillis() < 0) {
      throw new InvalidGuardException(name + ": waitMillis is negative. Use 0 not to wait.");
    }
    String scope =
        lock.scope().isEmpty() ? ClassUtils.getQualifiedMethodName(declared) : lock.scope();
    return new Lock(
        scope,
        KeyText.part(name + ": the scope", scope) + ":",
        Arrays.stream(lock.key())
            .map(part -> new ArgumentExpression(name + ": the key", part, declared, beans))
            .toList(),
        lock.waitMillis());
  }

  private static Token token(String name, RequiresToken token, Method declared, BeanFactory beans) {
    KeyText.part(name + ": the scope", token.scope());
    return new Token(
        token.scope(),
        new ArgumentExpression(name + ": the token", token.token(), declared, beans),
        token.owner().isEmpty()
            ? null
            : new ArgumentExpression(name + ": the owner", token.owner(), declared, beans));
  }

  /** The method that carries the annotation. An override may name its parameters differently. */
  private static Method source(MergedAnnotation<?> annotation) {
    return (Method) requireNonNull(annotation.getSource());
  }
}
