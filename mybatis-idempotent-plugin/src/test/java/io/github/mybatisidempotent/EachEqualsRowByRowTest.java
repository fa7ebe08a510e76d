package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs random statements over random lists twice, from the same rows: by {@code @Each}, and by a
 * loop that is rolled back if any call fails. Counts, conflicts, versions and rows must be equal.
 */
@ParameterizedClass
@MethodSource("setups")
class EachEqualsRowByRowTest extends Contract {
  private static final int CASES = Integer.getInteger("each.cases", 90);

  private static final String ASSIGN = "UPDATE sample_types SET $c = #{x} WHERE id = #{id}";
  private static final String COMPARE =
      "UPDATE sample_types SET n = 1 WHERE id = #{id} AND $c = #{x}";
  private static final String SUBTRACT = "UPDATE sample_types SET $c = $c - #{x} WHERE id = #{id}";
  private static final String INSERT = "INSERT INTO sample_types (id, $c) VALUES (#{id} + 3, #{x})";

  private enum Guard {
    NONE,
    VERSION,
    KEY
  }

  private record Outcome(String result, List<Object> versions, List<String> rows) {}

  /** Beside the usual ones, the settings that change how a server learns a value's type. */
  static Stream<Setup> setups() {
    return Stream.concat(
        Setup.drivers(),
        Stream.of(
            new Setup(
                Vendor.MYSQL,
                "useServerPrepStmts=true&cachePrepStmts=true&prepStmtCacheSqlLimit=9999",
                null),
            new Setup(Vendor.MARIADB, "useServerPrepStmts=true", null),
            new Setup(Vendor.POSTGRESQL, "stringtype=unspecified&prepareThreshold=1", null)));
  }

  @Test
  void randomWritesHaveTheSameOutcome() throws SQLException {
    db.execute(RandomRows.table(setup.vendor()), RandomRows.firstRows());
    int folded = 0;
    int applied = 0;
    for (int seed = 0; seed < CASES; seed++) {
      String sql = new RandomRows(seed, setup).sql;
      Guard guard =
          seed / 3 % 5 == 0
              ? Guard.KEY
              : seed / 3 % 2 == 0 || sql.startsWith("INSERT") ? Guard.NONE : Guard.VERSION;

      Outcome expected = run(seed, (session, rows) -> rowByRow(session, guard, sql, rows));
      spy.seen.clear();
      Outcome actual = run(seed, (session, rows) -> each(session, guard, sql, rows));

      assertThat(actual).as("seed %d, %s, %s", seed, guard, sql).isEqualTo(expected);
      boolean wrote = actual.result.startsWith("wrote");
      applied += wrote ? 1 : 0;
      folded += wrote && spy.seen.stream().anyMatch(EachEqualsRowByRowTest::isFolded) ? 1 : 0;
    }
    assertThat(applied).isBetween(CASES / 2, CASES - CASES / 30);
    assertThat(folded).isGreaterThan(setup.vendor() == Vendor.H2 ? CASES / 20 : CASES / 5);
  }

  /**
   * Each column gets lists of each Java type. A list that is not folded is sent as a loop sends it.
   */
  @Test
  void everyColumnTypeTakesValuesAsInALoop() throws SQLException {
    assumeTrue(
        setup.option().matches("|.*(Prep|prepare).*"), "The other options change no value's type");
    List<String> types = ColumnTypes.of(db);
    db.execute(
        IntStream.range(0, types.size())
            .mapToObj(i -> "c" + i + " " + types.get(i))
            .collect(
                Collectors.joining(
                    ", ", "CREATE TABLE sample_types (id INT PRIMARY KEY, n INT, ", ")")),
        "INSERT INTO sample_types (id) VALUES (1), (2), (3)");
    Random random = new Random(1);
    Set<String> folded = new HashSet<>();
    List<String> differences = new ArrayList<>();
    try (SqlSession session = factory.openSession()) {
      for (int c = 0; c < types.size(); c++) {
        TypeTrial trial = new TypeTrial(session, "c" + c, types.get(c), differences);
        for (List<?> values : ColumnTypes.VALUES) {
          // Every value has its turn beside the first two, for as long as the lists are folded.
          boolean folds = true;
          for (int v = 0; folds && v < values.size(); v++) {
            List<Object> list =
                new ArrayList<>(List.of(values.get(0), values.get(1), values.get(v)));
            Collections.shuffle(list, random);
            folds = trial.compare(list, ASSIGN);
            if (folds) {
              folded.add(types.get(c));
              if (sampled(random)) {
                trial.compare(list, ASSIGN, COMPARE);
                trial.compare(list, ASSIGN, SUBTRACT);
              }
            }
          }
          if (sampled(random)) {
            trial.compare(
                List.of(values.get(0), values.get(1), values.get(random.nextInt(values.size()))),
                INSERT);
          }
        }
      }
    }
    assertThat(differences).isEmpty();
    if (setup.vendor() != Vendor.H2) {
      assertThat(folded)
          .contains("BIGINT", "VARCHAR(4)", "DATE")
          .doesNotContain("DOUBLE(10,2)", "positive");
    }
  }

  /** A longer run leaves nothing out. */
  private static boolean sampled(Random random) {
    return random.nextInt(5) == 0 || CASES > 90;
  }

