package io.github.mybatisidempotent.internal.dialect;

import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The release of a database server. An unknown one is older than any other. */
public record ServerVersion(int major, int minor, int patch) {
  public static final ServerVersion UNKNOWN = new ServerVersion(0, 0, 0);

  /** MariaDB puts 5.5.5 before its own version, for the sake of old MySQL clients. */
  private static final Pattern NUMBERS =
      Pattern.compile("(?:5\\.5\\.5-(?=\\d))?(\\d{1,6})(?:\\.(\\d{1,6}))?(?:\\.(\\d{1,6}))?");

  /** Reads the text that JDBC gives as the product's version. */
  public static ServerVersion parse(@Nullable String text) {
    Matcher numbers = NUMBERS.matcher(text == null ? "" : text.strip());
    return numbers.lookingAt()
        ? new ServerVersion(part(numbers, 1), part(numbers, 2), part(numbers, 3))
        : UNKNOWN;
  }

  public boolean isAtLeast(int major, int minor, int patch) {
    return Arrays.compare(
            new int[] {this.major, this.minor, this.patch}, new int[] {major, minor, patch})
        >= 0;
  }

  @Override
  public String toString() {
    return major + "." + minor + "." + patch;
  }

  private static int part(Matcher numbers, int group) {
    return numbers.group(group) == null ? 0 : Integer.parseInt(numbers.group(group));
  }
}
