package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.Map;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.SqlCommandType;
import org.apache.ibatis.scripting.xmltags.XMLLanguageDriver;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A guarded table's rows are never updated unseen through a view, a synonym or a partition. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class OtherNamesTest extends Contract {
  interface Guard {
    @VersionGuarded
    @Update("UPDATE account SET point = 0 WHERE id = 1")
    int save(@Param("version") long version);
  }

  interface GuardOfView {
    @VersionGuarded
    @Update("UPDATE members SET point = 0 WHERE id = 1")
    int save(@Param("version") long version);
  }

  interface GuardOfAny {
    @VersionGuarded
    @Update("UPDATE ${table} SET point = 0 WHERE id = 1")
    int save(@Param("table") String table, @Param("version") long version);
  }

  interface ThroughView {

    @Update("UPDATE members SET point = 5 WHERE id = 1")
    int set();
  }

  interface ThroughTable {
    @Update("UPDATE account SET point = 5 WHERE id = 1")
    int set();
  }

  interface ThroughPartition {
    @Update("UPDATE stock_low SET point = 5 WHERE id = 1")
    int set();
  }

  interface Harmless {
    @Update("UPDATE members SET point = 5, version = version + 1 WHERE id = 1")
    int byHand();

    @VersionBumped
    @Update("UPDATE members SET point = 5 WHERE id = 1")
    int bumped();

    @VersionIgnored
    @Update("UPDATE members SET point = 5 WHERE id = 1")
    int ignored();

    @Update("DELETE FROM members WHERE id = 3")
    int delete();

    @Update("UPDATE purchases SET amount = 1")
    int viewOfAnotherTable();
  }

  interface Any {
    @Update("${sql}")
    int run(Map<String, Object> row);

    @DedupInsert(scope = "any", key = "table")
    @Update("UPDATE ${table} SET point = 5 WHERE id = 1")
    int once(@Param("table") String table);
  }

  interface Dynamic {
    @Update(
        "<script>UPDATE members SET point = 5 <if test='raise'>, version = version + 1</if> WHERE id = 1</script>")
    int raiseIf(@Param("raise") boolean raise);

    @Update(
        "<script>UPDATE <if test='!view'>orders</if><if test='view'>members</if> SET id = id WHERE id = 1</script>")
    int tableIf(@Param("view") boolean view);

    @Update("INSERT INTO members (id, point, version) VALUES (1, 5, 0) ${onDuplicate}")
    int insert(@Param("onDuplicate") String onDuplicate);
  }

  interface Joins {
    @Update("UPDATE orders o JOIN members m ON m.id = o.tenant_id SET amount = 0")
    int onlyReadsView();
  }

  interface JoinThroughView {
    @Update("UPDATE orders o JOIN members m ON m.id = o.tenant_id SET point = 0")
    int set();
  }

  interface GuardedJoin {
    @VersionGuarded(column = "a.version")
    @Update(
        "UPDATE account a JOIN members m ON m.id = 2 SET a.point = 0, m.point = 5 WHERE a.id = 1")
    int save(@Param("version") long version);
  }

  interface OfOrders {
    @Update("UPDATE orders SET amount = 0")
    int set();
  }

  @BeforeParameterizedClassInvocation
  void createOtherNames(Setup given) {
    if (given.vendor() == Vendor.H2) {
      db.execute("CREATE SYNONYM members FOR account", "CREATE SYNONYM purchases FOR orders");
      return;
    }
    db.execute(
        "CREATE VIEW members AS SELECT a.id, a.point, a.version FROM account a",
        "CREATE VIEW points AS SELECT id, point FROM members",
        "CREATE VIEW purchases AS SELECT o.id, o.amount, o.request_id AS account FROM orders o");
    if (given.vendor() == Vendor.POSTGRESQL) {
      db.execute(
          "CREATE TABLE stock (id BIGINT PRIMARY KEY, point INT, version BIGINT) PARTITION BY RANGE (id)",
          "CREATE TABLE stock_low PARTITION OF stock FOR VALUES FROM (0) TO (10)",
          "CREATE TABLE stock_high PARTITION OF stock FOR VALUES FROM (10) TO (20)");
    }
  }

  private int run(String sql) {
    return write(Any.class, m -> m.run(row(sql)));
  }

  @Test
  void saveIsRefusedWhileAStatementUpdatesAViewOfItsTable() {
    useDeclaring("", Guard.class, ThroughView.class);
    write(ThroughView.class, ThroughView::set);
    assertRefused(
        () -> write(Guard.class, m -> m.save(7)), "Guard.save", "ThroughView.", "versionedTables");
    assertAccount(1, 5, 7);
  }

  @Test
  void saveThroughAViewIsRefusedWhileAStatementUpdatesTheTableBehindIt() {
    useDeclaring("", GuardOfView.class, ThroughTable.class);
    assertRefused(
        () -> write(GuardOfView.class, m -> m.save(7)), "ThroughTable.set", "declare account");
  }

  @Test
  void declaredViewHasItsVersionRaised() {
    useDeclaring("members", Guard.class, ThroughView.class);
    write(ThroughView.class, ThroughView::set);
    stale(() -> write(Guard.class, m -> m.save(7)));
    assertAccount(1, 5, 8);
  }

  @Test
  void statementsThatLoseNoUpdateAreLeftAlone() {
    useDeclaring("", Guard.class, Harmless.class, Any.class);
    assertThat(
            write(
                Harmless.class,
                m -> m.byHand() + m.bumped() + m.ignored() + m.delete() + m.viewOfAnotherTable()))
        .isEqualTo(4);
    assertThat(run("UPDATE members SET version = version + 1 WHERE id = 1")).isOne();
    assertThat(run("INSERT INTO members (id, point, version) VALUES (4, 0, 0)")).isOne();
    assertThat(run("update purchases set amount = 2")).isZero();
    assertThat(write(Guard.class, m -> m.save(10))).isOne();
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "account"})
  void updateWhoseTableOnlyTheCallTellsIsRefused(String declared) {
    useDeclaring(declared, Guard.class, Any.class);
    assertRefused(() -> run("update members set point = 5"), "Any.run", "declare members");
    assertRefused(() -> write(Any.class, m -> m.once("members")), "Any.once", "declare members");
    if (setup.vendor() != Vendor.H2) {
      assertRefused(() -> run("UPDATE points SET point = 5"), "declare points");
    }
    assertAccount(1, 100, 7);
    assertOrdersAndKeys(0, 0);
  }

  @Test
  void dynamicSqlIsJudgedByWhatTheCallRenders() {
    useDeclaring("", Guard.class, Dynamic.class);
    assertThat(write(Dynamic.class, m -> m.tableIf(false))).isZero();
    assertRefused(() -> write(Dynamic.class, m -> m.raiseIf(false)), "declare members");
    assertRefused(() -> write(Dynamic.class, m -> m.tableIf(true)), "declare members");
    assertAccount(1, 100, 7);
    assertThat(write(Dynamic.class, m -> m.raiseIf(true))).isOne();
    assertThat(write(Guard.class, m -> m.save(8))).isOne();
  }

  @Test
  void insertThatTheCallMakesAnUpsertIsRefused() {
    assumeTrue(setup.vendor() != Vendor.H2);
    useDeclaring("", Guard.class, Dynamic.class);
    String clause =
        setup.vendor().isMySqlFamily()
            ? "ON DUPLICATE KEY UPDATE point = 5"
            : "ON CONFLICT (id) DO UPDATE SET point = 5";
    assertRefused(() -> write(Dynamic.class, m -> m.insert(clause)), "declare members");
    assertAccount(1, 100, 7);
  }

  @Test
  void joinedViewCountsOnlyIfItHasAColumnThatIsSet() {
    assumeTrue(setup.vendor().isMySqlFamily());
    useDeclaring("", Guard.class, Joins.class, Any.class);
    assertThat(write(Guard.class, m -> m.save(7))).isOne();
    assertThat(run("UPDATE orders, points SET amount = 1")).isZero();
    assertRefused(() -> run("UPDATE orders, points SET point = 1"), "declare points");
    assertRefused(() -> run("UPDATE members SET point = 1"), "declare members");

    useDeclaring("", Guard.class, Joins.class, JoinThroughView.class);
    assertRefused(() -> write(Guard.class, m -> m.save(8)), "JoinThroughView.set");
  }

  @Test
  void guardedMethodThatAlsoUpdatesAViewIsRefused() {
    assumeTrue(setup.vendor().isMySqlFamily());
    useDeclaring("", GuardedJoin.class);
    assertRefused(() -> write(GuardedJoin.class, m -> m.save(7)), "declare members");
    assertAccount(2, 200, 7);
  }

  @Test
  void reportThatIsNamedLikeAnUpdatedTableIsNoWriter() {
    assumeTrue(setup.vendor() == Vendor.POSTGRESQL);
    String schema = "reports_" + Long.toHexString(System.nanoTime());
    db.execute(
        "CREATE SCHEMA " + schema,
        "CREATE VIEW "
            + schema
            + ".orders AS SELECT o.amount, a.name FROM orders o JOIN account a ON a.id = o.tenant_id");
    try {
      useDeclaring("", Guard.class, OfOrders.class);
      assertThat(write(Guard.class, m -> m.save(7))).isOne();
    } finally {
      db.execute("DROP SCHEMA " + schema + " CASCADE");
    }
  }

  @Test
  void partitionSharesRowsWithItsParentAndNotWithItsSibling() {
    assumeTrue(setup.vendor() == Vendor.POSTGRESQL);
    useDeclaring("stock", GuardOfAny.class, ThroughPartition.class);
    assertRefused(() -> write(GuardOfAny.class, m -> m.save("stock", 0)), "declare stock_low");

    useDeclaring("stock_high", Any.class);
    assertThat(run("UPDATE stock_low SET point = 1")).isZero();
    assertRefused(() -> run("UPDATE stock SET point = 1"), "declare stock ");
  }

  @Test
  void partitionThatIsMadeLaterIsRefusedToo() {
    assumeTrue(setup.vendor() == Vendor.POSTGRESQL);
    useDeclaring("stock", Any.class);
    String update = "UPDATE stock_new SET point = 1";
    assertThat(thrown(RuntimeException.class, () -> run(update)))
        .hasMessageContaining("does not exist");
    db.execute(
        "CREATE TABLE stock_new PARTITION OF stock FOR VALUES FROM (20) TO (30)",
        "INSERT INTO stock VALUES (20, 0, 0)");
    assertRefused(() -> run(update), "declare stock_new");

    useDeclaring("stock*", Any.class);
    run(update);
    assertThat(db.number("SELECT version FROM stock WHERE id = 20")).isOne();
  }

  @Test
  void saveIsRefusedIfACallUpdatedAViewBeforeTheTableWasGuarded() {
    useDeclaring("", Any.class);
    run("UPDATE members SET point = 5");
    assertRefused(() -> write(Guard.class, m -> m.save(7)), "Any.run", "members");
    assertAccount(1, 5, 7);
  }

  @Test
  void viewIsRefusedInXmlThatIsLoadedLate() {
    useDeclaring("", Guard.class);
    write(Guard.class, m -> m.save(7));
    Configuration configuration = factory.getConfiguration();
    String sql = "<script>UPDATE members <set>point = 5</set></script>";
    configuration.addMappedStatement(
        new MappedStatement.Builder(
                configuration,
                "late.set",
                new XMLLanguageDriver().createSqlSource(configuration, sql, Object.class),
                SqlCommandType.UPDATE)
            .build());

    try (SqlSession session = factory.openSession(true)) {
      assertRefused(() -> session.update("late.set"), "late.set", "members");
    }
  }
}
