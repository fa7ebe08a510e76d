package io.github.mybatisidempotent.spring.internal.advice;

import io.github.mybatisidempotent.InvalidGuardException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;

/**
 * Recognises results that stand for work still to be done, which no lock, token or key would cover.
 */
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

  /** By name, so that it needs no Kotlin. */
  static boolean isSuspending(Method method) {
    Class<?>[] parameters = method.getParameterTypes();
    return parameters.length > 0
        && parameters[parameters.length - 1].getName().equals("kotlin.coroutines.Continuation");
  }

  public static void refuse(String name, Method method) {
    ResolvableType result = ResolvableType.forMethodReturnType(method);
    refuse(name, result.toClass());
    if (result.toClass().getName().equals("org.springframework.http.ResponseEntity")) {
      refuse(name, result.getGeneric().toClass());
    }
  }

  public static void refuse(String name, Class<?> result) {
    if (isListed(result)
        || ReactiveAdapterRegistry.getSharedInstance().getAdapter(result) != null) {
      throw new InvalidGuardException(
          name
              + " returns a "
              + result.getName()
              + ", so its work may go on after it has returned. Move the annotation to a method that does the work before it returns.");
    }
  }

  private static boolean isListed(@Nullable Class<?> type) {
    return type != null
        && (TYPES.contains(type.getName())
            || isListed(type.getSuperclass())
            || Arrays.stream(type.getInterfaces()).anyMatch(AsyncResults::isListed));
  }
}
