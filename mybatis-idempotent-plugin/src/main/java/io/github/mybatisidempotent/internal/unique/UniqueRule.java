package io.github.mybatisidempotent.internal.unique;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.UniqueInsert;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.mapper.MethodCheck;
import io.github.mybatisidempotent.internal.sql.InsertSql;
import io.github.mybatisidempotent.internal.sql.LookUpSql;
import io.github.mybatisidempotent.internal.sql.Names;
import io.github.mybatisidempotent.internal.sql.Syntax;
import io.github.mybatisidempotent.internal.write.Request;
import io.github.mybatisidempotent.internal.write.Writer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.apache.ibatis.mapping.BoundSql;
import org.jspecify.annotations.Nullable;

/** What {@code @UniqueInsert} asks of one method. Thread-safe. */
public final class UniqueRule {
  final OnDuplicate onDuplicate;
  final List<String> columns;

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
    EncryptedKey encrypted = new EncryptedKey(request);
    return new InsertStep(
        request, call -> new UniqueWriter(call, onDuplicate, key(call), encrypted).insert());
  }

  @SuppressWarnings("ReferenceEquality") // A table that was read again is a new object.
  UniqueKey key(InsertCall call) throws SQLException {
    InsertSql sql = call.insert();
    AtomicReference<@Nullable UniqueKey> latest =
        call.connection.shared.sqlCache.get(
            this, call.dialect.syntax(), call.own.text, AtomicReference::new);
    List<String> filtered = filteredNames(call);
    List<String> versions = onDuplicate == OnDuplicate.UPDATE ? call.versionColumns() : List.of();
    return call.withTable(
        sql.table(),
        table -> {
          List<String> raised =
              versions.stream()
                  .map(table::column)
                  .filter(Objects::nonNull)
                  .map(TableShape.Column::name)
                  .distinct()
                  .toList();
          return requireNonNull(
              latest.updateAndGet(
                  key ->
                      key != null
                              && key.table == table
                              && key.filtered.equals(filtered)
                              && key.overwrite.raised().equals(raised)
                          ? key
                          : new UniqueKey(
                              onDuplicate, columns, filtered, raised, sql, table, call)));
        });
  }

  /** The words that other plugins add to a query on the table, such as a tenant's column. */
  private List<String> filteredNames(InsertCall call) throws SQLException {
    if (onDuplicate != OnDuplicate.UPDATE || call.connection.shared.plugins.others().isEmpty()) {
      return List.of();
    }
    String sql = "SELECT 1 FROM " + call.tableAsWritten() + " WHERE " + columns.get(0) + " = NULL";
    BoundSql query =
        new BoundSql(call.statement.getConfiguration(), sql, new ArrayList<>(), call.parameter);
    Syntax syntax = call.dialect.syntax();
    List<String> names =
        new ArrayList<>(LookUpSql.names(QueryRehearsal.of(call, query).text, syntax));
    LookUpSql.names(sql, syntax).forEach(names::remove);
    return names;
  }
}
