package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.sql.Names;
import io.github.mybatisidempotent.internal.sql.Syntax;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A table as the catalog describes it. Names are as stored, without quotes.
 *
 * @param uniqueIndexes those that are enforced, the primary key included
 */
public record TableShape(
    Syntax syntax,
    String name,
    List<Column> columns,
    List<UniqueIndex> uniqueIndexes,
    Set<Trait> traits) {
  /** What sets a table apart from a plain one. */
  public enum Trait {
    /** Rules count too. MySQL hides triggers from a user who lacks the TRIGGER privilege. */
    HAS_TRIGGERS,
    /** A rule or an INSTEAD OF trigger does something else in the place of a write. */
    DIVERTS_WRITES,
    /** A trigger or a rule can keep a row out without an error. */
    MAY_DROP_INSERTS,
    VIEW,
    /**
     * A rollback passes over its engine. For a view: over that of a table that it may stand for.
     */
    CANNOT_ROLL_BACK,
    /** A crash empties it. */
    NOT_DURABLE,
    /** Other tables inherit from it, and its unique indexes do not reach into them. */
    INHERITED,
    /** The name could mean another table on another search path. */
    HAS_NAMESAKES,
    /** One of those has other columns, unique indexes or traits. */
    UNLIKE_NAMESAKES
  }

  /**
   * One column.
   *
   * @param type in lower case and without a length, such as {@code varchar} or {@code int8}; on
   *     PostgreSQL a domain gives its base type, and every enum is {@code enum}
   * @param sqlType the type as DDL writes it, with its length or scale
   * @param collation as SQL writes it, or null if there is none; on H2, the database's
   * @param generated whether it is computed from other columns
   * @param identity whether it is AUTO_INCREMENT, serial or an identity
   */
  public record Column(
      String name,
      String type,
      String sqlType,
      @Nullable String collation,
      boolean nullable,
      boolean hasDefault,
      boolean generated,
      boolean identity) {
    private static final Pattern SIZE = Pattern.compile("\\((\\d+)(?:, ?(\\d+))?");

    /** The length or the precision in its type, or {@code otherwise} if it has none. */
    public long size(long otherwise) {
      Matcher size = SIZE.matcher(sqlType);
      return size.find() ? Long.parseLong(size.group(1)) : otherwise;
    }

    /** The digits after the point in its type, or 0 if it names none. */
    public int scale() {
      Matcher size = SIZE.matcher(sqlType);
      return size.find() && size.group(2) != null ? Integer.parseInt(size.group(2)) : 0;
    }

    public boolean isUnsigned() {
      return sqlType.contains("unsigned");
    }

    public boolean isText() {
      return type.contains("char")
          || type.contains("text")
          || type.equals("enum")
          || type.equals("set");
    }

    /**
     * The largest whole number that it holds exactly, within 64 bits, or -1 if it is not for
     * numbers that count.
     */
    public long largestInteger() {
      int unsigned = isUnsigned() ? 1 : 0;
      return switch (type) {
        case "tinyint" -> (1L << (7 + unsigned)) - 1;
        case "smallint", "int2" -> (1L << (15 + unsigned)) - 1;
        case "mediumint" -> (1L << (23 + unsigned)) - 1;
        case "int", "integer", "int4" -> (1L << (31 + unsigned)) - 1;
        case "bigint", "int8" -> Long.MAX_VALUE;
        case "decimal", "numeric" -> largestDecimal();
        default -> -1;
      };
    }

    private long largestDecimal() {
      Matcher size = SIZE.matcher(sqlType);
      long digits =
          !size.find()
              ? Long.SIZE
              : size(0) - (size.group(2) == null ? 0 : Long.parseLong(size.group(2)));
      return digits > 18
          ? Long.MAX_VALUE
          : BigInteger.TEN.pow((int) Math.max(0, digits)).longValue() - 1;
    }
  }

  /**
   * One unique index.
   *
   * @param columns its key's columns, without any expressions
   * @param wholeColumns false if the key has an expression or a prefix of a column, and for an
   *     exclusion constraint
   * @param predicate the condition of a partial index
   * @param nullsClash whether it takes two NULLs as equal
   */
  public record UniqueIndex(
      String name,
      List<String> columns,
      boolean primary,
      boolean wholeColumns,
      @Nullable String predicate,
      boolean deferrable,
      boolean nullsClash) {
    /** Whether no two rows can have the same values in its columns, at any moment. */
    public boolean isPlain() {
      return wholeColumns && predicate == null && !deferrable;
    }
  }

  public boolean is(Trait trait) {
    return traits.contains(trait);
  }

  public boolean hasTriggers() {
    return is(Trait.HAS_TRIGGERS);
  }

  /** Whether it is a real table whose writes a rollback undoes. */
  public boolean transactional() {
    return !is(Trait.VIEW) && !is(Trait.CANNOT_ROLL_BACK);
  }

  /** The traits whose flag is set. */
  static Set<Trait> traits(Map<Trait, Boolean> flags) {
    return flags.keySet().stream().filter(flags::get).collect(Collectors.toUnmodifiableSet());
  }

  /** Finds a column by its name as SQL writes it, with any quotes and qualifier. */
  public @Nullable Column column(String written) {
    int index = Names.indexOf(written, columns.stream().map(Column::name).toList(), syntax);
    return index < 0 ? null : columns.get(index);
  }

  /** Empty if there is none. */
  public List<String> primaryKey() {
    return uniqueIndexes.stream()
        .filter(UniqueIndex::primary)
        .findFirst()
        .map(UniqueIndex::columns)
        .orElse(List.of());
  }

  /** Its unique indexes without their names, in which a table's shards differ. */
  public List<UniqueIndex> keys() {
    return uniqueIndexes.stream()
        .map(
            index ->
                new UniqueIndex(
                    "",
                    index.columns,
                    index.primary,
                    index.wholeColumns,
                    index.predicate,
                    index.deferrable,
                    index.nullsClash))
        .toList();
  }

  /** Whether an INSERT with no list of columns may leave out the last ones. */
  public boolean takesShortRows() {
    return syntax == Syntax.POSTGRESQL;
  }
}
