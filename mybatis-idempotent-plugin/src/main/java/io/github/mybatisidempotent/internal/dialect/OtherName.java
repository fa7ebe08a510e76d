package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.sql.Names;
import io.github.mybatisidempotent.internal.sql.Syntax;
import io.github.mybatisidempotent.internal.sql.TableName;

/**
 * Another name under which a table's rows can be written: a view or a synonym, the table behind
 * one, a partition or a parent.
 *
 * @param sure false if it rests on a view whose definition is hidden from this user
 */
public record OtherName(TableName name, boolean sure) {
  static OtherName of(String schema, String table, boolean sure, Syntax syntax) {
    return new OtherName(
        TableName.of(Names.quote(schema, syntax) + "." + Names.quote(table, syntax), syntax), sure);
  }
}
