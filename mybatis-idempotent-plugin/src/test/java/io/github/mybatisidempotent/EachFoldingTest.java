package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Timestamp;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which statements are folded, by the SQL that reaches the driver. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class EachFoldingTest extends Contract {
  private static final String SET_N = "UPDATE item SET n = #{n} WHERE id = #{id}";
  private static final String INSERT = "INSERT INTO item (id, n) VALUES (#{id} + 10000, #{n})";
  private static final String DELETE = "DELETE FROM item WHERE id = #{id}";
  private static final int ROWS = 8;

  @BeforeEach
  void createItems() {
    db.execute(
        "DROP TABLE IF EXISTS part",
        "DROP TABLE IF EXISTS item",
        "CREATE TABLE item (id BIGINT PRIMARY KEY, code VARCHAR(20) UNIQUE, n INT, m INT, parent BIGINT,"
            + " price DECIMAL(12, 2), note TEXT, seen TIMESTAMP NULL, version BIGINT DEFAULT 0)",
        IntStream.rangeClosed(1, ROWS)
            .mapToObj(id -> "(" + id + ", 'c" + id + "', 0, " + id + ")")
            .collect(Collectors.joining(",", "INSERT INTO item (id, code, n, m) VALUES ", "")));
  }

  private static List<Map<String, Object>> rows(int count, IntFunction<Object> value) {
    List<Map<String, Object>> rows = new ArrayList<>();
    for (int id = 1; id <= count; id++) {
      Map<String, Object> row = new HashMap<>(Map.of("id", id, "code", "c" + id, "n", id));
      row.put("x", value.apply(id));
      rows.add(row);
    }
    return rows;
  }

  /** Runs the SQL in a transaction that is rolled back, and returns the writes that it prepared. */
  private List<String> sent(String sql, List<Map<String, Object>> rows) {
    spy.seen.clear();
    try (SqlSession session = factory.openSession()) {
      assertThat(mapper(session, GivenSql.class).each(sql, rows)).as(sql).isEqualTo(rows.size());
    }
    // MyBatis 3.6 prepares each SQL once more, to ask for its parameters' types.
    return spy.seen.stream().filter(text -> text.matches("(?i)(UPDATE|INSERT|DELETE).*")).toList();
  }

  private long foldedStatements(String sql, List<Map<String, Object>> rows) {
    long own = sql.chars().filter(c -> c == '#').count();
    return sent(sql, rows).stream()
        .filter(text -> text.chars().filter(c -> c == '?').count() > own)
        .count();
  }

  private void assertFolded(String sql, IntFunction<Object> value) {
    assertThat(foldedStatements(sql, rows(ROWS, value))).as(sql).isEqualTo(1);
    List<String> sent = spy.seen.stream().filter(text -> text.contains("item")).toList();
    assertThat(sent.get(sent.size() - 1).chars().filter(c -> c == '?').count())
        .as("nothing is sent after the fold of %s", sql)
        .isGreaterThanOrEqualTo(ROWS);
  }

  private void assertFolded(String sql) {
    assertFolded(sql, id -> id);
  }

  private void assertNotFolded(String sql, IntFunction<Object> value) {
    assertThat(foldedStatements(sql, rows(ROWS, value))).as(sql).isZero();
  }

  private void assertNotFolded(String sql) {
    assertNotFolded(sql, id -> id);
  }

  private void assumeChangesFold() {
    assumeTrue(setup.vendor() != Vendor.H2);
  }

  @Test
  void insertsAreFolded() {
    assertFolded(INSERT);
    assertFolded(
        "insert into item (id, note, seen) /* c */ values (0 - #{id}, LOWER(#{code}), NOW());");
  }

  @Test
  void changesByAUniqueKeyAreFolded() {
    assumeChangesFold();
    assertFolded(SET_N);
    if (setup.vendor() != Vendor.MARIADB) {
      assertFolded(DELETE + " AND n = 0");
    }
    assertFolded("UPDATE item SET n = #{n}, seen = NOW() WHERE code = #{code} -- by code");
    assertFolded(
        "update item i set n = n + #{n} where (i.id = #{id} and i.m - #{x} >= 0) and note is null;");
    assertFolded(
        "UPDATE item SET price = #{x} WHERE id = #{id}", id -> BigDecimal.valueOf(id, id % 4));
    assertFolded("UPDATE item SET note = #{x} WHERE id = #{id}", id -> id == 1 ? null : "n" + id);
    assertFolded(
        "UPDATE item SET seen = #{x} WHERE id = #{id}",
        id -> new Timestamp(86_400_000L * (9 + id)));
    assertFolded("UPDATE item SET note = #{x} WHERE id = #{id}", id -> "long ".repeat(2000));
  }

  @Test
  void postgreSqlPlansByTheKeyWhateverItsStatisticsSay() {
    assumeTrue(setup.vendor() == Vendor.POSTGRESQL);
    db.execute(
        "INSERT INTO item (id, n) SELECT id, 0 FROM generate_series(100, 5000) id",
        "ANALYZE item",
        "UPDATE item SET n = 1");
    List<String> sent =
        sent("UPDATE item SET m = #{n} WHERE id = #{id} AND n = 1", rows(ROWS, id -> id));

    String plan = db.rows("EXPLAIN " + sent.get(sent.size() - 1).replace("?", "1")).toString();

    assertThat(plan).contains("Index Cond: (id = ").doesNotContain("Filter: (n = 1)");
  }

  @Test
  void longListsAreCutByRowsAndByBytes() {
    assertThat(foldedStatements(INSERT, rows(2500, id -> id))).isEqualTo(3);
    assertThat(
            foldedStatements(
                "INSERT INTO item (id, note) VALUES (#{id} + 10000, #{x})",
                rows(40, id -> "x".repeat(30_000))))
        .isEqualTo(4);
  }

  @Test
  void sqlThatDependsOnOtherRowsIsNotFolded() {
    assertNotFolded("UPDATE item SET n = #{n} WHERE m = #{x}");
    assertNotFolded("UPDATE item SET n = #{n} WHERE id = #{id} OR id = 0");
    assertNotFolded("UPDATE item SET n = #{n}, m = n WHERE id = #{id}");
    assertNotFolded("UPDATE item SET code = #{x} WHERE id = #{id}", id -> "new" + id);
    assertNotFolded("UPDATE item SET id = id + 100 WHERE id = #{id}");
    assertNotFolded("UPDATE item SET n = (SELECT COUNT(*) FROM account) WHERE id = #{id}");
    assertNotFolded("INSERT INTO item (id, n) VALUES (0 - #{id}, (SELECT COUNT(*) FROM account))");
    assertNotFolded("INSERT INTO item (id, n) SELECT 0 - #{id}, COUNT(*) FROM item");
    String random = setup.vendor() == Vendor.POSTGRESQL ? "RANDOM()" : "RAND()";
    assertNotFolded("UPDATE item SET price = " + random + " WHERE id = #{id}");
    assertNotFolded("INSERT INTO item (id, price) VALUES (0 - #{id}, " + random + ")");
    if (setup.vendor().isMySqlFamily()) {
      assertNotFolded("UPDATE item SET n = @n := #{n} WHERE id = #{id}");
      assertNotFolded("UPDATE item SET n = #{n} /*!50000 , m = 1 */ WHERE id = #{id}");
      assertNotFolded("UPDATE item SET n = #{n} WHERE id = #{id} LIMIT 1");
      assertNotFolded(INSERT + " ON DUPLICATE KEY UPDATE n = 1");
    }
  }

  @Test
  void valuesThatAListWouldConvertAreNotFolded() {
    String note = "UPDATE item SET note = #{x} WHERE id = #{id}";
    assertNotFolded(note, id -> BigDecimal.valueOf(id, id % 3));
    assertNotFolded(note, id -> id % 2 == 0 ? (Object) id : "text");
    assertNotFolded(note, id -> id + "long ".repeat(2000));
    assertNotFolded(
        "UPDATE item SET price = #{x} WHERE id = #{id}", id -> id % 2 == 0 ? (Object) 0.1 : id);
    assertNotFolded("UPDATE item SET n = #{n} WHERE id = #{x}", id -> Math.min(id, 7));
  }

  @Test
  void tableWithATriggerIsNotFolded() {
    assumeChangesFold();
    if (setup.vendor() == Vendor.POSTGRESQL) {
      db.execute(
          "CREATE TRIGGER same BEFORE UPDATE ON item FOR EACH ROW"
              + " EXECUTE FUNCTION suppress_redundant_updates_trigger()");
    } else {
      db.execute("CREATE TRIGGER copy BEFORE UPDATE ON item FOR EACH ROW SET NEW.m = NEW.n");
    }

    assertNotFolded(SET_N);
    assertNotFolded(INSERT);
  }

  @Test
  void deleteThatCascadesIsNotFolded() {
    db.execute(
        "CREATE TABLE part (item_id BIGINT, FOREIGN KEY (item_id) REFERENCES item (id) ON DELETE CASCADE)");

    assertNotFolded(DELETE);
  }

  @Test
  void childBeforeItsParentFailsAsItWouldAlone() {
    db.execute("ALTER TABLE item ADD FOREIGN KEY (parent) REFERENCES item (id)");
    assertNotFolded(DELETE);

    thrown(
        PersistenceException.class,
        () ->
            sent(
                "INSERT INTO item (id, parent) VALUES (#{id} + 100, #{x})",
                rows(ROWS, id -> id == ROWS ? null : 100 + ROWS)));
  }

  @Test
  void nullInARequiredColumnFailsOutsideStrictModeToo() throws SQLException {
    assumeTrue(setup.vendor().isMySqlFamily());
    List<Map<String, Object>> rows = rows(ROWS, id -> id == 5 ? null : id);

    try (SqlSession session = factory.openSession();
        Statement statement = session.getConnection().createStatement()) {
      statement.execute("SET sql_mode = ''");
      try {
        assertThatThrownBy(
                () ->
                    mapper(session, GivenSql.class)
                        .each("INSERT INTO orders (amount) VALUES (#{x})", rows))
            .hasMessageContaining("cannot be null");
      } finally {
        statement.execute("SET sql_mode = DEFAULT");
      }
    }
  }

  @Test
  void keysThatOnlyTheCollationEquatesAreAppliedInOrder() {
    assumeTrue(setup.vendor().isMySqlFamily());
    List<Map<String, Object>> rows = rows(ROWS, id -> id == ROWS ? "C1" : "c" + id);

    assertThat(
            write(
                GivenSql.class,
                sql -> sql.each("UPDATE item SET n = n + #{n} WHERE code = #{x}", rows)))
        .isEqualTo(ROWS);

    assertThat(db.number("SELECT n FROM item WHERE id = 1")).isEqualTo(1 + ROWS);
  }

  @Test
  void tableThatCannotRollBackIsRefused() {
    assumeTrue(setup.vendor().isMySqlFamily());
    db.execute("CREATE TABLE part (id INT PRIMARY KEY) ENGINE = MyISAM");

    assertRefused(
        () -> sent("INSERT IGNORE INTO part VALUES (#{id})", rows(ROWS, id -> id)),
        "GivenSql.each",
        "InnoDB");
    assertThat(db.number("SELECT COUNT(*) FROM part")).isZero();
  }

  @Test
  void catalogThatCannotBeReadOnlyCostsTheFold() {
    assumeTrue(setup.vendor().isMySqlFamily());
    spy.failNext("SHOW", new SQLException("denied"));

    assertNotFolded(SET_N);
  }

  @Test
  void foldThatTheServerRejectsFallsBackToTheRows() {
    spy.failNext("INSERT INTO item (id, n) VALUES (? + 10000, ?),", new SQLException("too long"));

    assertThat(sent(INSERT, rows(ROWS, id -> id)))
        .endsWith("INSERT INTO item (id, n) VALUES (? + 10000, ?)");
  }

  @ParameterizedTest
  @ValueSource(strings = {SET_N, DELETE, "UPDATE item SET n = #{n} WHERE code = #{code}"})
  void foldLocksOnlyItsOwnRows(String sql) {
    try (SqlSession session = factory.openSession()) {
      mapper(session, GivenSql.class).each(sql, rows(ROWS - 1, id -> id));

      assertThat(db.number("SELECT id FROM item WHERE id = " + ROWS + " FOR UPDATE NOWAIT"))
          .isEqualTo(ROWS);
    }
  }
}
