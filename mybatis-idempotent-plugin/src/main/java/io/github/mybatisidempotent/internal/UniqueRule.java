package io.github.mybatisidempotent.internal;

import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.UniqueInsert;
import io.github.mybatisidempotent.internal.sql.InsertSql;
import io.github.mybatisidempotent.internal.sql.Names;
import io.github.mybatisidempotent.internal.sql.Syntax;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.ibatis.mapping.BoundSql;
import org.jspecify.annotations.Nullable;

/** What {@code @UniqueInsert} asks of one method. Thread-safe. */
final class UniqueRule extends InsertScheme {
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

  UniqueRule(UniqueInsert annotation, Planner planner) {
    onDuplicate = annotation.onDuplicate();
    columns = Stream.of(annotation.columns()).map(String::strip).toList();
    if (columns.isEmpty()) {
      planner.mistake("The columns are empty. Name those of a unique index.");
    }
    for (String column : columns) {
      if (column.contains(",")) {
        planner.mistake("The column [" + column + "] is a list. Write columns = {\"a\", \"b\"}.");
      } else {
        // MySQL's rules take both kinds of quotes.
        planner.check(() -> Names.parts(column, Syntax.MYSQL));
      }
    }
    if (onDuplicate == OnDuplicate.REPLAY) {
      planner.mistake("OnDuplicate.REPLAY is for @DedupInsert. Use THROW, SKIP or UPDATE.");
    }
  }

  @Override
  int run(InsertCall call) throws SQLException {
    return new UniqueWrite(this, call).run();
  }

  UniqueKey key(InsertCall call, BoundSql bound) throws SQLException {
    Syntax syntax = call.dialect.syntax();
    String text = bound.getSql();
    Reading reading =
        call.link.guards.sqlCache.get(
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
