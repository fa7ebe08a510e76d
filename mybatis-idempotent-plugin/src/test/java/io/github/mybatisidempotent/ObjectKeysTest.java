package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.math.BigDecimal;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.ToIntFunction;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.executor.statement.StatementHandler;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Intercepts;
import org.apache.ibatis.plugin.Invocation;
import org.apache.ibatis.plugin.Signature;
import org.apache.ibatis.reflection.SystemMetaObject;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.type.BaseTypeHandler;
import org.apache.ibatis.type.JdbcType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Whatever its key is made of, an object is raised with its own row and with no other. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class ObjectKeysTest extends Contract {
  static class Row {
    int point = 9;
    long version = 7;
  }

  static class Bare extends Row {
    Integer id = 1;
    String code = "x";
  }

  static class Page extends Bare {
    String lang = "de";
    Integer tenantId = 1;
  }

  interface Pages {
    String COPY = "UPDATE page SET point = #{r.point} WHERE id = #{r.id} AND lang = #{lang}";

    @Update("UPDATE page SET point = 9 WHERE version = #{r.version} AND ${where}")
    int save(@Param("r") Object row, @Param("where") String where);

    /** {@link Renaming} leads it to page, whose keys are thus not known before. */
    @Update("UPDATE sheet SET point = 9 WHERE version = #{r.version} AND ${where}")
    int saveRenamed(@Param("r") Object row, @Param("where") String where);

    @Update(COPY)
    int copy(@Param("r") Page page, @Param("lang") String lang);

    @ExpectRows
    @Update(COPY)
    int copyCounted(@Param("r") Page page, @Param("lang") String lang);

    @Update(COPY)
    int copyEach(@Each @Param("r") List<Page> pages, @Param("lang") String lang);
  }

  private SqlSessionFactory renaming;

  @Test
  void partOfAKeyDoesNotShowTheRow() {
    create("id INT, lang VARCHAR(5)", "PRIMARY KEY (id, lang)", "1, 'de'", "1, 'en'");
    for (String other : List.of("lang = 'en'", "lang <> #{r.lang}", "name = 'b'")) {
      assertKept(new Page(), "id = #{r.id} AND " + other);
    }
    for (String own : List.of("lang = 'de'", "lang = #{r.lang}", "name = 'a'", "point >= 0")) {
      assertRaised(new Page(), "id = #{r.id} AND " + own);
    }
    Page english = new Page();
    english.lang = "en";
    assertKept(english, "id = #{r.id} AND lang = 'de'");
    assertRaised(new Bare(), "id = #{r.id} AND lang = 'de'");
  }

  @Test
  void copyToASiblingCannotHideARivalsSave() {
    create("id INT, lang VARCHAR(5)", "PRIMARY KEY (id, lang)", "1, 'de'", "1, 'en'");
    interface Copy {
      int to(Pages pages, Page page, String lang);
    }
    for (Copy copy :
        List.<Copy>of(Pages::copy, Pages::copyCounted, (m, r, to) -> m.copyEach(List.of(r), to))) {
      db.execute("UPDATE page SET version = 7");
      Page german = new Page();
      write(Pages.class, m -> copy.to(m, german, "en"));
      assertThat(german.version).isEqualTo(7);

      Page rival = new Page();
      write(Pages.class, m -> copy.to(m, rival, "de"));
      assertThat(rival.version).isEqualTo(8);
      stale(() -> write(Pages.class, m -> copy.to(m, german, "de")));
    }
  }

  @Test
  void keyThatWasNotKnownBeforeTheCallCountsToo() {
    create(
        "id INT, lang VARCHAR(5), tenant_id INT, org INT",
        "PRIMARY KEY (id, lang)",
        "1, 'de', 1, 1",
        "1, 'en', 1, 1");
    interface Others {
      @ExpectRows
      @Update("UPDATE page SET point = #{point} WHERE id = #{id} AND lang <> #{lang}")
      int save(Page page);
    }
    for (Runnable start : List.<Runnable>of(() -> useDeclaring("page*"), this::useTenancy)) {
      for (String lang : List.of("en", "de")) {
        db.execute("UPDATE page SET version = 7");
        start.run();
        Page counted = new Page();
        write(Pages.class, m -> m.copyCounted(counted, lang));
        db.execute("UPDATE page SET version = 7");
        start.run();
        Page listed = new Page();
        write(Pages.class, m -> m.copyEach(List.of(listed), lang));
        assertThat(List.of(counted.version, listed.version))
            .containsOnly(lang.equals("de") ? 8L : 7L);
      }
      db.execute("UPDATE page SET version = 7");
      start.run();
      Page page = new Page();
      write(Others.class, m -> m.save(page));
      assertThat(page.version).isEqualTo(7);
    }

    useDeclaring("page*");
    db.execute("UPDATE page SET version = 7");
    Page german = new Page();
    try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
      for (String lang : List.of("en", "de", "de")) {
        mapper(batch, Pages.class).copyCounted(german, lang);
      }
      batch.commit();
    }
    assertThat(german.version).isEqualTo(9);
  }

  @Test
  void keyThatWasNotKnownMayBeOneOfSeveral() {
    interface Counted {
      @ExpectRows
      @Update("UPDATE page SET point = #{point} WHERE id = #{id} AND code = #{code}")
      int save(Page page);
    }
    for (String other : List.of("id", "id, code")) {
      create(
          "tenant_id INT, id INT, code VARCHAR(5)",
          "PRIMARY KEY (tenant_id, id), UNIQUE (" + other + ")",
          "1, 1, 'x'");
      useDeclaring("page*");
      Page page = new Page();
      write(Counted.class, m -> m.save(page));
      try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
        mapper(batch, Counted.class).save(page);
        mapper(batch, Counted.class).save(page);
        batch.commit();
      }
      assertThat(page.version).isEqualTo(10);
    }
  }

  static class Kind {
    String code = "de";
  }

  static class Sheet extends Row {
    int id = 1;
    Kind lang = new Kind();
  }

  @Test
  void keyThatWasNotKnownMayBeConvertedOrChanged() {
    interface Counted {
      @ExpectRows
      @Update("UPDATE page SET point = #{point} WHERE id = #{id} AND lang = #{lang.code}")
      int save(Sheet sheet);

      @Update("UPDATE page SET point = #{point} WHERE id = #{id} AND lang = #{lang.code}")
      int saveAll(@Each List<Sheet> sheets);

      @ExpectRows
      @Update("UPDATE page SET lang = #{lang} WHERE id = #{id} AND lang = 'de'")
      int move(Page page);
    }
    create("id INT, lang VARCHAR(5)", "PRIMARY KEY (id, lang)", "1, 'de'", "1, 'en'");
    assertRaised(new Sheet(), "id = #{r.id} AND lang = #{r.lang.code}");

    useDeclaring("page*");
    db.execute("UPDATE page SET version = 7");
    Sheet sheet = new Sheet();
    write(Counted.class, m -> m.save(sheet));
    write(Counted.class, m -> m.saveAll(List.of(sheet, sheet)));
    Page page = new Page();
    page.version = sheet.version;
    page.lang = "fr";
    write(Counted.class, m -> m.move(page));
    assertThat(page.version).isEqualTo(11);
  }

  @Test
  void keyOfARenamedTableNeedNotBeCalledId() {
    interface Sheets {
      @Update("UPDATE sheet SET point = #{point} WHERE code = #{code}")
      int save(Request request);

      @Update("UPDATE sheet SET point = #{s.point} WHERE code = #{code}")
      int put(@Param("code") String code, @Param("s") Sheet sheet);

      @ExpectRows
      @Update("UPDATE sheet SET point = #{s.point} WHERE code = #{code}")
      int putOne(@Param("code") String code, @Param("s") Sheet sheet);

      @Update("UPDATE sheet SET point = #{s.point} WHERE name = #{name}")
      int fill(@Param("name") String name, @Param("s") Sheet sheet);
    }
    create("code VARCHAR(5)", "PRIMARY KEY (code)", "'x'");
    factory = renaming;
    Request request = new Request();
    write(Sheets.class, m -> m.save(request));
    assertThat(request.version).isEqualTo(8);
    Sheet sheet = new Sheet();
    sheet.id = 0;
    assertRefused(() -> write(Sheets.class, m -> m.put("x", sheet)), "@VersionGuarded");
    assertRefused(() -> write(Sheets.class, m -> m.putOne("x", sheet)), "@VersionGuarded");
    assertThat(write(Sheets.class, m -> m.fill("a", sheet))).isOne();
    assertThat(db.number("SELECT version FROM page")).isEqualTo(9);
  }

  @Test
  void pluginMayLeadToATableWithOtherKeys() {
    interface Sheets {
      @Update("UPDATE sheet SET point = #{point} WHERE id = #{id} AND name = 'b'")
      int save(Page page);

      @Update("UPDATE sheet SET point = #{r.point} WHERE id = #{r.id} AND lang = #{lang}")
      int copy(@Param("r") Page page, @Param("lang") String lang);
    }
    create("id INT, lang VARCHAR(5)", "PRIMARY KEY (id, lang)", "1, 'de'", "1, 'en'");
    db.execute(
        "CREATE TABLE sheet (id INT PRIMARY KEY, lang VARCHAR(5), name VARCHAR(9), point INT, version INT)");
    factory = renaming;
    class Text extends Page {} // Not named after either table.
    Page german = new Text();
    write(Sheets.class, m -> m.save(german));
    assertThat(german.version).isEqualTo(7);
    stale(() -> write(Sheets.class, m -> m.save(german)));

    db.execute("UPDATE page SET version = 7");
    try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
      assertRefused(() -> mapper(batch, Sheets.class).copy(german, "en"), "other keys");
    }
  }

  @Test
  void batchTellsTheSameKeyInTwoShardsApart() {
    interface Shards {
      @VersionGuarded
      @Update("UPDATE sheet SET point = #{point} WHERE id = #{id}")
      int save(Bare row);

      @VersionGuarded
      @Update("UPDATE sheet SET point = #{point}, name = 'x' WHERE id = #{id}")
      int saveNamed(Bare row);

      @VersionGuarded
      @Update(
          "<script><choose><when test='table == null'>UPDATE page SET</when>"
              + "<otherwise>UPDATE /* Set the point. */ ${table} SET</otherwise></choose> point = #{r.point} WHERE id = #{r.id}</script>")
      int saveIn(@Param("table") String table, @Param("r") Bare row);
    }
    create("id INT", "PRIMARY KEY (id)", "1");
    for (String table : List.of("sheet", "page_2")) {
      db.execute(
          "CREATE TABLE "
              + table
              + " (id INT PRIMARY KEY, name VARCHAR(9), point INT, version INT)",
          "INSERT INTO " + table + " VALUES (1, 'a', 0, 8)");
    }
    Renaming shard = new Renaming();
    factory =
        factory(
            new Configuration(),
            IdempotentInterceptor.builder().versionedTables("sheet*", "page*").build(),
            shard);
    try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
      Shards shards = mapper(batch, Shards.class);
      for (Consumer<Bare> save :
          List.<Consumer<Bare>>of(shards::save, row -> shards.saveIn("page", row))) {
        Bare row = new Bare();
        save.accept(row);
        save.accept(row);
        batch.flushStatements();
        save.accept(row);
        row.point++;
        batch.flushStatements();
        assertThat(row.version).isEqualTo(9);
        batch.rollback();
      }

      Bare row = new Bare();
      shards.save(row);
      shard.table = "page_2";
      assertRefused(() -> shards.saveNamed(row), "one object for each table");
      batch.rollback();

      shard.table = "sheet";
      db.execute("UPDATE sheet SET version = 7");
      shards.save(row);
      shard.table = "page";
      assertRefused(() -> shards.saveNamed(row), "one object for each table");
      batch.commit();
      assertThat(row.version).isEqualTo(7);

      shards.save(row);
      shard.table = "sheet";
      assertRefused(() -> shards.save(row), "one object for each table");
      batch.rollback();

      db.execute("UPDATE sheet SET version = 7");
      shards.save(row);
      row.point++;
      batch.commit();
      assertThat(row.version).isEqualTo(7);
    }
  }

  @Test
  void batchTellsTheSameTableInTwoSchemasApart() {
    assumeTrue(setup.vendor() == Vendor.H2);
    interface Tenants {
      @VersionGuarded
      @Update("UPDATE ${schema}.page SET point = #{page.point} WHERE id = #{page.id}")
      int save(@Param("schema") String schema, @Param("page") Bare row);
    }
    create("id INT", "PRIMARY KEY (id)", "1");
    db.execute(
        "CREATE SCHEMA other",
        "CREATE TABLE other.page (id INT PRIMARY KEY, point INT, version INT)",
        "INSERT INTO other.page VALUES (1, 0, 8)");
    useDeclaring("*.page");
    Bare row = new Bare();
    try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
      Tenants tenants = mapper(batch, Tenants.class);
      tenants.save("public", row);
      tenants.save("other", row);
      stale(batch::commit);
      batch.rollback();

      tenants.save("public", row);
      row.point++;
      batch.commit();
      assertThat(row.version).isEqualTo(7);
    } finally {
      db.execute("DROP SCHEMA other CASCADE");
    }
  }

  @Test
  void batchTakesASaveByASecondKeyThatWasNotKnown() {
    interface Counted {
      @ExpectRows
      @Update("UPDATE page SET point = #{point} WHERE id = #{id}")
      int save(Page page);
    }
    create("tenant_id INT, id INT, org INT", "PRIMARY KEY (tenant_id, id), UNIQUE (id)", "1, 1, 1");
    factory =
        factory(
            new Configuration(),
            IdempotentInterceptor.builder().versionedTables("page*").build(),
            new Tenancy());
    Page page = new Page();
    try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
      mapper(batch, Counted.class).save(page);
      mapper(batch, Counted.class).save(page);
      assertThat(page.version).isEqualTo(7);
      batch.commit();
    }
    assertThat(page.version).isEqualTo(9);
  }

  @Test
  void batchRaisesItWithItsOwnRowAlone() {
    create("id INT, lang VARCHAR(5)", "PRIMARY KEY (id, lang)", "1, 'de'", "1, 'en'");
    Page german = new Page();
    try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
      Pages pages = mapper(batch, Pages.class);
      pages.copy(german, "en");
      pages.copy(german, "de");
      pages.copyCounted(german, "de");
      pages.copy(german, "de");
      batch.commit();
    }
    assertThat(german.version).isEqualTo(10);
    assertThat(db.rows("SELECT lang FROM page WHERE version IN (8, 10)")).hasSize(2);
  }

  @Test
  void partOfASecondKeyDoesNotShowItEither() {
    create(
        "id INT PRIMARY KEY, tenant_id INT, code VARCHAR(5)",
        "UNIQUE (tenant_id, code)",
        "1, 1, 'x'",
        "2, 2, 'x'");
    for (Bare row : List.of(new Page(), new Bare())) {
      assertKept(row, "code = #{r.code} AND id <> #{r.id}");
      assertKept(row, "code = #{r.code} AND id = 2");
      assertKept(row, "code = #{r.code} AND tenant_id = 2");
      assertRaised(row, "code = #{r.code} AND tenant_id = 1");
      assertRaised(row, "code = #{r.code}");
    }
  }

  @Test
  void anotherWholeKeyDecidesOverAPart() {
    create(
        "id INT, lang VARCHAR(5)", "PRIMARY KEY (id, lang), UNIQUE (name)", "1, 'de'", "1, 'en'");
    assertKept(new Page(), "id = #{r.id} AND name = 'b'");
    assertRaised(new Page(), "id = #{r.id} AND name = 'a'");
  }

  @Test
  void partThatWasNeverReadHidesNoOtherPart() {
    create(
        "tenant_id INT, id INT, lang VARCHAR(5)",
        "PRIMARY KEY (tenant_id, id, lang)",
        "1, 1, 'de'",
        "1, 1, 'en'");
    for (Integer unread : Arrays.asList(null, 0)) {
      Page page = new Page();
      page.tenantId = unread;
      assertKept(page, "id = #{r.id} AND lang <> #{r.lang}");
      assertKept(page, "id = #{r.id} AND lang = 'en'");
      assertRaised(page, "id = #{r.id} AND lang = 'de'");
      assertRaised(page, "id = #{r.id} AND point >= 0");
    }
  }

  @Test
  void setMayGiveTheRowTheRestOfTheObjectsKey() {
    interface Moves {
      @Update("UPDATE page SET lang = 'de' WHERE id = #{id} AND lang = 'en'")
      int move(Page page);

      @Update("UPDATE page SET id = #{id} WHERE id = 2 AND version = #{version}")
      int adopt(Page page);
    }
    create("id INT, lang VARCHAR(5)", "PRIMARY KEY (id, lang)", "1, 'en'");
    Page page = new Page();
    write(Moves.class, m -> m.move(page));
    assertThat(page.version).isEqualTo(8);

    db.execute("INSERT INTO page VALUES (2, 'en', 'b', 0, 8)");
    assertThat(write(Moves.class, m -> m.adopt(page))).isOne();
    assertThat(page.version).isEqualTo(8);
  }

  @Intercepts(
      @Signature(
          type = StatementHandler.class,
          method = "prepare",
          args = {Connection.class, Integer.class}))
  static class Tenancy implements Interceptor {
    @Override
    public Object intercept(Invocation invocation) throws Throwable {
      BoundSql sql = ((StatementHandler) invocation.getTarget()).getBoundSql();
      SystemMetaObject.forObject(sql)
          .setValue("sql", sql.getSql() + " AND tenant_id = 1 AND org = 1");
      return invocation.proceed();
    }
  }

  @Test
  void pluginMayAddTheRestOfTheKey() {
    create(
        "tenant_id INT, id INT, org INT, code VARCHAR(5)",
        "PRIMARY KEY (tenant_id, id), UNIQUE (org, code)",
        "1, 1, 1, 'x'",
        "1, 2, 1, 'y'");
    useTenancy();
    for (Bare row : List.of(new Page(), new Bare())) {
      assertKept(row, "code = 'y'");
      for (String where : List.of("id = #{r.id}", "code = #{r.code}", "name = 'a'")) {
        assertRaised(row, where);
      }
    }
  }

  @Test
  void pluginMayLeadToAnotherTenantsRow() {
    Page template = new Page();
    template.tenantId = 0;
    String columns = "tenant_id INT, id INT, org INT, code VARCHAR(5)";
    for (String key : List.of("tenant_id, id", "tenant_id, id, point")) {
      create(columns, "PRIMARY KEY (" + key + ")", "0, 1, 1, 'x'", "1, 1, 1, 'x'");
      useTenancy();
      assertKept(template, "id = #{r.id}");
    }
    create(columns, "PRIMARY KEY (id), UNIQUE (tenant_id, code)", "0, 1, 1, 'x'", "1, 2, 1, 'x'");
    useTenancy();
    assertKept(template, "code = #{r.code}");
    template.id = null;
    assertKept(template, "code = #{r.code}");
    template.tenantId = 1;
    assertRaised(template, "code = #{r.code}");
  }

  @Test
  void listAndBatchFollowTheKeyThatAPluginCompletes() {
    interface ById {
      String SAVE = "UPDATE page SET point = #{point} WHERE id = #{id}";

      @Update(SAVE)
      int save(Page page);

      @Update(SAVE)
      int saveAll(@Each List<Page> pages);
    }
    create("tenant_id INT, id INT, org INT", "PRIMARY KEY (tenant_id, id)", "1, 1, 1", "1, 2, 1");
    useTenancy();
    Page first = new Page();
    Page second = new Page();
    second.id = 2;
    write(ById.class, m -> m.saveAll(List.of(first, second, first)));
    try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
      mapper(batch, ById.class).save(second);
      mapper(batch, ById.class).save(second);
      batch.commit();
    }
    assertThat(List.of(first.version, second.version)).containsExactly(9L, 10L);
  }

  @Test
  void siblingMayBePickedByAnotherKeyThatOnlyTheDatabaseSees() {
    create(
        "id INT, lang VARCHAR(5), tenant_id INT, org INT",
        "PRIMARY KEY (id, lang), UNIQUE (tenant_id, name)",
        "1, 'de', 1, 0",
        "1, 'en', 1, 1");
    if (setup.vendor() == Vendor.POSTGRESQL) {
      db.execute("CREATE UNIQUE INDEX ON page (id) WHERE org = 1");
      assertKept(new Page(), "id = #{r.id} AND org = 1");
    }
    useTenancy();
    assertKept(new Page(), "id = #{r.id} AND name = 'b'");
  }

  @Test
  void primaryKeyDecidesOverAKeyThatHasChanged() {
    create(
        "id INT PRIMARY KEY, tenant_id INT, code VARCHAR(5)",
        "UNIQUE (tenant_id, code)",
        "1, 1, 'old'",
        "2, 2, 'x'");
    assertKept(new Page(), "code = #{r.code}");
  }

  @Test
  void idDecidesThoughTheObjectHasNoTenant() {
    interface ByCode {
      @Update("UPDATE page SET point = #{point} WHERE code = #{code}")
      int saveAll(@Each List<Page> pages);
    }
    create(
        "tenant_id INT, id INT, org INT, code VARCHAR(5)",
        "PRIMARY KEY (tenant_id, id), UNIQUE (tenant_id, code)",
        "1, 1, 1, 'x'",
        "1, 2, 1, 'y'");
    useTenancy();
    Page page = new Page();
    page.tenantId = null;
    for (Bare row : List.of(page, new Bare())) {
      assertRaised(row, "code = #{r.code}");
      row.code = "y";
      assertKept(row, "code = #{r.code}");
    }

    db.execute("UPDATE page SET version = 7");
    write(ByCode.class, m -> m.saveAll(List.of(page)));
    assertThat(page.version).isEqualTo(7);
    page.code = "x";
    write(ByCode.class, m -> m.saveAll(List.of(page, page)));
    page.id = null;
    write(ByCode.class, m -> m.saveAll(List.of(page, page)));
    assertThat(page.version).isEqualTo(11);
  }

  static class Coded extends Row {
    String code = "x";
  }

  static class Request extends Coded {
    long operatorId = 5;
  }

  @Test
  void indexWithAConditionOrAPrefixIsAKeyToo() {
    assumeTrue(setup.vendor() != Vendor.H2);
    create("id INT, org INT, code VARCHAR(5)", "PRIMARY KEY (id)", "1, 1, 'x'", "2, 1, 'y'");
    db.execute(
        "CREATE UNIQUE INDEX live ON page "
            + (isMySqlFamily() ? "(code(3))" : "(code) WHERE org = 1"));
    if (!isMySqlFamily()) {
      db.execute("INSERT INTO page VALUES (3, 0, 'x', 'outside', 0, 7)");
    }
    for (Row row : List.of(new Coded(), new Request(), new Bare())) {
      assertRaised(row, "code = #{r.code} AND org = 1");
      assertKept(row, "code = 'y' AND org = 1");
    }
  }

  @Test
  void keyMayBeNamedLikeAKeyword() {
    assumeTrue(isMySqlFamily());
    interface Settings {
      @Update("UPDATE page p SET point = 9 WHERE p.key = #{key}")
      int save(Map<String, Object> setting);
    }
    create("tenant_id INT, `key` VARCHAR(5)", "UNIQUE (tenant_id, `key`)", "1, 'x'");
    Map<String, Object> setting = new HashMap<>(Map.of("key", "x", "version", 7L));
    write(Settings.class, m -> m.save(setting));
    assertThat(setting).containsEntry("version", 8L);
  }

  @Test
  void rowsOfOtherTenantsAreNoSiblings() {
    create(
        "tenant_id INT, id INT, org INT, made DATE",
        "PRIMARY KEY (tenant_id, id, made)",
        "1, 1, 1, '2024-01-01'",
        "2, 1, 1, '2024-01-01'");
    useTenancy();
    assertRaised(new Dated(), "id = #{r.id} AND point >= 0");
  }

  private void useTenancy() {
    factory =
        factory(
            new Configuration(),
            IdempotentInterceptor.builder().versionedTables("page").build(),
            new Tenancy());
    renaming = factory(new Configuration(), declaringBoth(), new Renaming(), new Tenancy());
  }

  private static IdempotentInterceptor declaringBoth() {
    return IdempotentInterceptor.builder().versionedTables("sheet*", "page").build();
  }

  @Intercepts(
      @Signature(
          type = StatementHandler.class,
          method = "prepare",
          args = {Connection.class, Integer.class}))
  static class Renaming implements Interceptor {
    String table = "page";

    @Override
    public Object intercept(Invocation invocation) throws Throwable {
      BoundSql sql = ((StatementHandler) invocation.getTarget()).getBoundSql();
      SystemMetaObject.forObject(sql).setValue("sql", sql.getSql().replace("sheet", table));
      return invocation.proceed();
    }
  }

  @Test
  void batchSavesOneObjectAgainAndAgainBesideAnotherPlugin() {
    interface Saves {
      @Update("UPDATE page SET point = #{point}, version = #{version} WHERE id = #{id}")
      int setting(Page page);

      @Update("UPDATE page SET point = #{point} WHERE id = #{id} AND version = #{version}")
      int comparing(Page page);

      @Update(
          "<script>UPDATE page SET <if test='point != 0'>point = #{point},</if> version = #{version}"
              + " WHERE id = #{id} AND version = #{version}</script>")
      int dynamic(Page page);
    }
    create("id INT, tenant_id INT, org INT", "PRIMARY KEY (id)", "1, 1, 1");
    useTenancy();
    Page page = new Page();
    try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
      Saves saves = mapper(batch, Saves.class);
      for (int i = 0; i < 2; i++) {
        saves.setting(page);
        saves.comparing(page);
        saves.dynamic(page);
      }
      batch.commit();
    }
    assertThat(page.version).isEqualTo(13).isEqualTo(db.number("SELECT version FROM page"));
  }

  static class Dated extends Bare {
    LocalDateTime made = LocalDateTime.of(2024, 1, 1, 10, 0, 0, 300_000_000);
  }

  @Test
  void timeThatPartitionsTheTableMayBeRoundedOrMissing() {
    create(
        "id INT, made " + (isMySqlFamily() ? "DATETIME" : "TIMESTAMP"),
        "PRIMARY KEY (id, made)",
        "1, '2024-01-01 10:00:00'",
        "1, '2024-01-02 10:00:00'");
    Dated row = new Dated();
    assertRaised(row, "id = #{r.id}");
    assertKept(row, "id = #{r.id} AND name = 'b'");
    row.made = null;
    assertRaised(row, "id = #{r.id}");
    row.made = LocalDateTime.of(2024, 1, 1, 10, 0);
    assertRaised(row, "name = 'a'");
    assertRaised(new Bare(), "name = 'a'");
  }

  static class LineKey {
    int orderId = 1;
    int lineNo = 1;
  }

  static class Line extends Row {
    LineKey key = new LineKey();
  }

  @Test
  void keyMayBeAnObject() {
    create("order_id INT, line_no INT", "PRIMARY KEY (order_id, line_no)", "1, 1", "1, 2");
    Line line = new Line();
    assertKept(line, "order_id = #{r.key.orderId} AND line_no = 2");
    assertKept(line, "name = 'b'");
    assertRaised(line, "order_id = #{r.key.orderId} AND line_no = #{r.key.lineNo}");
    assertRaised(line, "name = 'a'");
    line.key.lineNo = 2;
    assertRaised(line, "order_id = 1 AND line_no = 2");
  }

  @Test
  void textsThatLookAlikeMayBeOtherKeys() {
    create("id VARCHAR(9)", "PRIMARY KEY (id)", "'01'", "'1'", "'aB'");
    assertKept(withId("01"), "id = '1'");
    assertRaised(withId("01"), "id = '01'");
    if (isMySqlFamily()) {
      assertRaised(withId("aB"), "id = 'Ab'");
    } else {
      db.execute("INSERT INTO page (id) VALUES ('Ab')");
      assertKept(withId("aB"), "id = 'Ab'");
    }
  }

  record Id(int value) {}

  static class IdHandler extends BaseTypeHandler<Id> {
    @Override
    public void setNonNullParameter(PreparedStatement to, int i, Id id, JdbcType type)
        throws SQLException {
      to.setInt(i, id.value);
    }

    @Override
    public Id getNullableResult(ResultSet row, String column) throws SQLException {
      return new Id(row.getInt(column));
    }

    @Override
    public Id getNullableResult(ResultSet row, int column) throws SQLException {
      return new Id(row.getInt(column));
    }

    @Override
    public Id getNullableResult(CallableStatement call, int column) throws SQLException {
      return new Id(call.getInt(column));
    }
  }

  @Test
  void keyIsComparedAsMyBatisReadsIt() {
    create("id DECIMAL(10, 2)", "PRIMARY KEY (id)", "1", "2");
    for (SqlSessionFactory each : List.of(factory, renaming)) {
      each.getConfiguration().getTypeHandlerRegistry().register(Id.class, new IdHandler());
    }
    for (Object id : List.of(1, BigDecimal.ONE, new Id(1))) {
      assertRaised(withId(id), "name = 'a'");
      assertRaised(withId(id), "id = 1");
      assertKept(withId(id), "name = 'b'");
      assertKept(withId(id), "id = 2");
    }
    assertKept(new HashMap<>(Map.of("ID", 1, "version", 7L)), "id = 2");
  }

  @Test
  void limitMayChooseOtherRowsForTheWriteThanForTheLock() {
    assumeTrue(isMySqlFamily());
    create("id INT", "PRIMARY KEY (id), KEY (name, version)", "2", "1");
    Map<String, Object> second = withId(2);
    assertThat(save(second, "name LIKE '%' LIMIT 1"))
        .isLessThanOrEqualTo(
            db.rows("SELECT id FROM page WHERE id = 2 AND version = 8").size() + 7);
    assertRaised(second, "name = 'a' LIMIT 1");
  }

  private boolean isMySqlFamily() {
    return setup.vendor() != Vendor.H2 && setup.vendor() != Vendor.POSTGRESQL;
  }

  private static Map<String, Object> withId(Object id) {
    return new HashMap<>(Map.of("id", id, "version", 7L));
  }

  /** The rows are named a, b and so on. */
  private void create(String columns, String keys, String... rows) {
    db.execute(
        "DROP TABLE IF EXISTS page",
        "DROP TABLE IF EXISTS sheet",
        "CREATE TABLE page (%s, name VARCHAR(9), point INT, version INT, %s)"
            .formatted(columns, keys));
    for (int i = 0; i < rows.length; i++) {
      db.execute("INSERT INTO page VALUES (%s, '%c', 0, 7)".formatted(rows[i], 'a' + i));
    }
    useDeclaring("page");
    renaming = factory(new Configuration(), declaringBoth(), new Renaming());
  }

  private void assertRaised(Object row, String where) {
    assertThat(List.of(save(row, where), saveRenamed(row, where))).as(where).containsOnly(8L);
  }

  private void assertKept(Object row, String where) {
    assertThat(List.of(save(row, where), saveRenamed(row, where))).as(where).containsOnly(7L);
  }

  private long save(Object row, String where) {
    return versionAfter(factory, row, m -> m.save(row, where));
  }

  private long saveRenamed(Object row, String where) {
    return versionAfter(renaming, row, m -> m.saveRenamed(row, where));
  }

  /** Returns the object's version after a save from 7. */
  private long versionAfter(SqlSessionFactory sessions, Object row, ToIntFunction<Pages> save) {
    db.execute("UPDATE page SET version = 7");
    SystemMetaObject.forObject(row).setValue("version", 7L);
    try (SqlSession session = sessions.openSession(true)) {
      assertThat(save.applyAsInt(mapper(session, Pages.class))).isPositive();
    }
    return (Long) SystemMetaObject.forObject(row).getValue("version");
  }
}
