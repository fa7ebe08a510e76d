package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.mybatis.Variables;
import io.github.mybatisidempotent.internal.sql.Fragment;
import io.github.mybatisidempotent.internal.sql.TableWrite;
import io.github.mybatisidempotent.internal.sql.TableWrite.Value;
import io.github.mybatisidempotent.internal.version.VersionRule;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Where among the arguments the values of one write come from. */
record BoundPaths(TableWrite write, Arguments arguments) {
  static final String OF_FLEX = "_flex";
  static final String OF_WRAPPER = "paramNameValuePairs.";

  private static final Pattern NAMED_NEXT =
      Pattern.compile("(.*\\.)?(new|next)([A-Z_][^.]*)?|.*(New|Next)");

  /** Whether a library has put the value there, so that no object of the caller's is behind it. */
  static boolean isCopy(String path) {
    return path.equals(VersionRule.PLUS_ORIGINAL)
        || path.startsWith(OF_FLEX)
        || path.contains(OF_WRAPPER)
        || path.startsWith("parameters.")
        || path.startsWith(Variables.OF_LOOP + "criterion");
  }

  /** As newVersion is. */
  static boolean isNamedNext(String path) {
    return NAMED_NEXT.matcher(path).matches();
  }

  /** Empty if it comes from no argument. */
  String of(Value value) {
    Fragment given = value.value();
    return Objects.toString(
        given.placeholders() > 0
            ? arguments.path(given.first())
            : given.form() == Fragment.Form.LITERAL ? arguments.pathOfText(value) : null,
        "");
  }

  /** Whether SET binds a value of that holder. */
  boolean givesToSet(String holder) {
    return write.assigned().stream()
        .anyMatch(
            value ->
                value.value().placeholders() > 0 && Arguments.holderOf(of(value)).equals(holder));
  }

  /** Those from which SET takes a property with its column's name. */
  Stream<String> holdersOfColumns() {
    return write.assigned().stream()
        .filter(
            value -> {
              String path = of(value);
              return ColumnNames.correspond(
                  value.column(), path.substring(Arguments.holderOf(path).length()));
            })
        .map(value -> Arguments.holderOf(of(value)))
        .distinct();
  }
}
