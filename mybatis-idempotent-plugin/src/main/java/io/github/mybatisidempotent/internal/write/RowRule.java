package io.github.mybatisidempotent.internal.write;

import io.github.mybatisidempotent.ExpectRows;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.mapper.DeclaredPath;
import io.github.mybatisidempotent.internal.mapper.MapperMethodInfo;
import io.github.mybatisidempotent.internal.mapper.MethodCheck;
import io.github.mybatisidempotent.internal.mapper.PropertyPath;
import io.github.mybatisidempotent.internal.sql.CountedSql;
import io.github.mybatisidempotent.internal.sql.Syntax;
import io.github.mybatisidempotent.internal.sql.UnsafeSqlException;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.ResultMap;
import org.apache.ibatis.scripting.defaults.RawSqlSource;
import org.jspecify.annotations.Nullable;

/** What {@code @ExpectRows} asks of one method. Thread-safe. */
public final class RowRule {
  /** Stands in the place of an expected number. */
  static final int AT_LEAST_ONE = -1;

  private final int value;
  private final @Nullable PropertyPath sizeOf;

  private RowRule(int value, @Nullable PropertyPath sizeOf) {
    this.value = value;
    this.sizeOf = sizeOf;
  }

  public static @Nullable RowRule plan(MapperMethodInfo method, MethodCheck check) {
    ExpectRows annotation = method.annotation(ExpectRows.class);
    if (annotation == null) {
      return null;
    }
    if (method.loops) {
      check.mistake(
          "Its elements have keys of their own, and one statement's count cannot show which of them missed."
              + " Write the SQL for one element, without <foreach>, and mark the parameter @Each.");
      return null;
    }
    String path = annotation.sizeOf().strip();
    if (annotation.value() < AT_LEAST_ONE) {
      check.mistake("@ExpectRows has a negative value. Leave it out to expect at least one row.");
    } else if (annotation.value() != AT_LEAST_ONE && !path.isEmpty()) {
      check.mistake("@ExpectRows has both a value and sizeOf. Keep one.");
    }
    RowRule rule =
        new RowRule(annotation.value(), path.isEmpty() ? null : sizeOf(path, method, check));
    MappedStatement statement = check.statement();
    if (statement != null
        && (annotation.value() != AT_LEAST_ONE || !path.isEmpty())
        && statement.getResultMaps().stream().anyMatch(ResultMap::hasNestedResultMaps)) {
      check.mistake(
          "Its nested result map may join several returned rows into one object, so they cannot be counted."
              + " Use a flat result, or expect at least one row.");
    }
    if (statement != null && statement.getSqlSource() instanceof RawSqlSource fixed) {
      String sql = fixed.getBoundSql(null).getSql();
      check.verify(() -> Syntax.requireAny(syntax -> CountedSql.read(sql, syntax)));
    }
    return rule;
  }

  private static PropertyPath sizeOf(String text, MapperMethodInfo method, MethodCheck check) {
    boolean namedByMyBatis =
        method.passesArgumentBare()
            && DeclaredPath.BARE_NAMES.contains(text)
            && DeclaredPath.elementType(method.parameterTypes[0]) != null;
    return namedByMyBatis
        ? check.path(text)
        : check.path(
            text,
            type -> {
              if (!type.isArray()
                  && !Iterable.class.isAssignableFrom(type)
                  && !Map.class.isAssignableFrom(type)) {
                throw noCollection(
                    text,
                    "a " + type.getSimpleName(),
                    method.each < 0
                        ? ""
                        : " With @Each the count is of one element: use @ExpectRows(1).");
              }
            });
  }

  private static InvalidGuardException noCollection(String path, String seen, String more) {
    return new InvalidGuardException(
        "sizeOf names '"
            + path
            + "', which is "
            + seen
            + ". It must be a collection, an array or a map."
            + more);
  }

  /** The number of rows that a call must match, or {@link #AT_LEAST_ONE}. */
  int expected(@Nullable Object parameter) {
    if (sizeOf == null) {
      return value;
    }
    Object found = sizeOf.read(parameter);
    Stream<?> elements;
    if (found instanceof Collection<?> collection) {
      elements = collection.stream();
    } else if (found instanceof Map<?, ?> map) {
      elements = map.keySet().stream();
    } else if (found != null && found.getClass().isArray()) {
      elements = IntStream.range(0, Array.getLength(found)).mapToObj(i -> Array.get(found, i));
    } else {
      throw noCollection(
          sizeOf.text, found == null ? "null" : "a " + found.getClass().getName(), "");
    }
    return (int) elements.map(RowRule::comparable).distinct().count();
  }

  /** A list that was read from JSON may hold one id both as an Integer and as a Long. */
  private static @Nullable Object comparable(@Nullable Object element) {
    if (element instanceof byte[] bytes) {
      return ByteBuffer.wrap(bytes);
    }
    return element instanceof Number number && Double.isFinite(number.doubleValue())
        ? new BigDecimal(number.toString()).stripTrailingZeros()
        : element;
  }

  static boolean accepts(int expected, int count) {
    return expected == AT_LEAST_ONE ? count > 0 : count == expected;
  }

  /** Whether a call that expects this has an empty collection, which no IN list can hold. */
  boolean hasNoElements(int expected) {
    return sizeOf != null && expected == 0;
  }

  /**
   * Checks the table of a statement before any call.
   *
   * @param whole whether this is the statement's real SQL, on the database that it will run on
   */
  public void verifyTable(
      String sql, boolean whole, SessionConnection connection, MappedStatement statement)
      throws SQLException {
    try {
      CountedWrite write = CountedWrite.of(sql, connection);
      write.verify(connection, statement);
      if (whole && (sizeOf != null || value != AT_LEAST_ONE)) {
        write.requireOneTable();
        if (value != 1 || !write.mayPickOneRow(connection, statement)) {
          WrittenTables.of(sql, connection).requireRollback(connection, statement);
        }
      }
    } catch (UnsafeSqlException e) {
      throw whole ? new InvalidGuardException(String.valueOf(e.getMessage())) : e;
    }
  }
}
