package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.ObjectKeysTest.Renaming;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.lang.ref.WeakReference;
import java.sql.Connection;
import java.util.Calendar;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.apache.ibatis.annotations.Delete;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.annotations.UpdateProvider;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.assertj.core.api.ThrowingConsumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** A version that a flush gives to a changed object overwrites no row of another table. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class BatchAcrossTablesTest extends Contract {
  private static final String SET = " SET point = #{r.point} WHERE id = #{r.id}";

  static class Row {
    int id = 1;
    int point = 1;
    long version = 7;
    Calendar seen;
  }

  interface Rows {
    @VersionGuarded
    @Update("UPDATE sheet" + SET)
    int saveSheet(@Param("r") Row row);

    @VersionGuarded
    @Update("UPDATE page" + SET)
    int savePage(@Param("r") Row row);

    @VersionGuarded
    @Update("UPDATE page" + SET)
    int savePages(@Each @Param("r") List<Row> rows);

    @VersionGuarded
    @Update("UPDATE page SET point = #{r.point} WHERE id >= #{r.id}")
    int savePagesFrom(@Param("r") Row row);

    @VersionGuarded
    @Delete("DELETE FROM page WHERE id = #{r.id}")
    int deletePage(@Param("r") Row row);

    @VersionGuarded
    @Update(
        "<script>UPDATE <choose><when test='table == \"page\"'>page</when><otherwise>sheet</otherwise></choose>"
            + SET
            + "</script>")
    int saveChosen(@Param("table") String table, @Param("r") Row row);

    @VersionGuarded
    @UpdateProvider(type = Provider.class, method = "save")
    int saveProvided(@Param("table") String table, @Param("r") Row row);

    @VersionGuarded(property = "r.version")
    @UpdateProvider(type = Provider.class, method = "save")
    int saveByMap(Map<String, Object> arguments);
  }

  interface SetPath {
    @Update("/* tenant */ SET SCHEMA '${schema}'")
    void choose(String schema);
  }

  public static class Provider {
    public static String save(Map<String, Object> arguments) {
      return "UPDATE " + arguments.get("table") + SET;
    }
  }

  private final Renaming plugin = new Renaming();

  @BeforeEach
  void createBoth() {
    for (String table : List.of("sheet", "page")) {
      db.execute(
          "DROP TABLE IF EXISTS " + table,
          "CREATE TABLE " + table + " (id INT PRIMARY KEY, point INT, version INT)",
          "INSERT INTO " + table + " VALUES (1, 0, 7)");
    }
    plugin.table = "sheet";
    factory = factory(new Configuration(), new IdempotentInterceptor(), plugin);
  }

  @Test
  void howeverTheTableIsChosen() {
    assertRivalKept((m, to) -> m.saveChosen(to.name, to.row));
    assertRivalKept((m, to) -> m.saveProvided(to.name, to.row));
    assertRivalKept(
        (m, to) -> {
          plugin.table = to.name;
          m.saveSheet(to.row);
        });
  }

  @Test
  void whateverTheNextWriteIs() {
    for (BiConsumer<Rows, Row> next :
        List.<BiConsumer<Rows, Row>>of(
            Rows::savePage,
            Rows::savePagesFrom,
            Rows::deletePage,
            (m, row) -> m.savePages(List.of(row)))) {
      assertRivalKept(
          (m, to) -> {
            if (to.name.equals("sheet")) {
              m.saveSheet(to.row);
            } else {
              next.accept(m, to.row);
            }
          });
    }
  }

  @Test
  void writeThatFlushesTheBatchIsRefusedToo() {
    db.execute("UPDATE page SET point = 50, version = 8");
    Row row = new Row();
    try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
      saveThenChange(batch, row);
      assertRefused(() -> mapper(batch, Rows.class).savePagesFrom(row), "in doubt");
      batch.commit();
    }
    assertThat(db.number("SELECT point FROM page")).isEqualTo(50);
  }

  @Test
  void changedObjectCanBeSavedToItsOwnTable() {
    Row row = savedAndChanged();
    assertThat(row.version).isEqualTo(8);

    write(Rows.class, m -> m.saveChosen("sheet", row));

    assertThat(row.version).isEqualTo(9);
    assertThat(db.number("SELECT point FROM sheet")).isEqualTo(2);
  }

  @Test
  void objectThatCannotBeComparedIsRaised() {
    Row row = new Row();
    row.seen = Calendar.getInstance();
    try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
      for (int i = 0; i < 3; i++) {
        mapper(batch, Rows.class).saveProvided("sheet", row);
        batch.commit();
      }
    }
    assertThat(row.version).isEqualTo(10);
  }

  @Test
  void objectMayBeRefilledAfterTheFlush() {
    db.execute("UPDATE page SET version = 8");
    Row row = new Row();
    try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
      mapper(batch, Rows.class).saveSheet(row);
      batch.flushStatements();
      row.point = 2;
      mapper(batch, Rows.class).savePage(row);
      batch.commit();
    }
    assertThat(db.number("SELECT point FROM page WHERE version = 9")).isEqualTo(2);
  }

  @Test
  void anotherVersionEndsTheDoubt() {
    Row row = savedAndChanged();
    row.version = 7;

    write(Rows.class, m -> m.savePage(row));
    write(Rows.class, m -> m.savePage(row));

    assertThat(row.version).isEqualTo(9);
  }

  @Test
  void doubtKeepsNoObjectAlive() {
    WeakReference<Row> row = new WeakReference<>(savedAndChanged());
    System.gc();
    assertThat(row.refersTo(null)).isTrue();
  }

  @Test
  void saveThatDoesNotLastLeavesTheDoubt() {
    Row row = savedAndChanged();
    try (SqlSession session = factory.openSession()) {
      mapper(session, Rows.class).saveSheet(row);
      mapper(session, Rows.class).saveSheet(row);
      session.rollback();
    }
    try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
      saveThenChange(batch, row);
      batch.flushStatements();
      row.version = 8;
      mapper(batch, Rows.class).saveSheet(row);
      batch.rollback();
    }
    db.execute("UPDATE sheet SET version = 20", "UPDATE page SET version = 8");
    stale(() -> write(Rows.class, m -> m.saveSheet(row)));

    assertRefused(() -> write(Rows.class, m -> m.savePage(row)), "in doubt");
  }

  @Test
  void versionBetweenTwoRaisesOfOtherRowsIsNotInDoubt() {
    db.execute("INSERT INTO sheet VALUES (2, 0, 90)", "INSERT INTO page VALUES (2, 0, 40)");
    Row row = savedAndChanged();
    row.id = 2;
    row.version = 90;
    try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
      saveThenChange(batch, row);
      batch.commit();
    }
    row.version = 40;

    write(Rows.class, m -> m.savePage(row));

    assertThat(row.version).isEqualTo(41);
  }

  @Test
  void statementThatChangesTheSchemaMakesShardsOfAllTables() {
    factory.getConfiguration().addMapper(SetPath.class);

    assertThat(savedAndChanged().version).isEqualTo(7);
  }

  @Test
  void rollbackLeavesTheDoubtOfAnotherTransaction() {
    db.execute("INSERT INTO sheet VALUES (2, 0, 90)", "INSERT INTO page VALUES (2, 50, 91)");
    Row row = new Row();
    try (SqlSession outer = factory.openSession(ExecutorType.BATCH);
        SqlSession inner = factory.openSession(ExecutorType.BATCH)) {
      saveThenChange(outer, row);
      outer.flushStatements();
      row.id = 2;
      row.version = 90;
      saveThenChange(inner, row);
      inner.commit();
      outer.rollback();
    }

    assertRefused(() -> write(Rows.class, m -> m.savePage(row)), "in doubt");
  }

  @Test
  void saveAfterAChangeOfSchemaExpectsItsOwnVersion() {
    withTenant(
        "tenant",
        own -> {
          factory.getConfiguration().addMapper(SetPath.class);
          Row row = new Row();
          try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
            SetPath schemas = batch.getMapper(SetPath.class);
            saveThenChange(batch, row);
            schemas.choose(setup.vendor() == Vendor.H2 ? "TENANT" : "tenant");
            mapper(batch, Rows.class).saveSheet(row);
            stale(batch::commit);
            batch.rollback();
            schemas.choose(own);
            batch.commit();
          }
          assertThat(db.number("SELECT point FROM tenant.sheet")).isEqualTo(50);
        });
  }

  @Test
  void flushBeforeAChangeOfSchemaKeepsItsResults() {
    withTenant(
        "tenant",
        own -> {
          factory.getConfiguration().addMapper(SetPath.class);
          Row row = new Row();
          try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
            mapper(batch, Rows.class).saveSheet(row);
            batch.getMapper(SetPath.class).choose(own);
            mapper(batch, Rows.class).saveSheet(row);
            assertThat(batch.flushStatements()).hasSize(3);
            batch.commit();
          }
          assertThat(row.version).isEqualTo(9);
        });
  }

  @Test
  void rollbackOfTheFlushEndsTheDoubt() {
    db.execute("UPDATE page SET version = 8");
    Row row = new Row();
    try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
      saveThenChange(batch, row);
      batch.flushStatements();
      batch.rollback();
    }
    row.version = 8;

    write(Rows.class, m -> m.savePage(row));

    assertThat(row.version).isEqualTo(9);
  }

  @Test
  void commentDoesNotMakeAShardOfAFixedTable() {
    interface Commented {
      @VersionGuarded
      @Update(
          "/* set point (admin) */ UPDATE -- where it is\r\n sheet SET ${set} WHERE id = #{r.id}")
      int save(@Param("set") String set, @Param("r") Row row);
    }
    Row row = new Row();
    try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
      mapper(batch, Commented.class).save("point = 1", row);
      row.point = 2;
      batch.commit();
    }
    assertThat(row.version).isEqualTo(8);
  }

  @Test
  void listMayHoldOneObjectForTwoTablesAsALoopMay() {
    interface Listed {
      @VersionGuarded(property = "row.version")
      @Update("UPDATE ${name} SET point = 3 WHERE id = #{row.id}")
      int save(@Each List<Target> targets);
    }
    factory = factory(new Configuration(), new IdempotentInterceptor());
    db.execute("UPDATE page SET version = 8");
    Row row = new Row();

    write(Listed.class, m -> m.save(List.of(new Target("sheet", row), new Target("page", row))));

    assertThat(row.version).isEqualTo(9);
  }

  @Test
  void oneTableMayHaveSeveralSpellings() {
    withTenant(
        "tenant",
        own -> {
          for (List<String> names :
              List.of(List.of("sheet", own + ".sheet"), List.of("tenant.sheet", "TENANT.SHEET"))) {
            db.execute("UPDATE " + names.get(0) + " SET version = 7");
            Row row = new Row();
            try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
              names.forEach(name -> mapper(batch, Rows.class).saveProvided(name, row));
              row.point = 2;
              batch.commit();
            }
            write(Rows.class, m -> m.saveProvided(names.get(0), row));
            assertThat(row.version).isEqualTo(10);
          }
        });
  }

  @Test
  void schemaThatIsMadeLaterOrDiffersOnlyInCaseIsAnother() {
    savedAndChanged();
    String unusualCase = setup.vendor() == Vendor.H2 ? "\"public\"" : "\"PUBLIC\"";
    for (String schema : List.of("tenant", unusualCase)) {
      db.execute("UPDATE sheet SET version = 7");
      withTenant(
          schema,
          own -> {
            Row row = new Row();
            try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
              mapper(batch, Rows.class).saveProvided("sheet", row);
              mapper(batch, Rows.class).saveProvided(schema + ".sheet", row);
              stale(batch::commit);
            }
          });
    }
  }

  @Test
  void sameNameOnAnotherSearchPathIsAnother() {
    withTenant(
        "tenant",
        own -> {
          Row row = savedAndChanged();
          try (SqlSession session = factory.openSession()) {
            Connection connection = session.getConnection();
            connection.setSchema(setup.vendor() == Vendor.H2 ? "TENANT" : "tenant");
            try {
              assertRefused(() -> mapper(session, Rows.class).saveSheet(row), "search path");
            } finally {
              connection.setSchema(own);
            }
          }
          write(Rows.class, m -> m.saveSheet(row));
          assertThat(row.version).isEqualTo(9);
        });
  }

  @Test
  void tenantMayChangeBeforeTheFlush() {
    withTenant(
        "tenant",
        own -> {
          Row row = new Row();
          Map<String, Object> arguments = new HashMap<>(Map.of("table", own + ".sheet", "r", row));
          try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
            mapper(batch, Rows.class).saveByMap(arguments);
            arguments.put("table", "tenant.sheet");
            batch.commit();
          }
          assertThat(row.version).isEqualTo(8);
          assertRefused(() -> write(Rows.class, m -> m.saveByMap(arguments)), "in doubt");
          write(Rows.class, m -> m.saveSheet(row));
          assertThat(row.version).isEqualTo(9);
        });
  }

  @Test
  void batchOrListAsksForTheSearchPathOnlyOnce() {
    assumeTrue(setup.vendor() == Vendor.POSTGRESQL);
    db.execute("INSERT INTO page SELECT id, 0, 7 FROM generate_series(2, 50) id");
    List<Row> rows = Stream.generate(Row::new).limit(50).toList();
    for (int i = 0; i < rows.size(); i++) {
      rows.get(i).id = i + 1;
      rows.get(i).seen = Calendar.getInstance();
    }
    withTenant(
        "tenant",
        own -> {
          db.execute("CREATE TABLE tenant.page (LIKE page INCLUDING ALL)");
          for (int pass = 0; pass < 2; pass++) {
            spy.seen.clear();
            try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
              rows.forEach(mapper(batch, Rows.class)::savePage);
              batch.commit();
            }
          }
          write(Rows.class, m -> m.savePages(rows));

          assertThat(spy.seen)
              .filteredOn(sql -> sql.contains("current_schemas"))
              .hasSizeBetween(2, 10);
          assertThat(rows).allMatch(row -> row.version == 10);
        });
  }

  /** Gives the work the usual schema's name. The new schema has a sheet that a rival has saved. */
  private void withTenant(String schema, ThrowingConsumer<String> work) {
    assumeTrue(setup.vendor() == Vendor.H2 || setup.vendor() == Vendor.POSTGRESQL);
    db.execute(
        "CREATE SCHEMA " + schema,
        "CREATE TABLE " + schema + ".sheet (id INT PRIMARY KEY, point INT, version INT)",
        "INSERT INTO " + schema + ".sheet VALUES (1, 50, 8)");
    try {
      work.accept((String) db.rows("SELECT CURRENT_SCHEMA").get(0).get(0));
    } finally {
      db.execute("DROP SCHEMA " + schema + " CASCADE");
    }
  }

  public record Target(String name, Row row) {}

  /** The object gets page's row before the flush, and a rival saves that row after it. */
  private void assertRivalKept(BiConsumer<Rows, Target> save) {
    db.execute("UPDATE sheet SET version = 7", "UPDATE page SET point = 2, version = 7");
    Row row = new Row();
    try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
      save.accept(mapper(batch, Rows.class), new Target("sheet", row));
      row.point = 2;
      batch.commit();
    }
    db.execute("UPDATE page SET point = 50, version = 8");
    for (ExecutorType type : ExecutorType.values()) {
      try (SqlSession session = factory.openSession(type)) {
        assertRefused(
            () -> save.accept(mapper(session, Rows.class), new Target("page", row)),
            "in doubt",
            "new object");
        session.commit();
      }
    }
    assertThat(db.number("SELECT point FROM page WHERE version = 8")).isEqualTo(50);
  }

  private static void saveThenChange(SqlSession batch, Row row) {
    mapper(batch, Rows.class).saveSheet(row);
    row.point++;
  }

  private Row savedAndChanged() {
    Row row = new Row();
    try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
      saveThenChange(batch, row);
      batch.commit();
    }
    return row;
  }
}
