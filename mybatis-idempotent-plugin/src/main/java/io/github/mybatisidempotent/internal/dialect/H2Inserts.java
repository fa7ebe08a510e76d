package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.dialect.TableShape.UniqueIndex;
import io.github.mybatisidempotent.internal.sql.Around;
import io.github.mybatisidempotent.internal.sql.Syntax;
import java.nio.charset.StandardCharsets;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** H2, whose own mode has no clause for duplicates. */
final class H2Inserts extends InsertDialect {
  /** The index, from the text before the first bracket; the values come after it. */
  private static final Pattern BLAMED =
      Pattern.compile(
          "^[^(]*?(?:PRIMARY KEY|\\.\"{0,2}([^.(\"]+)\"{0,2}) ON [^(]*\\.\"{0,2}([^.(\"]+)\"{0,2}\\(");

  /** What DECFLOAT does, for H2 1.4: drops the zeros at the end of a fraction. */
  private static final Around PLAIN_NUMBER =
      new Around(
          "REGEXP_REPLACE(CAST(CAST(",
          " AS DECIMAL) AS VARCHAR), '([.][0-9]*[1-9])0+$|[.]0*$', '$1')");

  private final Around number;

  H2Inserts(H2Version version) {
    super(Syntax.H2);
    number = version == H2Version.V1_4 ? PLAIN_NUMBER : cast("DECFLOAT");
  }

  @Override
  public boolean blames(SQLException e, TableShape table, UniqueIndex index) {
    Matcher blamed = BLAMED.matcher(String.valueOf(e.getMessage()));
    return blamed.find()
        && blamed.group(2).equals(table.name())
        && (blamed.group(1) == null ? index.primary() : blamed.group(1).equals(index.name()));
  }

  @Override
  public @Nullable Around rounded(Column column) {
    return column.type().matches("date|time.*|numeric|real") ? asStored(column) : null;
  }

  @Override
  public Around asStored(Column column) {
    return new Around("CAST(", " AS " + column.sqlType() + ")");
  }

  @Override
  public String firstRowOnly() {
    return " FETCH FIRST 1 ROWS ONLY";
  }

  @Override
  public @Nullable Around canonical(Column column) {
    return switch (column.type()) {
      case "character", "character varying", "varchar_ignorecase" ->
          column.collation() == null ? new Around("RTRIM(CAST(", " AS VARCHAR))") : null;
      case "tinyint", "smallint", "integer", "bigint", "numeric", "decfloat" -> number;
      case "boolean", "date", "time", "timestamp", "uuid" -> cast(column.type());
      case "binary", "binary varying" ->
          new Around("RAWTOHEX(CAST(", " AS " + column.sqlType() + "))");
      default -> null;
    };
  }

  /** Folds case letter by letter, as VARCHAR_IGNORECASE compares. */
  @Override
  public byte @Nullable [] readCanonical(ResultSet row, int column) throws SQLException {
    String text = row.getString(column);
    if (text == null) {
      return null;
    }
    int[] folded =
        text.codePoints().map(c -> Character.toLowerCase(Character.toUpperCase(c))).toArray();
    return new String(folded, 0, folded.length).getBytes(StandardCharsets.UTF_8);
  }

  @Override
  public SlotLock lockSlots(SlotLock.Request request) throws SQLException {
    return new H2SlotLock(request);
  }

  private static Around cast(String type) {
    return new Around("CAST(", " AS " + type + ")");
  }
}
