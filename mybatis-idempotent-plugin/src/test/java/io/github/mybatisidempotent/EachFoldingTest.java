package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.zaxxer.hikari.HikariDataSource;
import io.github.mybatisidempotent.fixtures.Vendor;
import io.github.mybatisidempotent.internal.dialect.ServerVersion;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Timestamp;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.SelectKey;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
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

  interface Loop {
    @DedupInsert(scope = "s", key = "code")
    @Insert(
        "<script>INSERT INTO part VALUES <foreach collection='list' item='r' separator=','>(#{r.id})</foreach></script>")
    int insert(List<Map<String, Object>> rows);

    @Insert("INSERT INTO part VALUES (#{id})")
    @SelectKey(statement = "SELECT 77", keyProperty = "x", before = true, resultType = int.class)
    int selectingKeys(@Each List<Map<String, Object>> rows);
  }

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

  private boolean joinsListsOfValues() {
    return setup.vendor() == Vendor.MYSQL
        && ServerVersion.parse((String) db.rows("SELECT VERSION()").get(0).get(0))
            .isAtLeast(8, 0, 32);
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
    if (setup.vendor() == Vendor.POSTGRESQL || joinsListsOfValues()) {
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
    db.execute(
        "CREATE TABLE part (id INT) ENGINE = MyISAM",
        "CREATE OR REPLACE VIEW parts AS SELECT id FROM part");

    for (int size : new int[] {1, ROWS}) {
      List<Map<String, Object>> rows = rows(size, id -> id);
      for (String sql :
          List.of(
              "INSERT INTO part (id) VALUES (#{id})",
              "INSERT IGNORE INTO part VALUES (#{id})",
              "INSERT INTO parts (id) VALUES (#{id})",
              "UPDATE item, part SET part.id = #{n} WHERE item.id = #{id}",
              "DELETE FROM part WHERE id = #{id}")) {
        assertRefused(() -> sent(sql, rows), "GivenSql.each", "InnoDB");
      }
      assertRefused(() -> write(Loop.class, loop -> loop.insert(rows)), "InnoDB");
      assertRefused(() -> write(Loop.class, loop -> loop.selectingKeys(rows)), "InnoDB");
    }
    assertThat(db.number("SELECT COUNT(*) FROM part")).isZero();
  }

  @Test
  void privilegesThatCannotBeReadOnlyCostTheFold() {
    assumeTrue(setup.vendor().isMySqlFamily());
    spy.failNext("SHOW GRANTS", new SQLException("denied"));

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

      String lock = db.isMySql5() ? " FOR UPDATE" : " FOR UPDATE NOWAIT";
      assertThat(db.number("SELECT id FROM item WHERE id = " + ROWS + lock)).isEqualTo(ROWS);
    }
  }

  @Test
  void doubleWithAScaleIsRoundedAndChecked() {
    assumeTrue(setup.vendor().isMySqlFamily());
    db.execute("ALTER TABLE item ADD ratio DOUBLE(10,2)");
    String sql = "UPDATE item SET ratio = #{x} WHERE id = #{id}";

    write(GivenSql.class, given -> given.each(sql, rows(ROWS, id -> id + 0.004)));

    assertThat(db.number("SELECT SUM(ratio * 1000) FROM item")).isEqualTo(36_000);
    thrown(PersistenceException.class, () -> sent(sql, rows(ROWS, id -> id * 1e300)));
  }

  @Test
  void valueThatDoesNotFitFailsAlthoughItsElementMatchesNoRow() {
    assumeTrue(setup.vendor() == Vendor.POSTGRESQL);
    List<Map<String, Object>> rows = rows(ROWS, id -> id == 1 ? 1L << 40 : (long) id);
    rows.get(0).put("id", 99);

    assertThatThrownBy(
            () ->
                write(
                    GivenSql.class,
                    given ->
                        given.each("UPDATE item SET parent = 1, m = #{x} WHERE id = #{id}", rows)))
        .hasMessageContaining("out of range");
  }

  @ParameterizedTest
  @CsvSource({
    "5.7.44-log, false",
    "8.0.31, false",
    "8.0.32-24, true",
    "9.6.0, true",
    "cloud, false"
  })
  void listOfValuesIsJoinedOnlyOnAServerThatIsKnownToGetItRight(String version, boolean joined) {
    assumeTrue(joined ? joinsListsOfValues() : setup.vendor() == Vendor.MYSQL);
    factory =
        Wrappers.factory(
            Wrappers.around(
                spy.watch(db.dataSource()),
                (target, call) ->
                    call.method.getName().equals("getDatabaseProductVersion")
                        ? version
                        : call.on(target)));

    assertThat(sent(SET_N, rows(ROWS, id -> id)))
        .last()
        .asString()
        .contains(joined ? "VALUES ROW" : "CASE");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void triggerThatIsHiddenFromTheUserSeesTheRowsInOrder(boolean privileged) {
    assumeTrue(setup.vendor().isMySqlFamily());
    String schema = (String) db.rows("SELECT DATABASE()").get(0).get(0);
    String user = "u" + schema.substring(schema.length() - 12) + (privileged ? 1 : 0);
    db.execute(
        "CREATE TRIGGER log AFTER UPDATE ON item FOR EACH ROW INSERT INTO orders (amount) VALUES (NEW.id)");
    List<String> accounts = List.of(user + "@'%'", user + "@localhost");
    for (String account : accounts) {
      db.execute(
          "CREATE USER " + account + " IDENTIFIED BY 'secret'",
          "GRANT SELECT, INSERT, UPDATE, DELETE%s ON %s.* TO %s"
              .formatted(privileged ? ", TRIGGER" : "", schema, account));
    }
    List<Map<String, Object>> rows = rows(ROWS, id -> id);
    Collections.reverse(rows);
    try (HikariDataSource pool = new HikariDataSource()) {
      pool.setJdbcUrl(
          db.url()
              .replaceAll("\\b(user|password)=[^&]*&?", "")
              .replace("?", "?user=" + user + "&password=secret&allowPublicKeyRetrieval=true&"));
      pool.setMaximumPoolSize(1);
      factory = Wrappers.factory(spy.watch(pool));

      write(GivenSql.class, given -> given.each(SET_N, rows));

      assertThat(db.rows("SELECT amount FROM orders ORDER BY id"))
          .map(row -> row.get(0))
          .containsExactly(8, 7, 6, 5, 4, 3, 2, 1);
      assertThat(
              foldedStatements(
                  "UPDATE account SET point = #{n} WHERE id = #{id}", rows(3, id -> id)))
          .isEqualTo(privileged ? 1 : 0);
      assertThat(foldedStatements("INSERT INTO orders (amount) VALUES (#{n})", rows)).isEqualTo(1);
    } finally {
      accounts.forEach(account -> db.execute("DROP USER " + account));
    }
  }

  @Test
  void valuesWhoseUseAListWouldChangeAreNotFolded() {
    assumeChangesFold();
    assertNotFolded(
        "UPDATE item SET n = #{n} WHERE id = #{id} AND (m > 0 OR m = #{x})",
        id -> id == 1 ? null : id);
    assertThat(
            foldedStatements(
                "UPDATE item SET n = n + #{x} WHERE id = #{id}",
                rows(ROWS, id -> id == 1 ? null : id)))
        .isZero();
    db.execute("ALTER TABLE item ADD weight DOUBLE PRECISION DEFAULT 0");
    assertNotFolded("UPDATE item SET weight = weight + #{x} WHERE id = #{id}", id -> id / 10.0);
    assertNotFolded("UPDATE item SET n = #{n} WHERE id = #{id} AND weight < #{x}", id -> id / 10.0);
  }

  @Test
  void rowsThatCannotBeFoldedGoAsOneBatch() {
    try (SqlSession session = factory.openSession()) {
      String sql = "UPDATE item SET n = m + #{n} WHERE id = #{id}";
      assertThat(mapper(session, GivenSql.class).each(sql, rows(ROWS, id -> id))).isEqualTo(ROWS);
      assertThat(spy.seen).doesNotContain("rollback");
      session.commit();
    }
    assertThat(db.number("SELECT COUNT(*) FROM item WHERE n = 2 * id")).isEqualTo(ROWS);
  }

  @Test
  void foldThatIsUndoneLeavesTheRunBeforeIt() {
    // Another class of value starts a new run, and a text key that misses undoes its fold.
    List<Map<String, Object>> rows =
        rows(ROWS + 1, id -> id <= 4 ? (Object) id : (Object) (long) id);
    assertThat(
            write(
                GivenSql.class,
                m -> m.each("UPDATE item SET n = n + #{x} WHERE code = #{code}", rows)))
        .isEqualTo(ROWS);
    assertThat(db.number("SELECT COUNT(*) FROM item WHERE n = id")).isEqualTo(ROWS);
  }

  @Test
  void foldLocksItsRowsInTheOrderOfTheirKeys() {
    assumeTrue(setup.vendor() == Vendor.POSTGRESQL || joinsListsOfValues());
    List<Map<String, Object>> rows = rows(ROWS, id -> id);
    Collections.reverse(rows);
    CompletableFuture<Integer> list;
    try (SqlSession rival = factory.openSession()) {
      GivenSql sql = mapper(rival, GivenSql.class);
      sql.one(row(SET_N, "id", 1, "n", 0));
      list = inBackground(() -> write(GivenSql.class, m -> m.each(SET_N, rows)));
      assertThatThrownBy(() -> list.get(300, TimeUnit.MILLISECONDS))
          .isInstanceOf(TimeoutException.class);
      assertThat(db.rows("SELECT id FROM item WHERE id > 1 FOR UPDATE SKIP LOCKED"))
          .hasSize(ROWS - 1);
    }
    assertThat(list.join()).isEqualTo(ROWS);
  }

  @Test
  void constantCompletesAKeyOnlyIfItEqualsOneValue() {
    assumeChangesFold();
    db.execute(
        "UPDATE item SET parent = 1",
        "ALTER TABLE item ADD shelf VARCHAR(9) DEFAULT '5'",
        "CREATE UNIQUE INDEX by_parent ON item (parent, m)",
        "CREATE UNIQUE INDEX by_shelf ON item (shelf, m)");
    assertFolded("UPDATE item SET n = #{n} WHERE parent = 1 AND m = #{x}");
    assertFolded("UPDATE item SET n = #{n} WHERE shelf = '5' AND m = #{x}");
    assertNotFolded("UPDATE item SET n = #{n} WHERE m = #{x}");
    if (setup.vendor().isMySqlFamily()) {
      assertNotFolded("UPDATE item SET n = #{n} WHERE shelf = 5 AND m = #{x}");
    }
  }

  @Test
  void changeThatReachesAUniqueGeneratedColumnIsNotFolded() {
    assumeChangesFold();
    db.execute(
        "ALTER TABLE item ADD twice INT GENERATED ALWAYS AS (m * 2) STORED",
        "CREATE UNIQUE INDEX by_twice ON item (twice)");
    assertNotFolded("UPDATE item SET m = #{x} WHERE id = #{id}", id -> id - 1);
  }
}
