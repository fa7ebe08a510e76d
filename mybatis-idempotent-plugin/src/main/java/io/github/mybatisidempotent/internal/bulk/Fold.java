package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.internal.jdbc.JdbcCall;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns rows of one SQL for one table into few statements. Thread-safe. */
interface Fold {
  Fold NEVER = rows -> null;

  /** Returns null unless these rows give the same result folded as one by one. */
  @Nullable Folded of(List<RecordedStatement> rows);

  /**
   * The statements for some rows.
   *
   * @param inserts whether it is one INSERT, which writes all of its rows or fails
   * @param mayMiss whether the result stands even if some elements match no row
   */
  record Folded(List<Part> parts, boolean inserts, boolean mayMiss) {}

  /**
   * One statement, with the setter of each of its placeholders.
   *
   * @param weight how many elements each row that it counts stands for
   */
  record Part(String sql, List<JdbcCall> values, int weight) {
    Part(String sql, List<JdbcCall> values) {
      this(sql, values, 1);
    }
  }
}
