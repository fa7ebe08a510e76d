package io.github.mybatisidempotent.spring.internal.web;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.jdk.Access;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.io.Writer;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * The response that a handler is given. It leads to a {@link Recording} while the handler runs, and
 * otherwise to the real one. So do its stream and writer, which callers keep across attempts.
 */
final class SwitchedResponse implements InvocationHandler {
  private static final DateTimeFormatter DATE =
      DateTimeFormatter.ofPattern("EEE, dd MMM yyyy HH:mm:ss 'GMT'", Locale.US)
          .withZone(ZoneOffset.UTC);

  private final Object original;
  private final OutputStream stream = ServletApis.IN_USE.output(new Bytes());
  private final PrintWriter writer = new Unclosed(new Text());
  private @Nullable Recording recording;

  final Servlets.Response real;
  final Object proxy;

  SwitchedResponse(Object response) {
    original = response;
    real = Servlets.response(response);
    proxy = Servlets.proxy(Servlets.RESPONSE, this);
  }

  void switchTo(@Nullable Recording next) {
    recording = next;
  }

  /** Gives the real response the cookies that are left out of the stored answer. */
  void sendCookies(Recording from) throws Throwable {
    from.cookieHeaders().forEach(header -> real.addHeader(header.name(), header.value()));
    for (Object cookie : from.cookies) {
      Access.invoke(
          ClassUtils.getMethod(Servlets.RESPONSE, "addCookie", (Class<?>[]) null),
          original,
          cookie);
    }
  }

  @Override
  public @Nullable Object invoke(Object self, Method method, Object[] arguments) throws Throwable {
    String name = method.getName();
    if (name.equals("getOutputStream") || name.equals("getWriter")) {
      return name.equals("getWriter") ? writer : stream;
    }
    Recording to = recording;
    if (to == null) {
      return Access.invoke(method, original, arguments);
    }
    return switch (name) {
      case "getStatus" -> to.status();
      case "getHeader" -> to.headers((String) arguments[0]).stream().findFirst().orElse(null);
      case "getHeaders" -> to.headers((String) arguments[0]);
      case "containsHeader" -> !to.headers((String) arguments[0]).isEmpty();
      case "getHeaderNames" -> to.headerNames();
      case "getContentType" -> to.contentType();
      case "getCharacterEncoding" -> to.charset();
      case "isCommitted" -> to.isEnded();
      default -> {
        if (method.getReturnType() != void.class) {
          yield Access.invoke(method, original, arguments);
        }
        change(to, name, arguments);
        yield null;
      }
    };
  }

  private static void change(Recording to, String method, Object[] arguments) throws IOException {
    boolean replaces = method.startsWith("set");
    switch (method) {
      case "setStatus" -> to.status((Integer) arguments[0]);
      case "setHeader", "addHeader", "setIntHeader", "addIntHeader" ->
          to.header((String) arguments[0], Objects.toString(arguments[1], null), replaces);
      case "setDateHeader", "addDateHeader" ->
          to.header(
              (String) arguments[0],
              DATE.format(Instant.ofEpochMilli((Long) arguments[1])),
              replaces);
      case "setContentType" -> to.header("Content-Type", (String) arguments[0], true);
      case "setCharacterEncoding" -> to.charset(Objects.toString(arguments[0], ""));
      case "setLocale" ->
          to.header(
              "Content-Language",
              arguments[0] instanceof Locale locale ? locale.toLanguageTag() : null,
              true);
      case "addCookie" -> to.cookies.add(arguments[0]);
      case "sendError" ->
          to.end(
              (Integer) arguments[0],
              arguments.length > 1 ? Objects.toString(arguments[1], "") : "");
      case "sendRedirect" -> {
        to.header("Location", (String) arguments[0], true);
        to.end(arguments.length > 1 && arguments[1] instanceof Integer status ? status : 302, null);
      }
      case "reset" -> to.clear();
      case "resetBuffer" -> to.clearBody();
      case "flushBuffer", "setBufferSize", "setContentLength", "setContentLengthLong" -> {}
      default ->
          throw new InvalidGuardException(
              "An @Idempotent handler called the response's "
                  + method
                  + ", which cannot be replayed. Send a header in its place.");
    }
  }

  private final class Bytes extends OutputStream {
    @Override
    public void write(int value) throws IOException {
      target().write(value);
    }

    @Override
    public void write(byte[] from, int offset, int length) throws IOException {
      target().write(from, offset, length);
    }

    @Override
    public void flush() throws IOException {
      target().flush();
    }

    private OutputStream target() throws IOException {
      return recording == null ? real.getOutputStream() : recording;
    }
  }

  /** An attempt that closes its writer must leave it usable for the next. */
  private static final class Unclosed extends PrintWriter {
    Unclosed(Writer target) {
      super(target);
    }

    @Override
    public void close() {
      flush();
    }
  }

  private final class Text extends Writer {
    @Override
    public void write(char[] from, int offset, int length) throws IOException {
      target().write(from, offset, length);
    }

    @Override
    public void flush() throws IOException {
      target().flush();
    }

    @Override
    public void close() throws IOException {
      flush();
    }

    private Writer target() throws IOException {
      return recording == null ? real.getWriter() : recording.writer();
    }
  }
}
