package io.github.mybatisidempotent.spring.internal.web;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.spring.Idempotent;
import io.github.mybatisidempotent.spring.internal.json.Json;
import io.github.mybatisidempotent.spring.internal.json.JsonCodecs;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.DispatcherServlet;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter;

/** The {@code HandlerAdapter} of {@code @Idempotent} handlers. It wraps the application's own. */
final class RecordingAdapter implements Servlets.Strategy {
  private final Supplier<Json> json = SingletonSupplier.of(JsonCodecs::find);

  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }

  @Override
  public @Nullable Object call(String method, Object[] arguments) throws Throwable {
    return switch (method) {
      case "supports" ->
          arguments[0] instanceof HandlerMethod handler
              && handler.hasMethodAnnotation(Idempotent.class);
      case "handle" -> handle(arguments[0], arguments[1], (HandlerMethod) arguments[2]);
      case "getLastModified" -> -1L;
      default -> throw new UnsupportedOperationException(method);
    };
  }

  private @Nullable Object handle(Object request, Object response, HandlerMethod handler)
      throws Throwable {
    // The dispatcher's context may be a child of ours.
    Object context =
        Servlets.request(request).getAttribute(DispatcherServlet.WEB_APPLICATION_CONTEXT_ATTRIBUTE);
    RequestMappingHandlerAdapter adapter =
        ((BeanFactory) requireNonNull(context))
            .getBeanProvider(RequestMappingHandlerAdapter.class)
            .orderedStream()
            .filter(each -> each.supports(handler))
            .findFirst()
            .orElseThrow(
                () ->
                    new InvalidGuardException(
                        handler
                            + " has @Idempotent, which needs a RequestMappingHandlerAdapter bean. Define one."));
    return new HandlerCall(handler, adapter, request, response, json).handle();
  }
}
