package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.sql.Syntax;
import java.math.BigDecimal;
import java.sql.Timestamp;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The values that mean the same in a VALUES list or a CASE as they do alone. Both give all rows one
 * type, so a value may share one only with its like, and only for a column of that kind.
 */
public enum ValueKind {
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

  /**
   * The column types that the comparison with a loop has shown to be safe, in full. A modifier can
   * change the answer: MySQL copies a list's DOUBLE into a DOUBLE(10,2) unrounded and unchecked.
   */
  private static final Pattern MYSQL_TYPES =
      Pattern.compile(
          "((tiny|small|medium|big)?int(\\(\\d+\\))?|decimal\\(\\d+,\\d+\\))( unsigned)?"
              + "|(var)?char\\(\\d+\\)|(tiny|medium|long)?text|double|date|(datetime|timestamp)(\\(\\d\\))?");

  private static final Pattern POSTGRESQL_TYPES =
      Pattern.compile(
          "smallint|integer|bigint|numeric(\\(\\d+,\\d+\\))?|character varying(\\(\\d+\\))?|character\\(\\d+\\)"
              + "|text|uuid|boolean|double precision|bytea|date|timestamp(\\(\\d\\))? with(out)? time zone");

  public boolean isExactNumber() {
    return this == INTEGER || this == DECIMAL;
  }

  /** For the others, a server may compare a literal and a column of a list in different ways. */
  public boolean isComparable() {
    return isExactNumber() || this == TEXT || this == UUID_VALUE || this == BYTES;
  }

  /** Whether values of this kind, such as the sample, can stand in a list for the column. */
  public boolean fits(@Nullable Object sample, Column column, Syntax syntax) {
    // MySQL's times pass through a DATETIME, which has no offset and rounds to a date differently.
    if (syntax != Syntax.POSTGRESQL
        && (sample instanceof OffsetDateTime
            || (column.type().equals("date")
                && (sample instanceof Timestamp || sample instanceof LocalDateTime)))) {
      return false;
    }
    ValueKind own = ofColumn(column, syntax);
    return this == own
        || (this == INTEGER && own == DECIMAL)
        || (this == BOOLEAN && own == INTEGER && column.type().equals("tinyint"));
  }

  private static boolean isAllowed(Column column, Syntax syntax) {
    return (syntax == Syntax.POSTGRESQL ? POSTGRESQL_TYPES : MYSQL_TYPES)
        .matcher(column.sqlType())
        .matches();
  }

  /** Null for a type that is never folded. */
  public static @Nullable ValueKind ofColumn(Column column, Syntax syntax) {
    if (!isAllowed(column, syntax)) {
      return null;
    }
    return switch (column.type()) {
      case "tinyint", "smallint", "mediumint", "int", "bigint", "int2", "int4", "int8" -> INTEGER;
      case "decimal", "numeric" -> DECIMAL;
      case "char", "varchar", "bpchar", "tinytext", "text", "mediumtext", "longtext" -> TEXT;
      case "uuid" -> UUID_VALUE;
      case "bool" -> BOOLEAN;
      case "double", "float8" -> DOUBLE;
      case "date", "datetime", "timestamp", "timestamptz" -> TIME;
      case "bytea" -> BYTES;
      default -> null;
    };
  }

  public static @Nullable ValueKind ofValue(Object value) {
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
}
