package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.sql.Connection;
import java.util.List;
import java.util.Map;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.annotations.UpdateProvider;
import org.apache.ibatis.executor.statement.StatementHandler;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.StatementType;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Intercepts;
import org.apache.ibatis.plugin.Invocation;
import org.apache.ibatis.plugin.Signature;
import org.apache.ibatis.reflection.SystemMetaObject;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Once a method guards a table, its other writers raise the version with no annotation. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class GuardedTableTest extends Contract {
  interface Guard {
    @VersionGuarded
    @Update("UPDATE account SET point = #{point} WHERE id = #{id}")
    int save(@Param("id") long id, @Param("point") int point, @Param("version") long version);
  }

  interface Writers {
    @Update("${sql}")
    int run(Map<String, Object> row);

    @Update("${sql}")
    @Options(statementType = StatementType.STATEMENT)
    int runUnprepared(Map<String, Object> row);

    @Select("${sql}")
    List<Long> query(Map<String, Object> row);

    @Select("SELECT version FROM ${source}")
    List<Long> versionsIn(@Param("source") String source);

    @Update("UPDATE account SET point = point + #{by} WHERE id = #{id}")
    int add(@Param("id") long id, @Param("by") int by);

    @UpdateProvider(type = Provider.class, method = "add")
    int addByProvider(@Param("id") long id);

    @VersionIgnored
    @Update("UPDATE account SET name = 'seen' WHERE id = #{id}")
    int touch(long id);

    @VersionIgnored
    @DedupInsert(scope = "touch", key = "id")
    @Update("UPDATE account SET name = 'seen' WHERE id = #{id}")
    int touchOnce(@Param("id") long id);

    @DedupInsert(scope = "add", key = "request")
    @Update("UPDATE account SET point = point + 1 WHERE id = #{id}")
    int addOnce(@Param("request") String request, @Param("id") long id);

    @Update("UPDATE account SET point = point + 1 WHERE id = #{id}")
    int addToEach(@Each @Param("id") List<Long> ids);

    @ExpectRows
    @Update("UPDATE account SET point = point - 150 WHERE id = #{id} AND point >= 150")
    int take(long id);

    @UniqueInsert(columns = "id", onDuplicate = OnDuplicate.UPDATE)
    @Insert("INSERT INTO account (id, point, version) VALUES (#{id}, 5, 0)")
    int put(long id);

    @VersionIgnored
    @UniqueInsert(columns = "id", onDuplicate = OnDuplicate.UPDATE)
    @Insert("INSERT INTO account (id, point, version) VALUES (#{id}, 5, 0)")
    int importRow(long id);
  }

  public static class Provider {
    public static String add() {
      return "update account set point = point + 1 where id = #{id}";
    }
  }

  @BeforeEach
  void guard() {
    factory.getConfiguration().addMapper(Guard.class);
    factory.getConfiguration().addMapper(Writers.class);
  }

  private int run(String sql, Object... namesAndValues) {
    return write(Writers.class, m -> m.run(row(sql, namesAndValues)));
  }

  private boolean isMySql() {
    return setup.vendor().isMySqlFamily();
  }

  private boolean isPostgreSql() {
    return setup.vendor() == Vendor.POSTGRESQL;
  }

  @Test
  void writeBeforeTheFirstGuardedCallIsNotOverwritten() {
    write(Writers.class, m -> m.add(1, 5));
    stale(() -> write(Guard.class, m -> m.save(1, 0, 7)));
    assertAccount(1, 105, 8);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "UPDATE account SET point = 9 WHERE id = 1",
        "/* first */ update\r\naccount set point=9 where id=1; -- last",
        "UPDATE account AS a SET point = 9 WHERE a.id = #{id}",
        "UPDATE account SET version = 0, point = 9 WHERE id = 1",
        "UPDATE account SET version = #{id}, point = #{nine} WHERE id = #{id}",
        "UPDATE account SET point = 9, version = version + 1 WHERE id = 1 AND version = 7",
        "UPDATE account SET point = (SELECT 9) WHERE name = 'a' AND name <> 'WHERE x; SET'"
      })
  void anyUpdateRaisesTheVersionByOne(String sql) {
    assertThat(run(sql, "id", 1, "nine", 9)).isOne();
    assertAccount(1, 9, 8);
    assertAccount(2, 200, 7);
  }

  @Test
  void everyKindOfMethodRaisesIt() {
    call(
        Writers.class,
        m ->
            m.addByProvider(1)
                + m.addOnce("r", 1)
                + m.addToEach(List.of(1L, 2L, 1L))
                + m.take(2)
                + m.runUnprepared(row("UPDATE account SET point = 0 WHERE id = 3")));
    assertAccount(1, 104, 11);
    assertAccount(2, 51, 9);
    assertAccount(3, 0, 8);
  }

  @ParameterizedTest
  @EnumSource(ExecutorType.class)
  void everyExecutorRaisesIt(ExecutorType type) {
    try (SqlSession session = factory.openSession(type)) {
      Writers writers = session.getMapper(Writers.class);
      writers.add(1, 1);
      writers.add(1, 1);
      session.getMapper(Guard.class).save(1, 50, 9);
      writers.add(1, 1);
      if (type == ExecutorType.BATCH) {
        assertThat(session.flushStatements())
            .map(result -> result.getUpdateCounts().length)
            .containsExactly(2, 1, 1);
      }
      session.commit();
    }
    assertAccount(1, 51, 11);
  }

  @Test
  void ignoredStatementsAreLeftAsWritten() {
    call(Writers.class, m -> m.touch(1) + m.touchOnce(1) + m.importRow(2));
    assertAccount(1, 100, 7);
    assertAccount(2, 5, 0);

    factory =
        factory(
            new Configuration(),
            IdempotentInterceptor.builder()
                .versionIgnored(Writers.class.getName() + ".add")
                .build());
    guard();
    write(Writers.class, m -> m.add(1, 1));
    assertAccount(1, 101, 7);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "UPDATE orders SET amount = 1 WHERE id IN (SELECT id FROM account)",
        "UPDATE orders SET request_id = 'UPDATE account SET';",
        "INSERT INTO orders (amount) SELECT point FROM account",
        "INSERT INTO account (id, point) VALUES (9, 9)",
        "DELETE FROM account WHERE id = 3"
      })
  void otherStatementsKeepTheirSql(String sql) {
    run(sql);
    assertThat(spy.seen).contains(sql);
  }

  @Test
  void joinRaisesOnlyTheTablesThatItWrites() {
    db.execute("INSERT INTO orders (amount) VALUES (1)");
    if (isMySql()) {
      run("UPDATE orders o JOIN account a ON a.id = o.amount SET request_id = 'x'");
      run("UPDATE account a JOIN orders o ON a.id = o.amount SET o.request_id = 'y'");
      assertAccount(1, 100, 7);
      run("UPDATE orders o JOIN account a ON a.id = o.amount SET point = 8");
      run(
          "UPDATE orders, account SET orders.request_id = 'z', account.point = 9 WHERE account.id = amount");
      run("UPDATE account a JOIN account b ON b.id = 2 SET a.point = b.point WHERE a.id = 1");
    } else {
      assumeTrue(isPostgreSql());
      run("UPDATE orders o SET request_id = 'x' FROM account a WHERE a.id = o.amount");
      assertAccount(1, 100, 7);
      run("UPDATE account a SET point = 8 FROM orders o WHERE a.id = o.amount");
      run(
          "WITH w AS (UPDATE account SET point = 9 WHERE id = 1 RETURNING id) UPDATE orders SET request_id = 'z'");
      run("UPDATE account a SET point = b.point FROM account b WHERE a.id = 1 AND b.id = 2");
    }
    assertAccount(1, 200, 10);
    assertAccount(2, 200, 7);
  }

  @Test
  void eachStatementOfAStringRaisesIt() {
    try (TestDatabase several =
        isMySql() ? TestDatabase.create(setup.vendor(), "allowMultiQueries=true") : setup.open()) {
      several.execute(
          "CREATE TABLE account (id BIGINT PRIMARY KEY, point INT, version INT)",
          "INSERT INTO account VALUES (1, 0, 7), (2, 0, 7)");
      factory = Wrappers.factory(several.dataSource());
      guard();
      run(
          "DELETE FROM account WHERE id = 5; UPDATE account SET version = #{one}, point = #{two} WHERE id = #{one};"
              + " UPDATE account SET point = point + #{one};",
          "one",
          1,
          "two",
          2);
      assertThat(several.rows("SELECT point, version FROM account ORDER BY id"))
          .containsExactly(List.of(3, 9), List.of(1, 8));
    }
  }

  @Test
  void selectThatUpdatesRaisesIt() {
    assumeTrue(!isMySql());
    String sql =
        isPostgreSql()
            ? "UPDATE account SET point = 9 WHERE id = 1 RETURNING version"
            : "WITH one AS (SELECT 1 x) SELECT version FROM FINAL TABLE (UPDATE account SET point = 9 WHERE id = 1)";
    assertThat(this.<Writers, List<Long>>call(Writers.class, m -> m.query(row(sql))))
        .containsExactly(8L);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT version FROM FINAL TABLE (%s)",
        "select version from final table\r\n(%s)",
        "SELECT version FROM FINAL TABLE /* new */ (%s)",
        "SELECT version FROM FINAL TABLE -- new\n (%s)",
        "SELECT (SELECT version FROM FINAL TABLE(%s))"
      })
  void updateInsideAQueryRaisesIt(String query) {
    assumeTrue(setup.vendor() == Vendor.H2);
    String sql = query.formatted("UPDATE account SET point = 9 WHERE id = 1");
    assertThat(this.<Writers, List<Long>>call(Writers.class, m -> m.query(row(sql))))
        .containsExactly(8L);
  }

  @Test
  void updateInsideAnotherTablesInsertOrAPartOfAQueryRaisesIt() {
    assumeTrue(setup.vendor() == Vendor.H2);
    String changed = "FINAL TABLE (UPDATE account SET point = 9 WHERE id = 1)";
    run("INSERT INTO orders (amount) SELECT point FROM " + changed);
    assertAccount(1, 9, 8);
    assertThat(this.<Writers, List<Long>>call(Writers.class, m -> m.versionsIn(changed)))
        .containsExactly(9L);
  }

  @Test
  void upsertRaisesItAndNeverSetsItBack() {
    assertThat(write(Writers.class, m -> m.put(1) + m.put(4))).isEqualTo(2);
    assertAccount(1, 5, 8);
    assertAccount(4, 5, 0);

    String insert =
        "INSERT INTO account (id, point, version) VALUES (2, 6, #{zero}), (5, 6, #{zero})";
    run(
        switch (setup.vendor()) {
          case MYSQL, MARIADB ->
              insert + " ON DUPLICATE KEY UPDATE point = VALUES(point), version = VALUES(version)";
          case POSTGRESQL ->
              insert
                  + " ON CONFLICT (id) DO UPDATE SET point = EXCLUDED.point, version = #{zero} WHERE account.id > #{zero}";
          case H2 ->
              "MERGE INTO account a USING (SELECT 2 id UNION SELECT 5) n ON a.id = n.id WHEN MATCHED THEN UPDATE SET point = CASE WHEN a.id > 0 THEN 6 END"
                  + " WHEN NOT MATCHED THEN INSERT (id, point, version) VALUES (n.id, 6, 0)";
        },
        "zero",
        0);
    assertAccount(2, 6, 8);
    assertAccount(5, 6, 0);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "REPLACE INTO account (id, point, version) VALUES (1, 9, 0)",
        "MERGE INTO account (id, point, version) KEY (id) VALUES (1, 9, 0)",
        "UPDATE account SET point = 9 WHERE name = 'open",
        "DO 'BEGIN UPDATE account SET point = 9; END'"
      })
  void whatCannotRaiseItIsRefused(String sql) {
    assertRefused(() -> run(sql), "Writers.run", "@VersionIgnored");
    assertAccount(1, 100, 7);
  }

  interface Unusual {
    @Update("{#{out, mode=OUT, jdbcType=INTEGER} = call ${function}(-3)}")
    @Options(statementType = StatementType.CALLABLE)
    void call(Map<String, Object> arguments);

    @Update("UPDATE account SET point = 9 WHERE id = #{id}")
    @Options(statementType = StatementType.CALLABLE)
    void saveAsACall(long id);

    @Update(
        "SELECT id FROM account WHERE id = 1 FOR UPDATE; -- then\nUPDATE account SET point = 9 WHERE id = 1")
    void lockAndSave();

    @Update("SELECT 1; UPDATE ${table} SET point = 9 WHERE id = 1")
    void lockAndSaveTo(@Param("table") String table);
  }

  @Test
  void callableStatementStillRuns() {
    Map<String, Object> arguments = row("", "function", "abs");
    assumeTrue(!isMySql());
    try (SqlSession session = factory.openSession(true)) {
      mapper(session, Unusual.class).call(arguments);
      mapper(session, Unusual.class).saveAsACall(1);
    }
    assertThat(arguments).containsEntry("out", 3);
    assertAccount(1, 9, 8);
  }

  @Test
  void statementThatIsNotPreparedStaysSo() {
    assumeTrue(isPostgreSql());
    String sql = "UPDATE orders SET amount = 1 WHERE '{}'::jsonb ? 'key'";
    assertThat(write(Writers.class, m -> m.runUnprepared(row(sql)))).isZero();
  }

  @Test
  void updateAfterAnyOtherStatementRaisesIt() {
    assumeTrue(isPostgreSql());
    try (SqlSession session = factory.openSession(true)) {
      mapper(session, Unusual.class).lockAndSave();
      mapper(session, Unusual.class).lockAndSaveTo("account");
    }
    assertAccount(1, 9, 9);

    String update = "UPDATE account SET point = 9 WHERE id = 2";
    run("CREATE TEMPORARY TABLE due ON COMMIT DROP AS SELECT 1 AS event; " + update);
    run("CREATE FUNCTION one() RETURNS INT AS 'SELECT 1' LANGUAGE SQL; " + update);
    run("EXPLAIN ANALYZE " + update);
    assertAccount(2, 9, 10);
  }

  @Test
  void statementThatOnlyHasTheWordUpdateRuns() {
    String sql = isPostgreSql() ? "ANALYZE account" : "ANALYZE TABLE account";
    run(sql + " -- after the update");
    assertThat(spy.seen).contains(sql + " -- after the update");
    if (isPostgreSql()) {
      try (SqlSession session = factory.openSession()) {
        session.getMapper(Writers.class).run(row("LOCK account IN SHARE UPDATE EXCLUSIVE MODE"));
      }
    }
  }

  interface Replaces {
    @Insert(
        "<script>REPLACE INTO account (id) VALUES <foreach collection='list' item='id' separator=','>(#{id})</foreach></script>")
    int put(List<Long> ids);
  }

  @Test
  void replaceIsRefusedAtTheFirstSession() {
    factory.getConfiguration().addMapper(Replaces.class);
    assertRefused(factory::openSession, "Replaces.put", "set their versions back");
  }

  @Test
  void namesMatchAsTheDatabaseMatchesThem() {
    String schema =
        String.valueOf(
            db.rows(isMySql() ? "SELECT DATABASE()" : "SELECT CURRENT_SCHEMA").get(0).get(0));
    String quoted = isMySql() ? "`account`" : isPostgreSql() ? "\"account\"" : "ACCOUNT";
    run("UPDATE " + schema + "." + quoted + " SET point = 9 WHERE id = 1");
    assertAccount(1, 9, 8);

    String other = "other_" + Integer.toHexString(System.identityHashCode(db));
    String namesake = isMySql() ? "ACCOUNT" : "\"Account\"";
    db.execute("CREATE SCHEMA " + other);
    try {
      for (String table : List.of(other + ".account", namesake)) {
        db.execute(
            "CREATE TABLE " + table + " (point INT, version INT)",
            "INSERT INTO " + table + " VALUES (0, 3)");
        run("UPDATE " + table + " SET point = 9");
        assertThat(db.rows("SELECT * FROM " + table)).containsExactly(List.of(9, 3));
      }
    } finally {
      db.execute(
          "DROP TABLE IF EXISTS " + namesake,
          "DROP SCHEMA " + other + (isMySql() ? "" : " CASCADE"));
    }
  }

  interface ByProvider {
    @VersionGuarded
    @UpdateProvider(type = Provider.class, method = "add")
    int add(@Param("id") long id, @Param("version") long version);
  }

  @Test
  void providerThatAlwaysNamesOneTableGuardsItFromTheStart() {
    factory = factory(new Configuration(), new IdempotentInterceptor());
    factory.getConfiguration().addMapper(ByProvider.class);
    write(Writers.class, m -> m.add(1, 5));
    stale(() -> write(ByProvider.class, m -> m.add(1, 7)));
    assertAccount(1, 105, 8);
  }

  interface AnyTable {
    @VersionGuarded
    @Update("UPDATE ${table} SET point = 9 WHERE id = 1")
    int save(@Param("table") String table, @Param("version") long version);
  }

  @Test
  void tableThatOnlyTheCallTellsHasToBeDeclaredIfItHasOtherWriters() {
    factory = factory(new Configuration(), new IdempotentInterceptor());
    assertThat(write(AnyTable.class, m -> m.save("account", 7))).isOne();

    write(Writers.class, m -> m.add(1, 1));
    assertRefused(
        () -> write(AnyTable.class, m -> m.save("account", 8)),
        "AnyTable.save",
        "Writers.add",
        "versionedTables");
    assertAccount(1, 10, 8);

    factory =
        factory(
            new Configuration(), IdempotentInterceptor.builder().versionedTables("acc*").build());
    write(Writers.class, m -> m.add(1, 1));
    stale(() -> write(AnyTable.class, m -> m.save("account", 8)));
  }

  @Intercepts(
      @Signature(
          type = StatementHandler.class,
          method = "prepare",
          args = {Connection.class, Integer.class}))
  static class Renames implements Interceptor {
    @Override
    public Object intercept(Invocation invocation) throws Throwable {
      BoundSql sql = ((StatementHandler) invocation.getTarget()).getBoundSql();
      SystemMetaObject.forObject(sql)
          .setValue("sql", sql.getSql().replaceAll("wallet|purse", "account"));
      return invocation.proceed();
    }
  }

  @Test
  void writeThatAPluginLeadsToTheTableIsRefusedUntilItsOwnNameIsDeclared() {
    factory = factory(new Configuration(), new IdempotentInterceptor(), new Renames());
    guard();
    assertRefused(() -> run("UPDATE wallet SET point = 9"), "Writers.run", "Another plugin");
    assertRefused(
        () -> write(Writers.class, m -> m.runUnprepared(row("UPDATE wallet SET point = 9"))),
        "Another plugin");
    assertAccount(1, 100, 7);

    factory =
        factory(
            new Configuration(),
            IdempotentInterceptor.builder().versionedTables("wallet*").build(),
            new Renames());
    guard();
    run("UPDATE wallet SET point = 9");
    assertAccount(1, 9, 8);
  }

  @Test
  void checkIsRefusedOnceAPluginHasLedAnotherNameToItsTable() {
    interface Wallets {
      @VersionGuarded
      @Update("UPDATE wallet SET point = 0 WHERE id = 1")
      int save(@Param("version") long version);

      @Update("UPDATE purse SET point = 5 WHERE id = 1")
      int set();
    }
    factory = factory(new Configuration(), new IdempotentInterceptor(), new Renames());
    write(Wallets.class, m -> m.save(7) + m.set());
    assertRefused(() -> write(Wallets.class, m -> m.save(8)), "Wallets.set", "versionedTables");
    assertAccount(1, 5, 8);
  }

  @Test
  void coverageFollowsTheCallsOfGuardedMethodsAndDeletes() {
    write(AnyTable.class, m -> m.save("account", 7));
    run("DELETE FROM account WHERE id = 3");

    assertThat(VersionCoverage.of(factory).tables().get(0).writers())
        .containsEntry(AnyTable.class.getName() + ".save", VersionCoverage.Treatment.CHECKED)
        .containsEntry(Writers.class.getName() + ".run", VersionCoverage.Treatment.EXEMPT);
  }

  @Test
  void coverageListsEveryWriter() {
    String writers = Writers.class.getName() + ".";
    VersionCoverage before = VersionCoverage.of(factory);
    assertThat(before.undetermined())
        .containsExactly(writers + "addByProvider", writers + "run", writers + "runUnprepared");
    assertThat(before.tables())
        .singleElement()
        .hasToString("account (version): 1 checked, 5 raised, 3 exempt");

    write(Writers.class, m -> m.addByProvider(1));
    assertThat(VersionCoverage.of(factory).tables().get(0).writers())
        .containsEntry(Guard.class.getName() + ".save", VersionCoverage.Treatment.CHECKED)
        .containsEntry(writers + "touch", VersionCoverage.Treatment.EXEMPT)
        .containsEntry(writers + "put", VersionCoverage.Treatment.RAISED)
        .containsEntry(writers + "addByProvider", VersionCoverage.Treatment.RAISED);
  }
}
