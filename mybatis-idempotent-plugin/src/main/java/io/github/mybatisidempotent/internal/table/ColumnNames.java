package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.sql.TableWrite.Value;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** Compares the names of columns, and of the properties that stand for them. */
final class ColumnNames {
  private static final Pattern WORD_START = Pattern.compile("_(.)");

  private ColumnNames() {}

  /** In lower case, with no qualifier and no quotes. */
  static String bare(String column) {
    return column
        .substring(column.lastIndexOf('.') + 1)
        .replace("`", "")
        .replace("\"", "")
        .toLowerCase(Locale.ROOT);
  }

  /** As order_no and orderNo do. */
  static boolean correspond(String column, String property) {
    return bare(column).replace("_", "").equalsIgnoreCase(property.replace("_", ""));
  }

  /** The usual name of the column's property. */
  static String propertyOf(String column) {
    return WORD_START
        .matcher(bare(column))
        .replaceAll(start -> start.group(1).toUpperCase(Locale.ROOT));
  }

  /** Those that go with a column, which is given by its bare name. */
  static List<Value> valuesOf(String column, List<Value> values) {
    return values.stream().filter(value -> bare(value.column()).equals(column)).toList();
  }
}
