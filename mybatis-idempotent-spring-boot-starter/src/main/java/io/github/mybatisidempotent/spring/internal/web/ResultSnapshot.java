package io.github.mybatisidempotent.spring.internal.web;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.spring.internal.json.Json;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.Advised;
import org.springframework.core.io.Resource;
import org.springframework.http.HttpEntity;

/** The fields of a handler's result, to tell whether an aspect has changed them in place. */
final class ResultSnapshot {
  private static final List<String> LEAVE_RESULTS_ALONE =
      List.of(
          "io.github.mybatisidempotent.spring.internal.",
          "org.springframework.aop.interceptor.",
          "org.springframework.security.",
          "org.springframework.transaction.",
          "org.springframework.validation.");

  private final @Nullable Object body;
  private final Supplier<Json> json;
  private final byte[] before;

  ResultSnapshot(@Nullable Object result, Supplier<Json> json) {
    this.body = result instanceof HttpEntity<?> entity ? entity.getBody() : result;
    this.json = json;
    this.before = read();
  }

  static boolean isNeededBehind(Object proxy) {
    return !(proxy instanceof Advised advised)
        || Stream.of(advised.getAdvisors())
            .map(Advisor::getAdvice)
            .anyMatch(
                advice ->
                    LEAVE_RESULTS_ALONE.stream()
                        .noneMatch(advice.getClass().getName()::startsWith));
  }

  boolean hasChanged() {
    return !Arrays.equals(before, read());
  }

  /** Empty for a value that neither JSON nor a fingerprint can read, such as a stream. */
  private byte[] read() {
    if (body == null || body instanceof Resource) {
      return new byte[0];
    }
    try {
      return json.get().forType(Object.class).encode(body);
    } catch (IOException | RuntimeException | StackOverflowError notAsJson) {
      try {
        return requireNonNull(
            Key.of("result", List.of(0)).withFingerprint(List.of(body)).fingerprint());
      } catch (RuntimeException unreadable) {
        return new byte[0];
      }
    }
  }
}
