package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.sql.Syntax;
import java.math.BigDecimal;
import java.sql.Timestamp;
import java.sql.Types;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The values that mean the same in a VALUES list or a CASE as they do alone. Both give all rows one
 * type, so a value may share one only with its like, and only for a column of that kind.
 */
enum ValueKind {
  INTEGER,
  DECIMAL,
  TEXT,
  UUID_VALUE,
  BOOLEAN,
  DOUBLE,
  TIME,
  BYTES;

  private static final int MAX_LENGTH = 4000;

  /** Any two decimals within these have a common type within MySQL's 65 digits. */
  private static final int MAX_WHOLE_DIGITS = 35;

  private static final int MAX_SCALE = 20;

  boolean isExactNumber() {
    return this == INTEGER || this == DECIMAL;
  }

  /** For the others, a server may compare a literal and a column of a list in different ways. */
  boolean isComparable() {
    return isExactNumber() || this == TEXT || this == UUID_VALUE || this == BYTES;
  }

  /**
   * The kind that a run's rows have at a placeholder, or null if it is none or not the column's.
   */
  static @Nullable ValueKind of(List<Row> rows, int placeholder, Column column, Syntax syntax) {
    ValueKind own = ofColumn(column, syntax);
    JdbcCall model = null;
    Object modelValue = null;
    ValueKind kind = own;
    for (Row row : rows) {
      JdbcCall setter = row.value(placeholder);
      Object value = setter.bound();
      if (value == null) {
        if (isFloatingNull(setter) && own != DOUBLE) {
          return null;
        }
        continue;
      }
      kind = ofValue(value);
      if (model == null) {
        model = setter;
        modelValue = value;
      }
      if (kind == null || setter.arguments.length != 2 || !setter.method.equals(model.method)) {
        return null;
      }
    }
    // MySQL's times pass through a DATETIME, which has no offset and rounds to a date differently.
    if (syntax != Syntax.POSTGRESQL
        && (modelValue instanceof OffsetDateTime
            || (column.type().equals("date")
                && (modelValue instanceof Timestamp || modelValue instanceof LocalDateTime)))) {
      return null;
    }
    boolean fits =
        kind == own
            || (kind == INTEGER && own == DECIMAL)
            || (kind == BOOLEAN && column.type().equals("tinyint"));
    return fits && (model == null || !model.method.getName().equals("setNString")) ? kind : null;
  }

  static @Nullable ValueKind ofColumn(Column column, Syntax syntax) {
    return switch (column.type()) {
      case "tinyint", "smallint", "mediumint", "int", "bigint", "int2", "int4", "int8" -> INTEGER;
      case "decimal", "numeric" -> DECIMAL;
      case "char" -> syntax == Syntax.POSTGRESQL ? null : TEXT;
      case "varchar", "bpchar", "tinytext", "text", "mediumtext", "longtext" -> TEXT;
      case "uuid" -> syntax == Syntax.POSTGRESQL ? UUID_VALUE : null;
      case "bool" -> BOOLEAN;
      case "double", "float8" -> DOUBLE;
      case "date", "datetime", "timestamp", "timestamptz" -> TIME;
      case "bytea" -> BYTES;
      default -> null;
    };
  }

  private static @Nullable ValueKind ofValue(Object value) {
    if (value instanceof Long
        || value instanceof Integer
        || value instanceof Short
        || value instanceof Byte) {
      return INTEGER;
    }
    if (value instanceof String text) {
      return text.length() <= MAX_LENGTH ? TEXT : null;
    }
    if (value instanceof BigDecimal number) {
      long whole = (long) number.precision() - number.scale();
      return number.scale() <= MAX_SCALE && whole <= MAX_WHOLE_DIGITS ? DECIMAL : null;
    }
    if (value instanceof Timestamp
        || value instanceof java.sql.Date
        || value instanceof LocalDateTime
        || value instanceof LocalDate
        || value instanceof OffsetDateTime) {
      return TIME;
    }
    if (value instanceof byte[] bytes) {
      return bytes.length <= MAX_LENGTH ? BYTES : null;
    }
    if (value instanceof Double) {
      return DOUBLE;
    }
    return value instanceof Boolean ? BOOLEAN : value instanceof UUID ? UUID_VALUE : null;
  }

  /** One NULL of a floating type would make floats of a whole column of exact numbers. */
  private static boolean isFloatingNull(JdbcCall setter) {
    Object type =
        setter.method.getName().equals("setNull")
            ? setter.arguments[1]
            : setter.arguments[setter.arguments.length - 1];
    return type instanceof Integer code
        && (code == Types.FLOAT || code == Types.REAL || code == Types.DOUBLE);
  }
}
