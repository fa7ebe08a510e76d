package io.github.mybatisidempotent.internal.version;

import java.nio.ByteBuffer;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.apache.ibatis.reflection.MetaObject;
import org.jspecify.annotations.Nullable;

/**
 * Where an object has its key, for SQL that does not show whether it writes that object's row. The
 * object gets the new version only if the rows that are locked for the write include its own.
 *
 * @param columns in lower case
 * @param properties one for each column
 */
public record ObjectKey(List<String> columns, List<String> properties) {
  /** No row is found by it, so the object keeps its version. */
  public static final ObjectKey UNKNOWN = new ObjectKey(List.of(), List.of());

  /** One object's key. */
  record Values(ObjectKey key, List<Object> values) {
    /** Takes a row that has the key's columns after its version. */
    boolean areOf(ResultSet row) throws SQLException {
      for (int i = 0; i < values.size(); i++) {
        Object stored = row.getObject(i + 2);
        if (stored == null || !comparable(stored).equals(values.get(i))) {
          return false;
        }
      }
      return true;
    }
  }

  /** Null unless the object has all of it. */
  @Nullable Values read(MetaObject object) {
    List<Object> values = new ArrayList<>();
    for (String property : properties) {
      Object value = object.hasGetter(property) ? object.getValue(property) : null;
      if (value == null) {
        return null;
      }
      values.add(comparable(value));
    }
    return values.isEmpty() ? null : new Values(this, values);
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
        : value.toString().stripTrailing();
  }
}
