package io.github.mybatisidempotent.spring.internal.web;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.ResultCodec;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What one attempt of a handler does to the response. None of it reaches the real one. */
final class Recording extends OutputStream {
  private static final String CONTENT_TYPE = "Content-Type";
  private static final Pattern CHARSET = Pattern.compile("(?i);\\s*charset=\"?([^\\s\";]+)");
  private static final Set<String> FRAMING = Set.of("content-length", "transfer-encoding");
  private static final Set<String> COOKIES = Set.of("set-cookie", "set-cookie2");

  private final String handler;
  private final Servlets.Response real;
  private final List<Answer.Header> headers = new ArrayList<>();
  private final ByteArrayOutputStream body = new ByteArrayOutputStream();
  private int status;
  private String charset = "";
  private @Nullable String error;
  private @Nullable Writer writer;
  private boolean ended;
  private boolean tooLarge;

  /** The servlet API's own objects, for the first caller alone. */
  final List<Object> cookies = new ArrayList<>();

  Recording(String handler, Servlets.Response real) {
    this.handler = handler;
    this.real = real;
    this.status = real.getStatus();
  }

  int status() {
    return status;
  }

  void status(int value) {
    if (!ended) {
      status = value;
    }
  }

  void header(@Nullable String name, @Nullable String value, boolean replaces) {
    if (name == null || ended || FRAMING.contains(name.toLowerCase(Locale.ROOT))) {
      return;
    }
    boolean isType = name.equalsIgnoreCase(CONTENT_TYPE);
    if (replaces || isType) {
      headers.removeIf(header -> header.name().equalsIgnoreCase(name));
    }
    if (value != null) {
      headers.add(new Answer.Header(name, value, replaces || isType));
      Matcher named = CHARSET.matcher(value);
      if (isType && named.find()) {
        charset(named.group(1));
      }
    }
  }

  /** With those that were set before the handler ran. */
  List<String> headers(String name) {
    List<String> values = new ArrayList<>(real.getHeaders(name));
    for (Answer.Header header : headers) {
      if (header.name().equalsIgnoreCase(name)) {
        if (header.replaces()) {
          values.clear();
        }
        values.add(header.value());
      }
    }
    return values;
  }

  Set<String> headerNames() {
    Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    names.addAll(real.getHeaderNames());
    headers.forEach(header -> names.add(header.name()));
    return names;
  }

  @Nullable String contentType() {
    List<String> types = headers(CONTENT_TYPE);
    return types.isEmpty() ? real.getContentType() : types.get(0);
  }

  String charset() {
    return charset.isEmpty() ? real.getCharacterEncoding() : charset;
  }

  /** As in a container, it is fixed once text has been written. */
  void charset(String name) {
    if (writer == null) {
      charset = name;
    }
  }

  Writer writer() throws IOException {
    if (writer == null) {
      charset = charset();
      writer = new OutputStreamWriter(this, charset);
    }
    return writer;
  }

  @Override
  public void write(int value) {
    write(new byte[] {(byte) value}, 0, 1);
  }

  @Override
  public void write(byte[] from, int offset, int length) {
    if (!ended) {
      tooLarge |= length > ResultCodec.MAX_BYTES - body.size();
      checkSize();
      body.write(from, offset, length);
    }
  }

  /** For {@code sendError} and {@code sendRedirect}, after which nothing changes the response. */
  void end(int lastStatus, @Nullable String errorMessage) throws IOException {
    if (!ended) {
      clearBody();
      status = lastStatus;
      error = errorMessage;
      ended = true;
    }
  }

  boolean isEnded() {
    return ended;
  }

  void clearBody() throws IOException {
    if (writer != null) {
      writer.flush();
    }
    body.reset();
  }

  void clear() throws IOException {
    clearBody();
    headers.clear();
    cookies.clear();
    status = 200;
    charset = "";
    writer = null;
  }

  Answer answer() throws IOException {
    if (writer != null) {
      writer.flush();
    }
    checkSize(); // The handler may have caught the first refusal.
    return new Answer(
        status,
        headers.stream().filter(header -> !isCookie(header)).toList(),
        charset,
        error,
        body.toByteArray());
  }

  List<Answer.Header> cookieHeaders() {
    return headers.stream().filter(Recording::isCookie).toList();
  }

  private static boolean isCookie(Answer.Header header) {
    return COOKIES.contains(header.name().toLowerCase(Locale.ROOT));
  }

  private void checkSize() {
    if (tooLarge) {
      throw new InvalidGuardException(
          handler
              + ": Its answer takes more than "
              + ResultCodec.MAX_BYTES
              + " bytes, which is the most that is stored. The work is undone. Answer with a link to the content.");
    }
  }
}
