package io.github.mybatisidempotent.internal.unique;

import static java.util.Objects.requireNonNull;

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
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.apache.ibatis.mapping.BoundSql;
import org.jspecify.annotations.Nullable;

/** What {@code @UniqueInsert} asks of one method. Thread-safe. */
public final class UniqueRule {
  final OnDuplicate onDuplicate;
  final List<String> columns;

  /** One rendering's SQL, and what it came to for the table last seen. */
  private record Reading(InsertSql sql, AtomicReference<@Nullable UniqueKey> key) {}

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

  public Writer writer(Request request) {
    return new InsertStep(request, arrived -> new UniqueWriter(arrived, this));
  }

  @SuppressWarnings("ReferenceEquality") // A table that was read again is a new object.
  UniqueKey key(InsertWriter call, BoundSql bound) throws SQLException {
    Syntax syntax = call.dialect.syntax();
    String text = bound.getSql();
    Reading reading =
        call.connection.shared.sqlCache.get(
            this,
            syntax,
            text,
            () -> new Reading(InsertSql.read(text, syntax), new AtomicReference<>()));
    InsertSql sql = reading.sql;
    call.check(sql, bound);

    return call.withTable(
        sql.table(),
        table ->
            requireNonNull(
                reading.key.updateAndGet(
                    key ->
                        key != null && key.table == table
                            ? key
                            : new UniqueKey(this, sql, table, call))));
  }
}
