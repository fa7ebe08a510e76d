package io.github.mybatisidempotent.faults;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.fixtures.TestDatabase;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A row that the checker has read. */
record Row(List<@Nullable Object> values) {
  static List<Row> all(TestDatabase database, String sql) {
    return database.rows(sql).stream().map(Row::new).toList();
  }

  long number(int column) {
    return ((Number) requireNonNull(values.get(column))).longValue();
  }

  String text(int column) {
    return values.get(column) instanceof byte[] bytes
        ? new String(bytes, StandardCharsets.UTF_8)
        : String.valueOf(values.get(column));
  }
}
