package io.github.mybatisidempotent.spring.internal.once;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.spring.internal.advice.BeanTypes;
import java.lang.reflect.Method;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;

/**
 * Refuses a handler whose answer could not be replayed. It goes by names, so it needs no Spring
 * MVC.
 */
final class HandlerCheck {
  private static final String WEB = "org.springframework.web.";
  private static final String RESPONSE_BODY = WEB + "bind.annotation.ResponseBody";
  private static final String RESPONSE_STATUS = WEB + "bind.annotation.ResponseStatus";

  private static final List<String> VIEWS =
      List.of(WEB + "servlet.ModelAndView", WEB + "servlet.View", "org.springframework.ui.Model");

  private static final List<String> WHOLE_ANSWERS =
      List.of(
          "org.springframework.http.HttpEntity",
          "org.springframework.http.HttpHeaders",
          "org.springframework.http.ProblemDetail",
          WEB + "ErrorResponse");

  private static final List<String> RESPONSES =
      List.of(
          "javax.servlet.ServletResponse",
          "jakarta.servlet.ServletResponse",
          "java.io.OutputStream",
          "java.io.Writer");

  /**
   * Spring MVC acts on these after the handler, in a step that a stored answer takes the place of.
   */
  private static final List<String> VIEW_STATE =
      List.of(WEB + "servlet.mvc.support.RedirectAttributes", WEB + "bind.support.SessionStatus");

  /** Each needs the returned object, which a resend does not have. */
  private static final List<String> ON_THE_RESULT =
      List.of(
          "org.springframework.security.access.prepost.PostAuthorize",
          "org.springframework.security.access.prepost.PostFilter",
          "org.springframework.cache.annotation.Cacheable",
          "org.springframework.cache.annotation.CachePut",
          "javax.validation.Constraint",
          "jakarta.validation.Constraint",
          "javax.validation.Valid",
          "jakarta.validation.Valid");

  private static final String ASYNC = "org.springframework.scheduling.annotation.Async";

  private HandlerCheck() {}

  static void check(String name, Method method, Class<?> type) {
    String fault = faultOf(method, type);
    if (fault != null) {
      throw new InvalidGuardException(
          name + ": " + fault + " Or move @Idempotent to a service method.");
    }
  }

  /** Whether a null result means that the handler has answered by itself. */
  static boolean takesResponse(Method method) {
    return takes(method, RESPONSES);
  }

  private static @Nullable String faultOf(Method method, Class<?> type) {
    MergedAnnotations onMethod = BeanTypes.annotations(method);
    MergedAnnotations onType = BeanTypes.annotations(type);
    Predicate<String> has =
        annotation -> onMethod.isPresent(annotation) || onType.isPresent(annotation);
    if (!ClassUtils.isPresent(
        WEB + "servlet.DispatcherServlet", HandlerCheck.class.getClassLoader())) {
      return "It is an HTTP handler, and only those of Spring MVC can be replayed. Use Spring MVC.";
    }
    if (has.test(ASYNC)) {
      return "With @Async, the client would be answered before the work is done. Remove @Async.";
    }
    for (String annotation : ON_THE_RESULT) {
      if (has.test(annotation)) {
        return "@"
            + ClassUtils.getShortName(annotation)
            + " acts on the returned object, and a resend gets only the stored answer. Do that inside the handler.";
      }
    }
    Class<?> result = method.getReturnType();
    boolean answers =
        has.test(RESPONSE_BODY)
            || isAny(result, WHOLE_ANSWERS)
            || result == Object.class
            || (!ServiceExchange.hasResult(method)
                && (takesResponse(method) || has.test(RESPONSE_STATUS)));
    if (!answers || isAny(result, VIEWS) || takes(method, VIEW_STATE)) {
      return "It works with a view, which is rendered after the commit and cannot be stored."
          + " Return a body or a ResponseEntity, with a Location for a redirect, and take no RedirectAttributes or SessionStatus.";
    }
    return null;
  }

  private static boolean takes(Method method, List<String> types) {
    return Stream.of(method.getParameterTypes()).anyMatch(parameter -> isAny(parameter, types));
  }

  private static boolean isAny(Class<?> type, List<String> names) {
    ClassLoader loader = HandlerCheck.class.getClassLoader();
    return names.stream()
        .anyMatch(
            name ->
                ClassUtils.isPresent(name, loader)
                    && ClassUtils.resolveClassName(name, loader).isAssignableFrom(type));
  }
}
