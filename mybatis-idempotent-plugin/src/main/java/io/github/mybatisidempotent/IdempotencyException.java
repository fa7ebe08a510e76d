package io.github.mybatisidempotent;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The parent of this library's exceptions. Messages hold no bound values; accessors do. */
public abstract class IdempotencyException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Creates an exception with a message and an optional cause. */
  protected IdempotencyException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }

  /** Numbers and text, which every JSON mapper can write with no further module. */
  static List<Object> plain(List<Object> values) {
    return values.stream()
        .map(
            value ->
                value == null || value instanceof Number || value instanceof byte[]
                    ? value
                    : value.toString())
        .toList();
  }
}
