package io.github.mybatisidempotent.spring.internal.advice;

import io.github.mybatisidempotent.InvalidGuardException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;

/** Recognises results that stand for work still to be done, which no lock or token would cover. */
public final class AsyncResults {
  /** By name, because most are optional. */
  private static final Set<String> TYPES =
      Set.of(
          "java.util.concurrent.Future",
          "java.util.concurrent.CompletionStage",
          "java.util.concurrent.Callable",
          "java.util.concurrent.Flow$Publisher",
          "org.reactivestreams.Publisher",
          "org.springframework.web.context.request.async.DeferredResult",
          "org.springframework.web.context.request.async.WebAsyncTask",
          "org.springframework.web.servlet.mvc.method.annotation.ResponseBodyEmitter",
          "org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody");

  private AsyncResults() {}

  public static void refuse(String name, Method method) {
    if (KotlinDetector.isSuspendingFunction(method)) {
      throw refusal(name, "is a suspending function");
    }
    ResolvableType result = ResolvableType.forMethodReturnType(method);
    refuse(name, result.toClass());
    if (result.toClass().getName().equals("org.springframework.http.ResponseEntity")) {
      refuse(name, result.getGeneric().toClass());
    }
  }

  public static void refuse(String name, Class<?> result) {
    if (isListed(result)
        || ReactiveAdapterRegistry.getSharedInstance().getAdapter(result) != null) {
      throw refusal(name, "returns a " + result.getName());
    }
  }

  private static boolean isListed(@Nullable Class<?> type) {
    return type != null
        && (TYPES.contains(type.getName())
            || isListed(type.getSuperclass())
            || Arrays.stream(type.getInterfaces()).anyMatch(AsyncResults::isListed));
  }

  private static InvalidGuardException refusal(String name, String seen) {
    return new InvalidGuardException(
        name
            + " "
            + seen
            + ", so its work may go on after it has returned. Move @KeyLocked and @RequiresToken to a method that does the work before it returns.");
  }
}
