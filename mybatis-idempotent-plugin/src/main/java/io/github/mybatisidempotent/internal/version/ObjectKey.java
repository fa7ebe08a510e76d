package io.github.mybatisidempotent.internal.version;

import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.time.temporal.Temporal;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import org.apache.ibatis.executor.result.ResultMapException;
import org.apache.ibatis.reflection.MetaObject;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.type.TypeHandler;
import org.jspecify.annotations.Nullable;

/**
 * Where an object has its key, for SQL that does not show whether it writes that object's row. The
 * object gets the new version only if the rows that are locked for the write include its own.
 *
 * @param columns those of the key that the SQL leaves open, in lower case
 * @param properties one for each column
 * @param presumed whether the SQL lacks only what another plugin may add, such as the tenant. The
 *     row then counts as the object's, unless it has to be locked anyway and has another key.
 */
public record ObjectKey(List<String> columns, List<String> properties, boolean presumed) {
  /** No row is found by it, so the object keeps its version. */
  public static final ObjectKey UNKNOWN = new ObjectKey(List.of(), List.of(), false);

  /** One object's key. */
  record Values(ObjectKey key, List<Object> values, Configuration configuration) {
    /** Takes a row that has the key's columns after its version. */
    boolean areOf(ResultSet row) throws SQLException {
      for (int i = 0; i < values.size(); i++) {
        Object own = values.get(i);
        Object stored = row.getObject(i + 2);
        if (stored == null
            || !(comparable(stored).equals(comparable(own)) || isReadAs(own, row, i + 2))) {
          return false;
        }
      }
      return true;
    }

    private boolean isReadAs(Object own, ResultSet row, int column) throws SQLException {
      // A number's handler would cut off what does not fit.
      TypeHandler<?> handler =
          own instanceof Number
              ? null
              : MyBatisInternals.typeHandler(configuration, own.getClass());
      try {
        Object read = handler == null ? null : handler.getResult(row, column);
        return own.equals(read) || (key.presumed && isRoundedTo(own, read));
      } catch (ResultMapException mappedByAnotherHandler) {
        return false;
      }
    }
  }

  /** Null unless the object has all of it. */
  @Nullable Values read(Object object, Configuration configuration) {
    MetaObject meta = configuration.newMetaObject(object);
    List<Object> values = new ArrayList<>();
    for (String property : properties) {
      Object value = meta.hasGetter(property) ? meta.getValue(property) : null;
      if (value == null) {
        return null;
      }
      values.add(value);
    }
    return values.isEmpty() ? null : new Values(this, values, configuration);
  }

  /** Its columns among a table's, by their stored names. Empty unless the table has them all. */
  List<String> among(List<String> stored) {
    List<String> found =
        columns.stream()
            .flatMap(column -> stored.stream().filter(column::equalsIgnoreCase))
            .toList();
    return found.size() == columns.size() ? found : List.of();
  }

  /** A driver may choose another type of number than the object's, and pads a CHAR. */
  private static Object comparable(Object value) {
    return value instanceof byte[] bytes
        ? ByteBuffer.wrap(bytes)
        : value instanceof BigDecimal number
            ? number.stripTrailingZeros().toPlainString()
            : value.toString().stripTrailing();
  }

  /**
   * An object that was just inserted has a finer time than the column that partitions its table.
   */
  @SuppressWarnings("JavaUtilDate")
  private static boolean isRoundedTo(Object own, @Nullable Object stored) {
    if (own instanceof Date one && stored instanceof Date other) {
      return Math.abs(one.getTime() - other.getTime()) < 1000;
    }
    return own instanceof Temporal from
        && stored instanceof Temporal to
        && from.isSupported(ChronoUnit.SECONDS)
        && Duration.between(from, to).abs().toMillis() < 1000;
  }
}
