package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.internal.dialect.BulkDialect;
import java.sql.SQLException;
import java.time.Duration;
import java.time.temporal.Temporal;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Neighbouring rows that can share a statement: one SQL, one class for each placeholder. */
final class RowGroup {
  final List<RecordedStatement> rows = new ArrayList<>();

  /** Once MySQL has prepared a placeholder for a number, it makes numbers of later strings. */
  private final List<@Nullable Class<?>> types = new ArrayList<>();

  private long bytes;

  boolean fits(RecordedStatement row) {
    if (rows.isEmpty()) {
      return true;
    }
    RecordedStatement first = rows.get(0);
    return first.live == null
        && row.live == null
        && row.sql.equals(first.sql)
        && row.wantsKeys() == first.wantsKeys()
        && BulkDialect.fitsOneStatement(rows.size() + 1, types.size(), bytes + row.bytes)
        && hasTheTypes(row);
  }

  void add(RecordedStatement row) {
    rows.add(row);
    bytes += row.bytes;
    for (int p = 0, size = row.size(); p < size; p++) {
      Object value = row.value(p).bound();
      if (p == types.size()) {
        types.add(null);
      }
      if (value != null) {
        types.set(p, value.getClass());
      }
    }
  }

  boolean hasTimesOrFloats() {
    return types.stream()
        .anyMatch(
            type ->
                type != null
                    && Stream.of(
                            Double.class, Float.class, Date.class, Temporal.class, Duration.class)
                        .anyMatch(kind -> kind.isAssignableFrom(type)));
  }

  /** Drops the rows, and closes any statement that one has opened. */
  void clear() throws SQLException {
    List<RecordedStatement> dropped = List.copyOf(rows);
    rows.clear();
    types.clear();
    bytes = 0;
    for (RecordedStatement row : dropped) {
      row.close();
    }
  }

  private boolean hasTheTypes(RecordedStatement row) {
    if (row.size() != types.size()) {
      return false;
    }
    for (int p = 0; p < types.size(); p++) {
      Object value = row.value(p).bound();
      Class<?> type = types.get(p);
      if (value != null && type != null && type != value.getClass()) {
        return false;
      }
    }
    return true;
  }
}
