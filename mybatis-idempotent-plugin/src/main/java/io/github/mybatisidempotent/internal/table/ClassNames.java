package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.sql.TableName;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Compares the names of classes with those of tables. */
final class ClassNames {
  private static final Pattern ROLE =
      Pattern.compile(
          "^(Update|Edit|Save|Patch)(?=[A-Z])|(Update|Edit|Save|Patch)?(Req|Request)?"
              + "(DO|Do|PO|Po|Entity|DTO|Dto|VO|Vo|BO|Bo|Form|Param|Cmd|Command)?$");
  private static final Pattern TABLE_PREFIX = Pattern.compile("^(t|tb|tbl)_");

  private ClassNames() {}

  /** As OrderItemDO and UpdateOrderItemRequest are after t_order_items. */
  static boolean isNamedAfter(Class<?> type, TableName table) {
    String bare = TABLE_PREFIX.matcher(table.bare()).replaceFirst("");
    return Stream.of(type.getSimpleName(), ROLE.matcher(type.getSimpleName()).replaceAll(""))
        .flatMap(name -> Stream.of(name, name + "s"))
        .anyMatch(
            each ->
                ColumnNames.correspond(bare, each) || ColumnNames.correspond(table.bare(), each));
  }
}
