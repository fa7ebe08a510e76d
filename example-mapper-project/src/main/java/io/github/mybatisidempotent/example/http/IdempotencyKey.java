package io.github.mybatisidempotent.example.http;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ResponseStatusException;

/** Reads the Idempotency-Key header. Clients send it with or without quotes. */
public final class IdempotencyKey {
  private static final Pattern KEY = Pattern.compile("(\"?)([!-~&&[^\",\\\\]]{1,255})\\1");

  private IdempotencyKey() {}

  /** Returns the key without its quotes, or answers 400. */
  public static String required(HttpHeaders headers) {
    Matcher key = KEY.matcher(String.join(",", headers.getOrEmpty("Idempotency-Key")));
    if (!key.matches()) {
      throw new ResponseStatusException(
          HttpStatus.BAD_REQUEST,
          "Send one Idempotency-Key header, such as a UUID: 1 to 255 visible ASCII characters,"
              + " with no comma, backslash or inner quote.");
    }
    return key.group(2);
  }
}
