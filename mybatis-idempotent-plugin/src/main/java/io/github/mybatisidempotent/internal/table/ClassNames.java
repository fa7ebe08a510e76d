package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.sql.TableName;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compares the names of classes with those of tables. */
final class ClassNames {
  private static final Pattern LAYER =
      Pattern.compile("(DO|Do|PO|Po|Entity|DTO|Dto|VO|Vo|BO|Bo|WithBLOBs)$");
  private static final Pattern ROLE =
      Pattern.compile(
          "^(Update|Edit|Save|Patch)(?=[A-Z])|(Update|Edit|Save|Patch)?(Req|Request)?(Form|Param|Cmd|Command)?$");
  private static final Pattern TABLE_PREFIX = Pattern.compile("^(t|tb|tbl)_");

  private ClassNames() {}

  /**
   * The table that the class is named after, as OrderItemDO and UpdateOrderItemRequest are after
   * t_order_items. The closest name wins, and then the first table.
   */
  static @Nullable TableName tableOf(@Nullable Class<?> type, List<TableName> tables) {
    if (type == null) {
      return null;
    }
    // A proxy or an anonymous class stands for its superclass. Another subclass may be any table's.
    if (type.isAnonymousClass() || type.getName().contains("$$")) {
      return tableOf(type.getSuperclass(), tables);
    }
    String inAnyLayer = LAYER.matcher(type.getSimpleName()).replaceFirst("");
    for (String name :
        List.of(type.getSimpleName(), inAnyLayer, ROLE.matcher(inAnyLayer).replaceAll(""))) {
      for (TableName table : tables) {
        if (names(name, table)) {
          return table;
        }
      }
    }
    return null;
  }

  /** Whether it or a superclass is named after the table. */
  static boolean mayBeOf(@Nullable Class<?> type, TableName table) {
    return type != null
        && (tableOf(type, List.of(table)) != null || mayBeOf(type.getSuperclass(), table));
  }

  /** Whether the word is the table's name, or its singular. */
  static boolean names(String word, TableName table) {
    String bare = TABLE_PREFIX.matcher(table.bare()).replaceFirst("");
    return Stream.of(word, word + "s", word + "es", word.replaceFirst("y$", "ies"))
        .anyMatch(
            each ->
                ColumnNames.correspond(bare, each) || ColumnNames.correspond(table.bare(), each));
  }
}
