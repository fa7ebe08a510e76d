package io.github.mybatisidempotent.internal.version;

import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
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
 * @param named the part of a key that WHERE takes from the object, if another plugin may add the
 *     rest, as it may a tenant. The row is then the object's unless the write may match several.
 */
public record ObjectKey(List<String> columns, List<String> properties, List<String> named) {
  /** No row is found by it, so the object keeps its version. */
  public static final ObjectKey UNKNOWN = new ObjectKey(List.of(), List.of(), List.of());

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
        return handler != null && own.equals(handler.getResult(row, column));
      } catch (ResultMapException mappedByAnotherHandler) {
        return false;
      }
    }
  }

  boolean presumed() {
    return !named.isEmpty();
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
}
