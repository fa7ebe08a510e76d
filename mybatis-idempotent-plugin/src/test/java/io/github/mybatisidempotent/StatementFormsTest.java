package io.github.mybatisidempotent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.io.ByteArrayInputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.ibatis.builder.xml.XMLMapperBuilder;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Statements whose writes are easy to misread before the database is known, or to overlook. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class StatementFormsTest extends Contract {
  /** Each test gives it its statements. */
  interface Xml {
    @VersionGuarded
    int save(Map<String, Object> row);
  }

  private static final String SAVE =
      "<update id='save'>UPDATE account SET point = 0 WHERE id = 1</update>";

  private static final Map<String, Object> READ_AT_7 =
      Map.of("id", 1, "version", 7, "view", "members");

  @BeforeParameterizedClassInvocation
  void createOtherName(Setup given) {
    db.execute(
        given.vendor() == Vendor.H2
            ? "CREATE SYNONYM members FOR account"
            : "CREATE VIEW members AS SELECT * FROM account");
  }

  private void use(String declared, String statements, Interceptor... others) {
    db.execute("UPDATE account SET point = 100, version = 7");
    factory =
        factory(
            new Configuration(), IdempotentInterceptor.builder().versionedTables(declared).build());
    Configuration configuration = factory.getConfiguration();
    List.of(others).forEach(configuration::addInterceptor);
    String xml =
        "<!DOCTYPE mapper PUBLIC '-//mybatis.org//DTD Mapper 3.0//EN' 'mybatis-3-mapper.dtd'><mapper namespace='"
            + Xml.class.getName()
            + "'>"
            + statements
            + "</mapper>";
    new XMLMapperBuilder(
            new ByteArrayInputStream(xml.getBytes(UTF_8)),
            configuration,
            "given.xml",
            configuration.getSqlFragments())
        .parse();
  }

  private <T> T inSession(Function<SqlSession, T> work) {
    try (SqlSession session = factory.openSession(true)) {
      return work.apply(session);
    }
  }

  private int update(String id) {
    return inSession(session -> session.update(id, new HashMap<>(READ_AT_7)));
  }

  private List<Object> select(String id) {
    return inSession(session -> session.selectList(id, Map.of("id", 1)));
  }

  /** Starts of an UPDATE that MySQL's rules would misread. */
  private List<String> ownStarts() {
    return switch (setup.vendor()) {
      case MYSQL -> List.of("#the update of account\nUPDATE");
      case MARIADB -> List.of("SET STATEMENT max_statement_time = 9 FOR UPDATE");
      case POSTGRESQL ->
          List.of("UPDATE ONLY", "--mark it paid\r\nUPDATE", "/* old /* x */ update */ UPDATE");
      case H2 -> List.of("--mark it paid\nUPDATE", "// the update\nUPDATE");
    };
  }

  @Test
  void guardAndWriterAreReadByTheirOwnDatabasesRules() {
    for (String start : ownStarts()) {
      use(
          "",
          SAVE.replace("UPDATE", start)
              + "<update id='set'>"
              + start
              + " account SET point = 5 WHERE id = 1</update><update id='other'>"
              + start
              + " orders SET amount = (SELECT MAX(point) FROM account)</update>");
      assertThat(VersionCoverage.of(factory).tables())
          .map(Object::toString)
          .containsExactly("account (version): 1 checked, 1 raised, 0 exempt");
      assertThat(update("other")).isZero();
      assertThat(update("set")).isOne();
      stale(() -> update("save"));
      assertAccount(1, 5, 8);
    }
  }

  @Test
  void writerOfAViewIsReadByThoseRulesToo() {
    for (String start : ownStarts()) {
      use("", SAVE + "<update id='set'>" + start + " members SET point = 5</update>");
      assertRefused(() -> update("save"), "declare members");
      use("", SAVE + "<update id='set'>" + start + " ${view} SET point = 5</update>");
      assertRefused(() -> update("set"), "declare members");
    }
  }

  @Test
  void raiseInACommentDoesNotCount() {
    assumeTrue(!setup.vendor().isMySqlFamily());
    String set =
        "<update id='set'>UPDATE %s SET point = 5\n--, version = version + 1\nWHERE id = 1</update>";
    use("", SAVE + set.replace("%s", "members"));
    assertRefused(() -> update("save"), "declare members");
    use("", SAVE + set.replace("%s", "${view}"));
    assertRefused(() -> update("set"), "declare members");
  }

  @Test
  void queryWithACommentStopsNothing() {
    assumeTrue(!setup.vendor().isMySqlFamily());
    use(
        "account",
        SAVE
            + "<select id='lock' resultType='int'>--lock it\nSELECT point FROM account WHERE id = #{id} FOR UPDATE</select>");
    assertThat(select("lock")).containsExactly(100);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "<choose><when test='id == 0'>SELECT 1</when><otherwise>%s</otherwise></choose>",
        "<if test='id == 0'>SELECT 1</if><if test='id != 0'>%s</if>"
      })
  void writeInTheBranchAfterASelectIsSeen(String branches) {
    String set =
        SAVE
            + "<update id='set'>"
            + branches.formatted("UPDATE account SET point = 5 WHERE id = #{id}")
            + "</update>";
    use("", set);
    assertThat(update("set")).isOne();
    assertAccount(1, 5, 8);

    use("account", set);
    rivalWrites(1);
    stale(() -> update("set"));

    use("", set.replace("UPDATE account SET point = 5", "UPDATE members SET point = 5"));
    assertRefused(() -> assertThat(update("set") + update("save")).isZero(), "declare members");
  }

  @Test
  void nestedSelectThatWritesAGuardedTableIsRefused() {
    String nested =
        "<resultMap id='map' type='map'><association property='taken' javaType='long' column='id' select='%s'/></resultMap>"
            + "<select id='find' resultMap='map'>SELECT 1 AS id</select>"
            + "<select id='save' resultType='long'>UPDATE account SET point = 0 WHERE id = 1 RETURNING id</select>"
            + "<select id='take' resultType='long'>UPDATE account SET point = 5 WHERE id = 1 RETURNING id</select>"
            + "<select id='lock' resultType='long'>SELECT id FROM account WHERE id = #{id} FOR UPDATE</select>";
    for (String id : List.of("save", "take")) {
      use("", nested.replace("%s", id));
      assertRefused(() -> select("find"), "Xml." + id, "nested select");
    }
    use("", nested.replace("%s", "lock"));
    assertThat(select("find")).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"wallet", "${'wallet'}"})
  void queryThatAPluginLeadsToTheTableIsRefused(String table) {
    assumeTrue(!setup.vendor().isMySqlFamily());
    String write = "UPDATE " + table + " SET point = 5 WHERE id = 1";
    use(
        "",
        SAVE
            + "<select id='take' resultType='long'>"
            + (setup.vendor() == Vendor.H2
                ? "SELECT id FROM FINAL TABLE (" + write + ")"
                : write + " RETURNING id")
            + "</select><select id='find' resultType='int'>SELECT point FROM "
            + table
            + " WHERE id = 1</select>",
        new GuardedTableTest.Renames());
    assertRefused(() -> select("take"), "Xml.take", "Another plugin");
    assertRefused(() -> inSession(session -> session.selectCursor("take")), "Another plugin");
    assertThat(select("find")).containsExactly(100);
  }

  @Test
  void nameThatAPluginReplacesIsNotSoughtAtEachCall() {
    use(
        "",
        SAVE.replace("account", "orders")
            + "<update id='set'>UPDATE ${'wallet'} SET point = 5</update>",
        new GuardedTableTest.Renames());
    update("set");
    spy.seen.clear();
    update("set");
    assertThat(spy.seen).containsExactly("UPDATE account SET point = 5");
  }
}