  /** Writes values to one column of rows 1 to 3, in both ways. */
  private final class TypeTrial {
    private final SqlSession session;
    private final String column;
    private final String type;
    private final List<String> differences;

    TypeTrial(SqlSession session, String column, String type, List<String> differences) {
      this.session = session;
      this.column = column;
      this.type = type;
      this.differences = differences;
    }

    /**
     * An update that is not folded needs no comparison. Returns whether any of the statements was
     * folded.
     */
    boolean compare(List<Object> values, String... statements) throws SQLException {
      spy.seen.clear();
      String actual = stored(values, true, statements);
      boolean folded = spy.seen.stream().anyMatch(EachEqualsRowByRowTest::isFolded);
      String expected =
          folded || statements[0].equals(INSERT) ? stored(values, false, statements) : actual;
      if (!actual.equals(expected)) {
        differences.add(
            "%s given %s %s in %s: %s, but in a loop %s"
                .formatted(
                    type,
                    values.get(0).getClass().getSimpleName(),
                    values,
                    statements[statements.length - 1],
                    actual,
                    expected));
      }
      return folded;
    }

    private String stored(List<Object> values, boolean each, String... statements)
        throws SQLException {
      List<Map<String, Object>> rows = new ArrayList<>();
      String result = "";
      for (int i = 0; i < statements.length && !result.equals("failed"); i++) {
        rows.clear();
        values.forEach(value -> rows.add(new HashMap<>(Map.of("id", rows.size() + 1, "x", value))));
        // A statement that MySQL has cached converts values by the types of its earlier calls.
        String sql =
            statements[i].replace("$c", column)
                + " /* "
                + values.get(0).getClass().getTypeName()
                + " */";
        result =
            each ? each(session, Guard.NONE, sql, rows) : rowByRow(session, Guard.NONE, sql, rows);
      }
      // Connector/J cannot read some ZEROFILL values as text.
      String read = type.contains("ZEROFILL") ? column + " + 0" : column;
      List<String> table =
          result.equals("failed")
              ? List.of()
              : table(session, "SELECT n, " + read + " FROM sample_types ORDER BY id");
      session.rollback(true);
      return result + table;
    }
  }

  private static List<String> table(SqlSession session, String select) throws SQLException {
    List<String> table = new ArrayList<>();
    try (Statement statement = session.getConnection().createStatement();
        ResultSet row = statement.executeQuery(select)) {
      while (row.next()) {
        List<String> values = new ArrayList<>();
        for (int i = 1; i <= row.getMetaData().getColumnCount(); i++) {
          boolean bytes =
              row.getMetaData().getColumnTypeName(i).matches("(?i).*(BINARY|BLOB|BYTEA).*");
          values.add(bytes ? Arrays.toString(row.getBytes(i)) : row.getString(i));
        }
        table.add(values.toString());
      }
    }
    return table;
  }

  private static boolean isFolded(String sql) {
    return sql.contains("sample") && sql.matches(".*(each_row| IN \\(\\?|\\),\\().*");
  }

  private Outcome run(int seed, BiFunction<SqlSession, List<Map<String, Object>>, String> work)
      throws SQLException {
    List<Map<String, Object>> rows = new RandomRows(seed, setup).rows();
    try (SqlSession session = factory.openSession()) {
      if (setup.vendor() == Vendor.POSTGRESQL) {
        // Only a plan made for its values rejects one that no row gets, and a loop has both kinds.
        try (Statement statement = session.getConnection().createStatement()) {
          statement.execute("SET LOCAL plan_cache_mode = force_generic_plan");
        }
      }
      String result = work.apply(session, rows);
      List<String> table = table(session, "SELECT * FROM sample ORDER BY id");
      return new Outcome(result, rows.stream().map(row -> row.get("version")).toList(), table);
    }
  }

  private static String each(
      SqlSession session, Guard guard, String sql, List<Map<String, Object>> rows) {
    GivenSql mapper = mapper(session, GivenSql.class);
    try {
      return "wrote "
          + switch (guard) {
            case NONE -> mapper.each(sql, rows);
            case VERSION -> mapper.eachGuarded(sql, rows);
            case KEY -> mapper.eachOnce(sql, rows);
          };
    } catch (StaleVersionException e) {
      return "stale " + e.conflicts().stream().map(StaleVersionException.Conflict::index).toList();
    } catch (PersistenceException e) {
      return "failed";
    }
  }

  private static String rowByRow(
      SqlSession session, Guard guard, String sql, List<Map<String, Object>> rows) {
    GivenSql mapper = mapper(session, GivenSql.class);
    List<Integer> stale = new ArrayList<>();
    int total = 0;
    for (int i = 0; i < rows.size(); i++) {
      Map<String, Object> row = rows.get(i);
      row.put("sql", sql);
      try {
        total +=
            switch (guard) {
              case NONE -> mapper.one(row);
              case VERSION -> mapper.oneGuarded(row);
              case KEY -> mapper.oneOnce(row);
            };
      } catch (StaleVersionException e) {
        stale.add(i);
      } catch (PersistenceException e) {
        session.rollback(true);
        return "failed";
      }
    }
    if (stale.isEmpty()) {
      return "wrote " + total;
    }
    session.rollback(true);
    return "stale " + stale;
  }
}
