package io.github.mybatisidempotent.spring.internal.web;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.spring.internal.json.Json;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.multipart.MultipartFile;
import org.springframework.web.multipart.MultipartRequest;

/** A handler's default fingerprint. Its digest is stored, so its form must not change. */
final class RequestFingerprint {
  private static final Pattern SESSION = Pattern.compile("(?i);jsessionid=[^;/]*");

  private final Object original;
  private final Supplier<Json> json;
  private final @Nullable MultipartRequest multipart;

  /** Null for a multipart request, whose boundary differs from one sending to the next. */
  private final @Nullable RequestContent content;

  RequestFingerprint(Object request, NativeWebRequest web, Supplier<Json> json) {
    this.original = request;
    this.json = json;
    this.multipart = web.getNativeRequest(MultipartRequest.class);
    this.content = multipart == null ? new RequestContent(Servlets.request(request)) : null;
  }

  /** What the handler must be given in place of the original. */
  Object request() {
    return content == null ? original : ServletApis.IN_USE.request(original, content);
  }

  void rewind() {
    if (content != null) {
      content.rewind();
    }
  }

  List<@Nullable Object> values() {
    Servlets.Request request = Servlets.request(original);
    String path = request.getRequestURI().substring(request.getContextPath().length());
    try {
      return Arrays.asList(
          request.getMethod(),
          SESSION.matcher(path).replaceAll(""),
          content != null
              ? content.fingerprint(json)
              : List.of(request.getParameterMap(), files()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Map<String, List<Object>> files() throws IOException {
    Map<String, List<Object>> digests = new HashMap<>();
    for (List<MultipartFile> files : requireNonNull(multipart).getMultiFileMap().values()) {
      for (MultipartFile file : files) {
        MessageDigest digest = RequestContent.sha256();
        try (InputStream bytes = new DigestInputStream(file.getInputStream(), digest)) {
          bytes.transferTo(OutputStream.nullOutputStream());
        }
        digests
            .computeIfAbsent(file.getName(), name -> new ArrayList<>())
            .add(Arrays.asList(file.getOriginalFilename(), digest.digest()));
      }
    }
    return digests;
  }
}
