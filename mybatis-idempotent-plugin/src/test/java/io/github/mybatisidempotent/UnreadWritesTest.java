package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.SqlCommandType;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** SQL whose writes cannot be read never changes guarded rows, under any of their names. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.UnreadWritesTest#databases")
class UnreadWritesTest extends Contract {
  interface Guard {
    @VersionGuarded
    @Update("UPDATE account SET point = 0 WHERE id = 1")
    int save(@Param("version") long version);
  }

  interface Any {
    @Update("${sql}")
    int run(Map<String, Object> row);
  }

  static Stream<Setup> databases() {
    return Setup.databases()
        .map(
            each ->
                each.vendor().isMySqlFamily()
                    ? new Setup(each.vendor(), "allowMultiQueries=true", null)
                    : each);
  }

  @BeforeParameterizedClassInvocation
  void createOtherNames(Setup given) {
    db.execute(otherName(given, "members", "account"), otherName(given, "purchases", "orders"));
  }

  private static String otherName(Setup setup, String name, String table) {
    return setup.vendor() == Vendor.H2
        ? "CREATE SYNONYM " + name + " FOR " + table
        : "CREATE VIEW " + name + " AS SELECT * FROM " + table;
  }

  private int run(String sql) {
    return write(Any.class, m -> m.run(row(sql)));
  }

  /** Runs it as a statement of its own, which may have tags. */
  private int runAsStatement(String sql) {
    Configuration configuration = factory.getConfiguration();
    String id = "Jobs.run" + configuration.getMappedStatementNames().size();
    configuration.addMappedStatement(
        new MappedStatement.Builder(
                configuration,
                id,
                configuration
                    .getDefaultScriptingLanguageInstance()
                    .createSqlSource(configuration, sql, Map.class),
                SqlCommandType.UPDATE)
            .build());
    try (SqlSession session = factory.openSession(true)) {
      return session.update(id, Map.of("yes", true));
    }
  }

  /** The ways in which this database runs an UPDATE that is no statement of its own. */
  private List<String> blocks(String update) {
    String prepare = "PREPARE s FROM '" + update + "'; EXECUTE s";
    String variable = "SET @text = '" + update + "'; PREPARE s FROM @text; EXECUTE s";
    return switch (setup.vendor()) {
      case MYSQL -> List.of(prepare, variable);
      case MARIADB ->
          List.of(prepare, variable, "BEGIN NOT ATOMIC " + update + "; END", "ANALYZE " + update);
      case POSTGRESQL ->
          List.of(
              "DO $$ BEGIN " + update + "; END $$",
              "DO $$ BEGIN EXECUTE E'\\n" + update.replace(" ", "\\t") + "'; END $$",
              "do $job$\r\nbegin\r\n  perform 1;\r\n  execute '" + update + "';\r\nend $job$");
      case H2 ->
          List.of(
              "EXECUTE IMMEDIATE '" + update + "'",
              "SET @text = '" + update + "'; EXECUTE IMMEDIATE @text");
    };
  }

  @ParameterizedTest
  @ValueSource(strings = {"account", "members"})
  void blockThatUpdatesGuardedRowsIsRefused(String name) {
    for (String block : blocks("UPDATE " + name + " SET point = 5")) {
      useDeclaring("", Guard.class, Any.class);
      assertRefused(() -> run(block), "Any.run", "cannot be read", "@VersionIgnored");
      assertRefused(() -> runAsStatement(block), "Jobs.run", "cannot be read");
      useDeclaring("", Guard.class);
      assertRefused(
          () ->
              runAsStatement(
                  "<script>UPDATE orders SET amount = 1<if test='yes'>; "
                      + block
                      + "</if></script>"),
          "Jobs.run",
          "cannot be read");
    }
    assertAccount(1, 100, 7);
  }

  @ParameterizedTest
  @ValueSource(strings = {"account", "acc*", "*.account"})
  void blockIsHeldAgainstDeclaredTablesAndPatterns(String declared) {
    useDeclaring(declared, Any.class);
    for (String block : blocks("UPDATE members SET point = 5")) {
      assertRefused(() -> run(block), "Any.run", "cannot be read");
    }
    assertAccount(1, 100, 7);
  }

