package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** On PostgreSQL, what was found on one tenant's search path does not vouch for another's. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.SearchPathTest#postgreSql")
class SearchPathTest extends Contract {
  interface Guard {
    @VersionGuarded
    @Update("UPDATE stock SET n = 0 WHERE id = 1")
    int save(@Param("version") long version);
  }

  interface OfShelf {
    @Update("UPDATE shelf SET n = 5 WHERE id = 1")
    int set();
  }

  interface Any {
    @Update("UPDATE ${table} SET n = 5 WHERE id = 1")
    int set(@Param("table") String table);

    @Update("SET LOCAL search_path = ${schema}; UPDATE ${table} SET n = 5 WHERE id = 1")
    int setIn(@Param("schema") String schema, @Param("table") String table);
  }

  interface OfStockInB {
    @Update("UPDATE b.stock SET n = 5 WHERE id = 1")
    int set();
  }

  static Stream<Setup> postgreSql() {
    return Stream.of(new Setup(Vendor.POSTGRESQL, "", null));
  }

  @BeforeEach
  void createTenants() {
    for (String tenant : List.of("a", "b")) {
      db.execute(
          "CREATE SCHEMA " + tenant,
          "CREATE TABLE " + tenant + ".stock (id INT PRIMARY KEY, n INT, version INT)",
          "INSERT INTO " + tenant + ".stock VALUES (1, 1, 0)");
    }
    db.execute("CREATE TABLE a.shelf (id INT, n INT, version INT)");
  }

  @AfterEach
  void dropTenants() {
    db.execute("DROP SCHEMA a, b CASCADE");
  }

  private <M> int on(String path, Class<M> type, ToIntFunction<M> work) {
    try (SqlSession session = factory.openSession();
        Statement statement = session.getConnection().createStatement()) {
      statement.execute("SET LOCAL search_path = " + path);
      int rows = work.applyAsInt(session.getMapper(type));
      session.commit();
      return rows;
    } catch (SQLException e) {
      throw new AssertionError(e);
    }
  }

  private void shelfOfBIsAView() {
    db.execute("CREATE VIEW b.shelf AS SELECT * FROM b.stock");
  }

