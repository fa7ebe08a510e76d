package io.github.mybatisidempotent.spring.internal.web;

import org.jspecify.annotations.Nullable;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.context.request.ServletWebRequest;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.method.support.HandlerMethodReturnValueHandlerComposite;
import org.springframework.web.method.support.ModelAndViewContainer;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter;
import org.springframework.web.servlet.mvc.method.annotation.ServletInvocableHandlerMethod;

/** Has Spring MVC write a value as if the handler had just returned it. */
final class Rendering extends ServletInvocableHandlerMethod {
  private final @Nullable Object value;

  Rendering(HandlerMethod handler, RequestMappingHandlerAdapter adapter, @Nullable Object value) {
    super(handler);
    this.value = value;
    setHandlerMethodReturnValueHandlers(
        new HandlerMethodReturnValueHandlerComposite()
            .addHandlers(adapter.getReturnValueHandlers()));
  }

  /** Returns false if the value asks for a view. */
  boolean writeTo(ServletWebRequest request, boolean takesResponse) throws Exception {
    ModelAndViewContainer container = new ModelAndViewContainer();
    container.setRequestHandled(takesResponse);
    invokeAndHandle(request, container);
    return container.isRequestHandled();
  }

  @Override
  public @Nullable Object invokeForRequest(
      NativeWebRequest request, @Nullable ModelAndViewContainer container, Object... provided) {
    return value;
  }
}
