package io.github.mybatisidempotent.spring.internal.web;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.internal.jdk.Bytes;
import io.github.mybatisidempotent.spring.internal.json.Json;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.URLDecoder;
import java.nio.charset.Charset;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.http.MediaType;
import org.springframework.util.StringUtils;
import org.springframework.web.server.ResponseStatusException;

/**
 * A request's body, digested as it is read. What is still unread when the digest is needed is read
 * ahead and kept for the handler.
 */
final class RequestContent extends InputStream {
  /** JSON up to this size is compared by its values, and any other body by its bytes. */
  private static final int MAX_JSON_BYTES = 1 << 20;

  private static final int MAX_READ_AHEAD_BYTES = 16 << 20;

  private final Servlets.Request request;
  private final MessageDigest digest = sha256();
  private final ByteArrayOutputStream start = new ByteArrayOutputStream();
  private @Nullable InputStream source;
  private @Nullable ByteArrayInputStream ahead;
  private @Nullable BufferedReader reader;
  private boolean finished;

  /** The container does not parse a form that was read as a stream, so this stands in. */
  private @Nullable Map<String, String[]> parameters;

  RequestContent(Servlets.Request request) {
    this.request = request;
  }

  static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
  }

  @Override
  public int read(byte[] to, int offset, int length) throws IOException {
    if (length == 0) {
      return 0;
    }
    if (ahead != null) {
      return ahead.read(to, offset, length);
    }
    if (source == null) {
      source = request.getInputStream();
    }
    int count = source.read(to, offset, length);
    finished = count < 0;
    if (count > 0) {
      digest.update(to, offset, count);
      start.write(to, offset, Math.min(count, MAX_JSON_BYTES + 1 - start.size()));
    }
    return count;
  }

  boolean isFinished() {
    return ahead == null ? finished : ahead.available() == 0;
  }

  BufferedReader reader() {
    if (reader == null) {
      reader = new BufferedReader(new InputStreamReader(this, charset()));
    }
    return reader;
  }

  /** Lets another attempt of the handler read what the first one did. */
  void rewind() {
    if (ahead != null) {
      ahead.reset();
      reader = null;
    }
  }

  Map<String, String[]> parameters() {
    return parameters == null ? request.getParameterMap() : parameters;
  }

  String @Nullable [] values(String name) {
    return parameters == null ? request.getParameterValues(name) : parameters.get(name);
  }

  @Nullable String value(String name) {
    if (parameters == null) {
      return request.getParameter(name);
    }
    String[] values = parameters.get(name);
    return values == null || values.length == 0 ? null : values[0];
  }

  /** Stands for the body and the parameters. Call it once. */
  List<Object> fingerprint(Supplier<Json> json) throws IOException {
    byte[] rest = Bytes.readAtMost(this, MAX_READ_AHEAD_BYTES + 1);
    if (rest.length > MAX_READ_AHEAD_BYTES) {
      throw new ResponseStatusException(413, "The body is too large.", null);
    }
    ahead = new ByteArrayInputStream(rest);
    String type = Objects.toString(request.getContentType(), "").toLowerCase(Locale.ROOT);
    boolean form = type.startsWith(MediaType.APPLICATION_FORM_URLENCODED_VALUE);
    // A form that has been read shows in the parameters.
    if (!form && start.size() == 0 && request.getContentLengthLong() > 0) {
      throw new InvalidGuardException(
          "A filter or an interceptor has used up the body of a request to an @Idempotent handler, so another payload would"
              + " pass for a resend. Name the handler's fingerprint, or keep the body readable.");
    }
    if (form && request.getMethod().equals("POST") && rest.length > 0) {
      parameters = withForm(new String(rest, charset()));
    }
    byte[] values = type.contains("json") ? digestOfJson(json) : null;
    return List.of(parameters(), values == null ? digest.digest() : values);
  }

  private byte @Nullable [] digestOfJson(Supplier<Json> json) {
    if (start.size() > MAX_JSON_BYTES) {
      return null;
    }
    try {
      Object values = json.get().values(start.toByteArray());
      return Key.of("json", List.of(0))
          .withFingerprint(Collections.singletonList(values))
          .fingerprint();
    } catch (IOException | RuntimeException | StackOverflowError e) {
      return null; // No Jackson, or JSON that is doubtful or very deep. The bytes are compared.
    }
  }

  private Map<String, String[]> withForm(String form) {
    Map<String, List<String>> fields = new LinkedHashMap<>();
    for (String pair : StringUtils.tokenizeToStringArray(form, "&", false, true)) {
      String[] parts = pair.split("=", 2);
      try {
        fields
            .computeIfAbsent(URLDecoder.decode(parts[0], charset()), name -> new ArrayList<>())
            .add(parts.length == 1 ? "" : URLDecoder.decode(parts[1], charset()));
      } catch (IllegalArgumentException e) {
        throw new ResponseStatusException(400, "The form is malformed.", e);
      }
    }
    Map<String, String[]> all = new LinkedHashMap<>(request.getParameterMap());
    // A filter that keeps a copy of the body has let the container parse it too.
    fields.forEach(
        (name, values) ->
            all.merge(
                name,
                values.toArray(String[]::new),
                (known, posted) ->
                    Collections.indexOfSubList(List.of(known), values) >= 0
                        ? known
                        : StringUtils.concatenateStringArrays(known, posted)));
    return Collections.unmodifiableMap(all);
  }

  private Charset charset() {
    String name = request.getCharacterEncoding();
    return name == null ? ISO_8859_1 : Charset.forName(name);
  }
}
