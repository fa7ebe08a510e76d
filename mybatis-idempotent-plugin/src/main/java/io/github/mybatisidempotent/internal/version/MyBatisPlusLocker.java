package io.github.mybatisidempotent.internal.version;

import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.reflection.MetaObject;
import org.jspecify.annotations.Nullable;

/**
 * MyBatis-Plus's optimistic locker raises the version of a parameter named {@code et} before the
 * SQL runs. If it is registered outside us, it has done so by the time that we read the version.
 */
final class MyBatisPlusLocker {
  private static final String ORIGINAL = "MP_OPTLOCK_VERSION_ORIGINAL";

  private MyBatisPlusLocker() {}

  /** Returns the version as the caller passed it. */
  static Version seeThrough(
      Version seen, MappedStatement statement, @Nullable Object parameter, String column) {
    if (!(parameter instanceof Map<?, ?> arguments)
        || arguments.getOrDefault("et", null) != seen.holder()) {
      return seen;
    }
    Object original = arguments.getOrDefault(ORIGINAL, null);
    Object wrapper = arguments.getOrDefault("ew", null);
    if (original == null && wrapper != null && statement.getId().endsWith(".update")) {
      original = lastCondition(statement.getConfiguration().newMetaObject(wrapper), column);
    }
    return original instanceof Number number && number.longValue() + 1 == seen.expected()
        ? seen.expecting(number.longValue())
        : seen;
  }

  /**
   * For {@code update(entity, wrapper)} the locker leaves no note, only a condition in the wrapper.
   */
  private static @Nullable Object lastCondition(MetaObject wrapper, String column) {
    if (!wrapper.hasGetter("sqlSegment") || !wrapper.hasGetter("paramNameValuePairs")) {
      return null;
    }
    Matcher condition =
        Pattern.compile(
                "(?i)\\b"
                    + Pattern.quote(column.replaceAll("[`\"]", ""))
                    + "[`\"]? = #\\{ew\\.(paramNameValuePairs\\.\\w+)}")
            .matcher(String.valueOf(wrapper.getValue("sqlSegment")));
    return condition
        .results()
        .reduce((first, second) -> second)
        .map(match -> wrapper.getValue(match.group(1)))
        .orElse(null);
  }
}