  private void assertStock(String tenant, int n, int version) {
    assertThat(db.rows("SELECT n, version FROM " + tenant + ".stock"))
        .containsExactly(List.of(n, version));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "public, "})
  void saveIsRefusedOnlyForTheTenantWhoseViewIsUpdated(String first) {
    shelfOfBIsAView();
    useDeclaring("", Guard.class, OfShelf.class);
    assertThat(on(first + "a", Guard.class, m -> m.save(0))).isOne();
    on(first + "b", OfShelf.class, OfShelf::set);
    assertRefused(() -> on(first + "b", Guard.class, m -> m.save(0)), "declare shelf");
    assertStock("b", 5, 0);
    assertThat(on(first + "a", Guard.class, m -> m.save(1))).isOne();
  }

  @Test
  void updateIsRefusedOnlyForTheTenantWhereItsTableIsAView() {
    shelfOfBIsAView();
    useDeclaring("", Guard.class, Any.class);
    assertThat(on("a", Any.class, m -> m.set("shelf"))).isZero();
    assertRefused(() -> on("b", Any.class, m -> m.set("shelf")), "declare shelf");
    assertStock("b", 1, 0);
    assertThat(on("a", Any.class, m -> m.set("shelf"))).isZero();
  }

  @Test
  void viewThatIsDeclaredForOneTenantDoesNotCoverAnother() {
    shelfOfBIsAView();
    db.execute("DROP TABLE a.shelf", "CREATE VIEW a.shelf AS SELECT * FROM a.stock");
    useDeclaring("a.shelf", Guard.class, OfShelf.class);
    on("b", OfShelf.class, OfShelf::set);
    assertThat(on("a", Guard.class, m -> m.save(0))).isOne();
    assertRefused(() -> on("b", Guard.class, m -> m.save(0)), "declare shelf");
  }

  @Test
  void callThatFindsNoTableVouchesForNobody() {
    db.execute("DROP TABLE a.stock");
    shelfOfBIsAView();
    useDeclaring("", Guard.class, OfShelf.class);
    assertThat(thrown(RuntimeException.class, () -> on("a", Guard.class, m -> m.save(0))))
        .hasMessageContaining("does not exist");
    assertRefused(() -> on("b", Guard.class, m -> m.save(0)), "declare shelf");
  }

  @Test
  void callBeforeTheTableIsMadeVouchesForNothing() {
    db.execute("DROP TABLE a.stock", "ALTER TABLE b.stock RENAME TO later");
    useDeclaring("", Guard.class, OfShelf.class);
    assertThat(thrown(RuntimeException.class, () -> on("b", Guard.class, m -> m.save(0))))
        .hasMessageContaining("does not exist");
    db.execute("ALTER TABLE b.later RENAME TO stock");
    shelfOfBIsAView();
    assertRefused(() -> on("b", Guard.class, m -> m.save(0)), "declare shelf");
  }

  @Test
  void nameWithASchemaIsRaisedWheneverThatSchemaIsCurrent() {
    useDeclaring("", Guard.class, Any.class);
    assertRefused(() -> on("a", Any.class, m -> m.set("b.stock")), "Declare b.stock");
    on("b", Any.class, m -> m.set("b.stock"));
    assertStock("b", 5, 1);
  }

  @Test
  void declaredTableIsRaisedAfterACallThatDidNotFindIt() {
    db.execute("DROP TABLE a.stock");
    useDeclaring("b.stock", Any.class);
    thrown(RuntimeException.class, () -> on("a", Any.class, m -> m.set("stock")));
    on("b", Any.class, m -> m.set("stock"));
    assertStock("b", 5, 1);
  }

  @Test
  void pathsWithOneFirstSchemaMayLeadToUnlikeTables() {
    db.execute(
        "ALTER TABLE b.stock DROP CONSTRAINT stock_pkey", "INSERT INTO b.stock VALUES (1, 1, 3)");
    useDeclaring("", Guard.class);
    assertThat(on("public, a", Guard.class, m -> m.save(0))).isOne();
    stale(() -> on("public, b", Guard.class, m -> m.save(0)));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void tenantsThatAreAlikeCostNoStatement(boolean declaredViews) {
    if (declaredViews) {
      shelfOfBIsAView();
      db.execute("DROP TABLE a.shelf", "CREATE VIEW a.shelf AS SELECT * FROM a.stock");
    } else {
      db.execute("CREATE TABLE b.shelf (LIKE a.shelf)");
    }
    useDeclaring(declaredViews ? "shelf" : "", Guard.class, OfShelf.class, Any.class);
    on("a", Guard.class, m -> m.save(0));
    on("a", Any.class, m -> m.set("shelf"));
    spy.seen.clear();
    on("b", Guard.class, m -> m.save(0));
    on("b", Any.class, m -> m.set("shelf"));
    assertThat(spy.seen).filteredOn(seen -> seen.contains("SELECT")).isEmpty();
  }

  @Test
  void sqlThatSetsItsOwnPathIsHeldAgainstEverySchema() {
    shelfOfBIsAView();
    useDeclaring("", Guard.class, Any.class);
    for (String path : List.of("public", "a")) {
      assertRefused(() -> on(path, Any.class, m -> m.setIn("b", "shelf")), "declare shelf");
    }
    useDeclaring("shelf", Guard.class, Any.class);
    on("a", Any.class, m -> m.setIn("b", "shelf"));
    assertStock("b", 5, 1);
  }

  @Test
  void declaredViewDoesNotCoverItsNamesakeOverTheSameTable() {
    db.execute(
        "DROP TABLE a.shelf",
        "CREATE VIEW a.shelf AS SELECT * FROM a.stock",
        "CREATE VIEW b.shelf AS SELECT * FROM a.stock");
    useDeclaring("a.shelf", Guard.class, OfShelf.class);
    on("b", OfShelf.class, OfShelf::set);
    assertRefused(() -> on("a", Guard.class, m -> m.save(0)), "declare shelf");
  }

  @Test
  void namesWithAndWithoutTheOnlySchemaCostNoStatement() {
    db.execute(
        "DROP TABLE a.stock, a.shelf, b.stock",
        "CREATE TABLE b.stock (id INT PRIMARY KEY, n INT, version INT) PARTITION BY RANGE (id)",
        "CREATE TABLE b.low PARTITION OF b.stock FOR VALUES FROM (0) TO (9)",
        "INSERT INTO b.stock VALUES (1, 1, 0)");
    shelfOfBIsAView();
    useDeclaring("b.shelf", Guard.class, OfShelf.class, OfStockInB.class);
    on("b", Guard.class, m -> m.save(0));
    spy.seen.clear();
    on("b", Guard.class, m -> m.save(1));
    assertThat(spy.seen).filteredOn(seen -> seen.contains("SELECT")).isEmpty();
  }
}
