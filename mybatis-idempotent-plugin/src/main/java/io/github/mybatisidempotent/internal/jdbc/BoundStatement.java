package io.github.mybatisidempotent.internal.jdbc;

import io.github.mybatisidempotent.internal.sql.Splice;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** SQL with the values of its placeholders, which our own statements can bind again. */
public interface BoundStatement {
  String sql();

  /** Placeholders count from 0. */
  @Nullable Object value(int placeholder);

  /**
   * Gives each placeholder of the target the value of the one that {@code sources} names for it.
   */
  void bind(PreparedStatement target, int[] sources) throws SQLException;

  /** Runs a query that was made from this SQL, straight on the connection. */
  default <T> List<T> query(Splice query, Jdbc.Preparer preparer, Jdbc.RowReader<T> reader)
      throws SQLException {
    try (PreparedStatement statement = preparer.prepare(query.sql())) {
      bind(statement, query.sources());
      return Jdbc.read(statement, reader);
    }
  }
}