  @Test
  void blockThatUpdatesTheTableBehindAGuardedViewIsRefused() {
    useDeclaring("members", Any.class);
    assertRefused(() -> run(blocks("UPDATE account SET point = 5").get(0)), "cannot be read");
    assertAccount(1, 100, 7);
  }

  @Test
  void blockThatUpdatesAViewInAnotherSchemaIsRefused() {
    boolean mySql = setup.vendor().isMySqlFamily();
    Object own = db.rows(mySql ? "SELECT DATABASE()" : "SELECT CURRENT_SCHEMA").get(0).get(0);
    String other = "api_" + Long.toHexString(System.nanoTime());
    db.execute("CREATE SCHEMA " + other, otherName(setup, other + ".people", own + ".account"));
    try {
      useDeclaring("account", Any.class);
      String block = blocks("UPDATE " + other + ".people SET point = 5").get(0);
      assertRefused(() -> run(block), "cannot be read");
      assertAccount(1, 100, 7);
    } finally {
      db.execute("DROP SCHEMA " + other + (mySql ? "" : " CASCADE"));
    }
  }

  @Test
  void blockThatUpdatesAPartitionIsRefused() {
    assumeTrue(setup.vendor() == Vendor.POSTGRESQL);
    db.execute(
        "CREATE TABLE stock (id BIGINT PRIMARY KEY, point INT, version BIGINT) PARTITION BY RANGE (id)",
        "CREATE TABLE \"Low\" PARTITION OF stock FOR VALUES FROM (0) TO (10)");
    useDeclaring("stock", Any.class);
    assertRefused(() -> run(blocks("UPDATE \"Low\" SET point = 5").get(0)), "Low");
  }

  @Test
  void blockOnOtherTablesIsSentAsWrittenAndCheckedOnce() {
    db.execute("INSERT INTO orders (amount) VALUES (0)");
    List<String> blocks = blocks("UPDATE purchases SET amount = amount + 1 WHERE 0 < 111");
    for (String first : blocks) {
      useDeclaring("account", Any.class);
      runAsStatement(first);
      run(first);
      spy.seen.clear();
      String block = first.replace("111", "2.5");
      run(block);
      assertThat(spy.seen)
          .filteredOn(seen -> !seen.startsWith("setAutoCommit"))
          .containsExactly(block.replaceAll("\\s+", " "));
    }
    assertThat(db.number("SELECT amount FROM orders")).isEqualTo(3L * blocks.size());
  }

  @Test
  void unreadableSqlIsRefusedOnlyIfItUpdatesGuardedRows() {
    assumeTrue(setup.vendor().isMySqlFamily());
    useDeclaring("account", Any.class);
    String ambiguous = "'it\\'s members' -- isn't it";
    assertRefused(() -> run("UPDATE members SET point = 5, name = " + ambiguous), "cannot be read");
    assertAccount(1, 100, 7);
    String other = "UPDATE purchases SET request_id = " + ambiguous;
    assertThat(run(other)).isZero();
    assertThat(runAsStatement(other)).isZero();
  }

  @Test
  void writeThatOnlyThisDatabasesRulesShowIsRefused() {
    String sql =
        switch (setup.vendor()) {
          case POSTGRESQL ->
              "INSERT INTO members (id, point) SELECT 1, 4 # 1 ON CONFLICT (id) DO UPDATE SET point = 5";
          case MARIADB -> "SET STATEMENT max_statement_time = 9 FOR UPDATE members SET point = 5";
          case H2 -> "DELETE FROM orders // it's old\n; UPDATE members SET point = 5 // that's all";
          case MYSQL -> "DELETE FROM orders WHERE 1--1; UPDATE members SET point = 5";
        };
    useDeclaring("account", Any.class);
    assertRefused(() -> run(sql), "declare members");
    assertAccount(1, 100, 7);
  }
}
