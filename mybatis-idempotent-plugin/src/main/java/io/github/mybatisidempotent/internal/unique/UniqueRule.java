package io.github.mybatisidempotent.internal.unique;

import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.UniqueInsert;
import io.github.mybatisidempotent.internal.mapper.MethodCheck;
import io.github.mybatisidempotent.internal.sql.InsertSql;
import io.github.mybatisidempotent.internal.sql.Names;
import io.github.mybatisidempotent.internal.sql.Syntax;
import io.github.mybatisidempotent.internal.write.Request;
import io.github.mybatisidempotent.internal.write.Writer;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.ibatis.mapping.BoundSql;
import org.jspecify.annotations.Nullable;

/** What {@code @UniqueInsert} asks of one method. Thread-safe. */
public final class UniqueRule {
  final OnDuplicate onDuplicate;
  final List<String> columns;

  /** One rendering's SQL, and what it came to for the table last seen. */
  private static final class Reading {
    final InsertSql sql;
    volatile @Nullable UniqueKey key;

    Reading(InsertSql sql) {
      this.sql = sql;
    }
  }

  public UniqueRule(UniqueInsert annotation, MethodCheck check) {
    onDuplicate = annotation.onDuplicate();
    columns = Stream.of(annotation.columns()).map(String::strip).toList();
    if (columns.isEmpty()) {
      check.mistake("The columns are empty. Name those of a unique index.");
    }
    for (String column : columns) {
      if (column.contains(",")) {
        check.mistake("The column [" + column + "] is a list. Write columns = {\"a\", \"b\"}.");
      } else {
        check.verify(() -> Names.check(column));
      }
    }
    if (onDuplicate == OnDuplicate.REPLAY) {
      check.mistake("OnDuplicate.REPLAY is for @DedupInsert. Use THROW, SKIP or UPDATE.");
    }
  }

  public Writer writer(Request request) throws SQLException {
    return new UniqueWriter(request, this);
  }

  UniqueKey key(InsertWriter call, BoundSql bound) throws SQLException {
    Syntax syntax = call.dialect.syntax();
    String text = bound.getSql();
    Reading reading =
        call.connection.shared.sqlCache.get(
            this, syntax, text, () -> new Reading(InsertSql.read(text, syntax)));
    InsertSql sql = reading.sql;
    call.check(sql, bound);

    return call.withTable(
        sql.table(),
        table -> {
          UniqueKey key = reading.key;
          if (key == null || !key.isFor(table)) {
            key = new UniqueKey(this, sql, table, call);
            reading.key = key;
          }
          return key;
        });
  }
}
