package io.github.mybatisidempotent.internal.version;

import io.github.mybatisidempotent.internal.jdbc.BoundStatement;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import io.github.mybatisidempotent.internal.sql.Fragment;
import io.github.mybatisidempotent.internal.sql.VersionedSql;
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
 * @param named the other columns of that key, which WHERE takes from the object. It may be empty.
 * @param addable those of its columns to which another plugin may give a value, such as the tenant
 * @param otherwise another key that WHERE names, for an object that has no value for this one
 */
public record ObjectKey(
    List<String> columns,
    List<String> properties,
    List<String> named,
    List<String> addable,
    @Nullable ObjectKey otherwise) {
  /** No row is found by it, so the object keeps its version. */
  public static final ObjectKey UNKNOWN =
      new ObjectKey(List.of(), List.of(), List.of(), List.of(), null);

  /** One object's key. It has a null for a part that was never read. */
  record Values(ObjectKey key, List<@Nullable Object> values, Configuration configuration) {
    /** Takes a row that has the key's columns after its version. */
    boolean areOf(ResultSet row) throws SQLException {
      for (int i = 0; i < values.size(); i++) {
        Object own = values.get(i);
        Object stored = row.getObject(i + 2);
        if (own == null
            || stored == null
            || !(comparable(stored).equals(comparable(own)) || isReadAs(own, row, i + 2))) {
          return false;
        }
      }
      return true;
    }

    /** Whether SQL has another value for a column, as when a plugin adds another tenant. */
    boolean differFrom(VersionedSql sql, BoundStatement bound) {
      for (int i = 0; i < values.size(); i++) {
        Object own = values.get(i);
        Fragment pin = sql.pinOf(key.columns.get(i));
        if (own != null && pin != null) {
          Object sent = GuardedSql.valueOf(pin, bound);
          if (sent == null || !comparable(sent).equals(comparable(own))) {
            return true;
          }
        }
      }
      return false;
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

  /** Null if no row can be told by it. */
  @Nullable Values read(Object object, Configuration configuration) {
    MetaObject meta = configuration.newMetaObject(object);
    List<@Nullable Object> values = new ArrayList<>();
    for (String property : properties) {
      values.add(meta.hasGetter(property) ? meta.getValue(property) : null);
    }
    if (named.isEmpty() && (values.isEmpty() || values.contains(null))) {
      ObjectKey rest = withoutNulls(values);
      return rest == null ? null : rest.read(object, configuration);
    }
    return new Values(this, values, configuration);
  }

  /** What is left to go by, for an object that lacks some of the values. */
  private @Nullable ObjectKey withoutNulls(List<@Nullable Object> values) {
    List<String> restColumns = new ArrayList<>();
    List<String> restProperties = new ArrayList<>();
    for (int i = 0; i < values.size(); i++) {
      if (values.get(i) != null) {
        restColumns.add(columns.get(i));
        restProperties.add(properties.get(i));
      } else if (!addable.contains(columns.get(i))) {
        return otherwise;
      }
    }
    return restColumns.isEmpty()
        ? otherwise
        : new ObjectKey(restColumns, restProperties, named, addable, null);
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
