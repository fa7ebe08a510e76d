package io.github.mybatisidempotent.spring.internal.once;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.internal.dedup.KeyEncoding;
import io.github.mybatisidempotent.internal.mybatis.StatementIds;
import io.github.mybatisidempotent.internal.plugin.KeyRace;
import io.github.mybatisidempotent.spring.Idempotent;
import io.github.mybatisidempotent.spring.RequiresToken;
import io.github.mybatisidempotent.spring.internal.advice.AsyncResults;
import io.github.mybatisidempotent.spring.internal.advice.BeanTypes;
import io.github.mybatisidempotent.spring.internal.expression.ArgumentExpression;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.util.ClassUtils;

/**
 * What {@code @Idempotent} says on one method. Reading it makes no bean.
 *
 * @param name the method's qualified name, which it is counted under
 */
record OnceRules(
    String name,
    Method method,
    String scope,
    List<ArgumentExpression> key,
    List<ArgumentExpression> fingerprint,
    @Nullable ArgumentExpression owner,
    @Nullable ArgumentExpression shardBy,
    long ttlMicros,
    int waitSeconds) {
  private static final String MAPPING = "org.springframework.web.bind.annotation.RequestMapping";
  private static final String EXCHANGE = "org.springframework.web.service.annotation.HttpExchange";

  /** Spring Security's name for everyone who has not signed in. */
  private static final String ANONYMOUS = "anonymousUser";

  static boolean isAnnotated(Method method) {
    return BeanTypes.annotations(method).isPresent(Idempotent.class);
  }

  /** Throws {@link InvalidGuardException} for any mistake that shows without other beans. */
  static OnceRules read(Method method, BeanFactory beans) {
    MergedAnnotation<Idempotent> found = BeanTypes.annotations(method).get(Idempotent.class);
    Idempotent annotation = found.synthesize();
    // An override may name its parameters differently.
    Method declared = (Method) requireNonNull(found.getSource());
    String name = ClassUtils.getQualifiedMethodName(declared);
    AsyncResults.refuse(name, method);
    long ttlMicros;
    try {
      check(method, annotation);
      ttlMicros = Key.ttlMicros(Duration.ofNanos(annotation.ttlUnit().toNanos(annotation.ttl())));
    } catch (InvalidGuardException e) {
      throw new InvalidGuardException(name + ": " + e.getMessage());
    }
    BiFunction<String, String, ArgumentExpression> parse =
        (role, text) ->
            new ArgumentExpression(
                name + ": " + role, text, declared, beans, (subject, type) -> {});
    BiFunction<String, String, ArgumentExpression> parsePart =
        (role, text) ->
            new ArgumentExpression(name + ": " + role, text, declared, beans, OnceRules::checkPart);
    return new OnceRules(
        name,
        method,
        annotation.scope(),
        Stream.of(annotation.key()).map(text -> parsePart.apply("the key", text)).toList(),
        Stream.of(annotation.fingerprint())
            .map(text -> parse.apply("the fingerprint", text))
            .toList(),
        annotation.owner().isEmpty() ? null : parsePart.apply("the owner", annotation.owner()),
        annotation.shardBy().isEmpty() ? null : parsePart.apply("shardBy", annotation.shardBy()),
        ttlMicros,
        annotation.waitSeconds());
  }

  boolean isHandler() {
    return isHandler(method);
  }

  /** Read before the method runs, since it may change its arguments. */
  Key keyOf(Exchange exchange, @Nullable Object[] arguments) {
    List<@Nullable Object> parts = new ArrayList<>();
    if (owner != null) {
      Object value = owner.value(arguments);
      if (value == null || "".equals(value) || ANONYMOUS.equals(value)) {
        throw new InvalidGuardException(
            name
                + ": The owner is null, empty or anonymous, so its keys would be everyone's. Pass one.");
      }
      parts.add(value);
    }
    parts.addAll(exchange.key(arguments));
    List<@Nullable Object> payload = exchange.payload(arguments);
    Object shard = shardBy == null ? null : shardBy.value(arguments);
    try {
      Key whole = Key.of(scope, parts).withTtl(ttlMicros).withFingerprint(payload);
      return shardBy == null ? whole : whole.withShard(shard);
    } catch (InvalidGuardException e) {
      throw StatementIds.refusal(name, e);
    }
  }

  private static void check(Method method, Idempotent annotation) {
    Key.encodeScope(annotation.scope());
    KeyRace.checkWait(annotation.waitSeconds());
    if (annotation.key().length == 0 && !isHandler(method)) {
      throw new InvalidGuardException("@Idempotent has no key. Give one, as in \"#requestId\".");
    }
    if (annotation.publicKeys() && !annotation.owner().isEmpty()) {
      throw new InvalidGuardException(
          "@Idempotent has an owner and publicKeys. Remove one of the two.");
    }
    if (isHandler(method) && annotation.owner().isEmpty() && !annotation.publicKeys()) {
      throw new InvalidGuardException(
          "It is an HTTP handler with no owner, so one user could be given another's answer."
              + " Name one, as in owner = \"#user.name\", or set publicKeys = true if any caller may see any answer.");
    }
    if (BeanTypes.annotations(method).isPresent(RequiresToken.class)) {
      throw new InvalidGuardException(
          "@RequiresToken would turn a resend away before @Idempotent could answer it."
              + " Remove one of the two. A token can serve as the key.");
    }
  }

  private static void checkPart(String subject, Class<?> type) {
    if (!KeyEncoding.mayBePart(type)) {
      throw new InvalidGuardException(
          subject
              + " is a "
              + type.getTypeName()
              + ", which has no stable form. Name its properties one by one.");
    }
  }

  private static boolean isHandler(Method method) {
    return BeanTypes.annotations(method).isPresent(MAPPING)
        || BeanTypes.annotations(method).isPresent(EXCHANGE);
  }
}
