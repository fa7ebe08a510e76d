package io.github.mybatisidempotent.internal.version;

import io.github.mybatisidempotent.internal.dialect.Database;
import io.github.mybatisidempotent.internal.mybatis.RenderedStatement;
import io.github.mybatisidempotent.internal.sql.UnsafeSqlException;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.transaction.Turns;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The one row that a guarded statement of a retried attempt has picked by a unique key. */
record WrittenRow(GuardedRows rows, GuardedSql.Facts facts, Database database, Turns turns) {
  /** Equal for all statements that pick this row by the same key. */
  Object id() {
    return List.of(database, facts.identity(rows.bound));
  }

  /** The values that are bound to its key. */
  List<@Nullable Object> key() {
    return facts.key().pins().stream()
        .filter(pin -> pin.value().placeholders() > 0)
        .<@Nullable Object>map(pin -> rows.bound.value(pin.value().first()))
        .toList();
  }

  /** The next attempt may fill the same object with another row. */
  void keepValues() {
    if (rows.bound instanceof RenderedStatement rendered) {
      rendered.keepValues();
    }
  }

  /** Takes the lock that the write will take. */
  void lock(SessionConnection connection) throws SQLException {
    try {
      rows.lockOnly(connection);
    } catch (UnsafeSqlException hasItsOwnTestOfTheVersion) {
      // No SELECT is sure to find its row, so the attempt stays optimistic.
    }
  }
}
