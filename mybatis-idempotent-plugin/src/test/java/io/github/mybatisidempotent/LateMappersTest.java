package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.List;
import java.util.function.Consumer;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.SelectProvider;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.annotations.UpdateProvider;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A write that ran before its table was guarded is not overwritten unseen. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class LateMappersTest extends Contract {
  interface Early {
    @Update("UPDATE account SET point = 5 WHERE id = 1")
    int fixed();

    @Update("<script>UPDATE account <set>point = 5</set> WHERE id = 1</script>")
    int dynamic();

    @Update("UPDATE ${table} SET tenant_id = 5 WHERE id = 1")
    int named(@Param("table") String table);

    @Update(
        "<script>UPDATE account SET point = 5<if test='raise'>, version = version + 1</if> WHERE id = 1</script>")
    int maybeRaising(@Param("raise") boolean raise);

    @UpdateProvider(type = Provider.class, method = "sql")
    int provided(@Param("table") String table);

    @DedupInsert(scope = "early", key = "request")
    @Update("UPDATE account SET point = 5 WHERE id = 1")
    int once(@Param("request") String request);

    @Update("UPDATE account SET point = 5, version = version + 1 WHERE id = 1")
    int byHand();

    @VersionIgnored
    @Update("UPDATE account SET name = 'seen' WHERE id = 1")
    int ignored();

    @Select("SELECT point FROM account WHERE id = 1 FOR UPDATE")
    int read();
  }

  public static class Provider {
    public static String sql(@Param("table") String table) {
      return "UPDATE " + table + " SET tenant_id = 5 WHERE id = 1";
    }
  }

  interface Late {
    @VersionGuarded
    @Update("UPDATE account SET point = 0 WHERE id = 1")
    int save(@Param("version") long version);
  }

  private void runEarly(String method) {
    write(
        Early.class,
        early ->
            switch (method) {
              case "fixed" -> early.fixed();
              case "dynamic" -> early.dynamic();
              case "maybeRaising" -> early.maybeRaising(false);
              case "named" -> early.named("account");
              case "provided" -> early.provided("account");
              default -> early.once("r");
            });
  }

  @ParameterizedTest
  @ValueSource(strings = {"fixed", "dynamic", "maybeRaising", "named", "provided", "once"})
  void saveIsRefusedAfterAnUpdateThatRaisedNothing(String method) {
    runEarly(method);
    assertRefused(
        () -> write(Late.class, m -> m.save(7)), "Late.save", "Early." + method, "Add all");
    assertThat(db.number("SELECT point FROM account WHERE id = 1")).isPositive();
  }

  @ParameterizedTest
  @ValueSource(strings = {"fixed", "dynamic", "maybeRaising", "named", "provided", "once"})
  void declaredTableIsRaisedBeforeAnyMapperGuardsIt(String method) {
    useDeclaring("account");
    runEarly(method);
    stale(() -> write(Late.class, m -> m.save(7)));
    assertThat(write(Late.class, m -> m.save(8))).isOne();
  }

  @Test
  void earlyCallsThatHideNoChangeOfTheTableDoNoHarm() {
    write(
        Early.class,
        m -> m.read() + m.named("orders") + m.provided("orders") + m.byHand() + m.ignored());
    assertThat(write(Late.class, m -> m.save(8))).isOne();
    write(Early.class, m -> m.named("account") + m.fixed());
    assertThat(write(Late.class, m -> m.save(11))).isOne();
  }

  @Test
  void mapperThatIsAddedWithinASessionGuardsItsNextWrite() {
    try (SqlSession session = factory.openSession(true)) {
      Early early = mapper(session, Early.class);
      early.read();
      Late late = mapper(session, Late.class);
      early.once("r");
      stale(() -> late.save(7));
    }
  }

  interface Queries {
    @Select("${sql}")
    List<Long> text(@Param("sql") String sql);

    @SelectProvider(type = UnknownTableTest.Provider.class, method = "sql")
    List<Long> provided(String sql);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void queryIsJudgedByTheSqlThatItSent(boolean provided) {
    Consumer<String> query =
        sql -> call(Queries.class, m -> provided ? m.provided(sql) : m.text(sql));
    query.accept("SELECT id FROM account");
    assertThat(write(Late.class, m -> m.save(7))).isOne();

    assumeTrue(setup.vendor() == Vendor.POSTGRESQL);
    useDeclaring("");
    query.accept("UPDATE account SET point = 5 RETURNING id");
    assertRefused(() -> write(Late.class, m -> m.save(8)), "Queries.", "Add all");
  }
}
