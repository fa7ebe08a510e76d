package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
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
      List<String> table = new ArrayList<>();
      try (Statement statement = session.getConnection().createStatement();
          ResultSet row = statement.executeQuery("SELECT * FROM sample ORDER BY id")) {
        while (row.next()) {
          List<String> values = new ArrayList<>();
          for (int i = 1; i <= row.getMetaData().getColumnCount(); i++) {
            Object value = row.getObject(i);
            values.add(value instanceof byte[] bytes ? Arrays.toString(bytes) : row.getString(i));
          }
          table.add(values.toString());
        }
      }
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
