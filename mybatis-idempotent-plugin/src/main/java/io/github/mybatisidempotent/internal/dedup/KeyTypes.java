package io.github.mybatisidempotent.internal.dedup;

import io.github.mybatisidempotent.InvalidGuardException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The types that each scope's keys have had in one configuration. The number 42 and the text "42"
 * are different keys, so two methods that differ in this would apply one request twice.
 * Thread-safe.
 */
public final class KeyTypes {
  private static final int MAX_PLACES = 16_384;
  private static final String NUMBER = "a number";
  private static final String UUID_VALUE = "a UUID";
  private static final String ENUM = "an enum";
  private static final Pattern NUMBER_TEXT = Pattern.compile("-?\\d+(\\.\\d+)?");
  private static final Pattern UUID_TEXT =
      Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

  /** One part of a scope's keys of one length, given as a value of this kind or as its text. */
  private record Use(String scope, int parts, int part, String kind, boolean asText) {}

  /** The first caller of each use. */
  private final Map<Use, String> callers = new ConcurrentHashMap<>();

  /** Takes the type that a method declares for a part. */
  void declare(String scope, int parts, int part, Class<?> type, String caller) {
    boolean text = CharSequence.class.isAssignableFrom(type);
    for (String kind :
        text ? List.of(NUMBER, UUID_VALUE, ENUM) : Stream.ofNullable(kind(type)).toList()) {
      note(new Use(scope, parts, part, kind, text), caller);
    }
  }

  /**
   * Takes a key whose types only the call shows. Text counts only if it reads like another type.
   */
  public void check(Key key, String caller) {
    for (int i = 0; i < key.parts().size(); i++) {
      Object part = key.parts().get(i);
      String kind = part instanceof CharSequence text ? kindOf(text) : kind(part.getClass());
      if (kind != null) {
        note(
            new Use(key.scope(), key.parts().size(), i, kind, part instanceof CharSequence),
            caller);
      }
    }
  }

  private void note(Use use, String caller) {
    String other = callers.get(new Use(use.scope, use.parts, use.part, use.kind, !use.asText));
    if (other != null && !other.equals(caller)) {
      throw new InvalidGuardException(
          "Part "
              + (use.part + 1)
              + " of the key in scope '"
              + use.scope
              + "' is text in "
              + (use.asText ? caller : other)
              + " and "
              + use.kind
              + " in "
              + (use.asText ? other : caller)
              + ", so one request would have two keys. Use one type, or two scopes.");
    }
    if (!callers.containsKey(use) && callers.size() < MAX_PLACES) {
      callers.putIfAbsent(use, caller);
    }
  }

  private static @Nullable String kind(Class<?> type) {
    return Number.class.isAssignableFrom(type)
        ? NUMBER
        : type == UUID.class ? UUID_VALUE : Enum.class.isAssignableFrom(type) ? ENUM : null;
  }

  private static @Nullable String kindOf(CharSequence text) {
    return NUMBER_TEXT.matcher(text).matches()
        ? NUMBER
        : UUID_TEXT.matcher(text).matches() ? UUID_VALUE : null;
  }
}
