package io.github.mybatisidempotent.spring.internal.web;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.jdk.Access;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Collection;
import java.util.Enumeration;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.core.Ordered;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.servlet.HandlerAdapter;

/** Calls and implements methods whose signatures have either of the two servlet packages. */
final class Servlets {
  static final Method HANDLE =
      ClassUtils.getMethod(HandlerAdapter.class, "handle", (Class<?>[]) null);
  static final Class<?> REQUEST = HANDLE.getParameterTypes()[0];
  static final Class<?> RESPONSE = HANDLE.getParameterTypes()[1];

  /** The methods of {@code HttpServletRequest} that we call. */
  interface Request {
    String getMethod();

    String getRequestURI();

    String getContextPath();

    @Nullable String getContentType();

    long getContentLengthLong();

    @Nullable String getCharacterEncoding();

    Enumeration<String> getHeaders(String name);

    Map<String, String[]> getParameterMap();

    String @Nullable [] getParameterValues(String name);

    @Nullable String getParameter(String name);

    InputStream getInputStream() throws IOException;

    @Nullable Object getAttribute(String name);

    void setAttribute(String name, @Nullable Object value);

    boolean isAsyncStarted();
  }

  /** The methods of {@code HttpServletResponse} that we call. */
  interface Response {
    int getStatus();

    void setStatus(int status);

    void sendError(int status, @Nullable String message) throws IOException;

    Collection<String> getHeaderNames();

    Collection<String> getHeaders(String name);

    void setHeader(String name, String value);

    void addHeader(String name, String value);

    @Nullable String getContentType();

    void setContentType(String type);

    String getCharacterEncoding();

    void setCharacterEncoding(String charset);

    void setContentLength(int length);

    OutputStream getOutputStream() throws IOException;

    PrintWriter getWriter() throws IOException;

    boolean isCommitted();

    void resetBuffer();
  }

  /** One of Spring MVC's interfaces, with its methods told apart by name. */
  interface Strategy extends Ordered {
    @Nullable Object call(String method, Object[] arguments) throws Throwable;
  }

  private Servlets() {}

  static Request request(Object request) {
    return view(Request.class, REQUEST, request);
  }

  static Response response(Object response) {
    return view(Response.class, RESPONSE, response);
  }

  /** Calls the constructor that takes a request and a response. */
  static <T> T create(Class<T> type, Object request, Object response) {
    return BeanUtils.instantiateClass(
        requireNonNull(ClassUtils.getConstructorIfAvailable(type, REQUEST, RESPONSE)),
        request,
        response);
  }

  static <T> T implement(Class<T> type, Strategy strategy) {
    return proxy(
        type,
        (proxy, method, arguments) ->
            method.getDeclaringClass() == type
                ? strategy.call(method.getName(), arguments)
                : Access.invoke(method, strategy, arguments),
        Ordered.class);
  }

  /** The proxy equals only itself. */
  @SuppressWarnings("ReferenceEquality")
  static <T> T proxy(Class<T> type, InvocationHandler handler, Class<?>... more) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            Stream.concat(Stream.of(type), Stream.of(more)).toArray(Class<?>[]::new),
            (proxy, method, arguments) ->
                ReflectionUtils.isEqualsMethod(method)
                    ? Boolean.valueOf(proxy == arguments[0])
                    : handler.invoke(proxy, method, arguments)));
  }

  private static <T> T view(Class<T> view, Class<?> real, Object target) {
    return proxy(
        view,
        (proxy, method, arguments) ->
            Access.invoke(
                real.getMethod(method.getName(), method.getParameterTypes()), target, arguments));
  }
}
