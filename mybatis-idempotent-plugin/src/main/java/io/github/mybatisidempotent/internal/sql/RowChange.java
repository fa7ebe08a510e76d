package io.github.mybatisidempotent.internal.sql;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An UPDATE or DELETE of one table, in which a row's fate depends on that row alone: it has no
 * subquery, variable or function but the clock. All names are as written.
 *
 * @param label what qualifies the table's columns
 * @param assigned empty for a DELETE
 * @param tested the columns that WHERE reads
 * @param uses one for each placeholder
 * @param constants the {@code column = literal} tests that every row must pass
 * @param fromStart the offset of a DELETE's keyword FROM
 * @param tableStart the offset of the table's name
 * @param tableEnd the offset after that name, or after its alias
 * @param whereStart the offset of the keyword WHERE
 * @param whereEnd the offset after its condition
 */
public record RowChange(
    String sql,
    String table,
    String label,
    List<Assigned> assigned,
    List<String> tested,
    List<Use> uses,
    List<Constant> constants,
    int fromStart,
    int tableStart,
    int tableEnd,
    int whereStart,
    int whereEnd) {

  /** An assigned column, and the columns that its new value reads. */
  public record Assigned(String column, List<String> reads) {}

  /** A column that WHERE equates with a string or a number. */
  public record Constant(String column, String literal) {
    public boolean isText() {
      return literal.startsWith("'");
    }
  }

  /**
   * A unique index, and the tests of WHERE that pin all its columns.
   *
   * @param index its name as stored
   */
  public record Key(String index, List<Integer> placeholders, List<Constant> constants) {}

  /** What a placeholder does with its column. */
  public enum Role {
    /** {@code SET column = ?} */
    ASSIGNED,
    /** {@code column = ?}, which every row must pass. */
    PINNED,
    /** Any other comparison that is a whole condition. */
    COMPARED,
    /** Added to, taken from or compared with the column, in a longer expression. */
    ARITHMETIC,
    /** Anything else. */
    OTHER
  }

  /**
   * One placeholder.
   *
   * @param column null if the role is OTHER
   * @param operator the offset of the operator before it
   * @param offset its own offset
   */
  public record Use(Role role, @Nullable String column, int operator, int offset) {}

  /** Empty for SQL of any other form. */
  public static Optional<RowChange> read(String sql, Syntax syntax) {
    return Readings.agreedOr(Optional.empty(), sql, syntax, RowChangeReader::read);
  }
}
