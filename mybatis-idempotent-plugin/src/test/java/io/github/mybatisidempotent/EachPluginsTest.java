package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.baomidou.mybatisplus.annotation.FieldFill;
import com.baomidou.mybatisplus.annotation.IdType;
import com.baomidou.mybatisplus.annotation.TableField;
import com.baomidou.mybatisplus.annotation.TableId;
import com.baomidou.mybatisplus.annotation.TableName;
import com.baomidou.mybatisplus.core.MybatisConfiguration;
import com.baomidou.mybatisplus.core.handlers.MetaObjectHandler;
import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import com.baomidou.mybatisplus.core.toolkit.GlobalConfigUtils;
import com.baomidou.mybatisplus.extension.plugins.MybatisPlusInterceptor;
import com.baomidou.mybatisplus.extension.plugins.inner.TenantLineInnerInterceptor;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.io.StringReader;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import net.sf.jsqlparser.expression.LongValue;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.executor.statement.StatementHandler;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Intercepts;
import org.apache.ibatis.plugin.Invocation;
import org.apache.ibatis.plugin.Signature;
import org.apache.ibatis.reflection.MetaObject;
import org.apache.ibatis.reflection.SystemMetaObject;
import org.apache.ibatis.session.Configuration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Other plugins do their work for each element, once, whether or not the rows are folded. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class EachPluginsTest extends Contract {
  @TableName("account")
  public static class Entity {
    @TableId(type = IdType.ASSIGN_ID)
    Long id;

    @TableField(fill = FieldFill.INSERT)
    String name;
  }

  interface Entities extends BaseMapper<Entity> {
    @Insert("INSERT INTO account (id, name, point) VALUES (#{id}, #{name}, 0)")
    int insertAll(@Each List<Entity> entities);
  }

  interface Bulk {
    @VersionGuarded
    @Update("UPDATE account SET point = #{point} WHERE id = #{id}")
    int saveAll(@Each @Param("a") List<Account> accounts);

    @Update("UPDATE account SET name = #{name} WHERE id = #{id}")
    int renameAll(@Each @Param("a") List<Account> accounts);

    @Update(
        "UPDATE account SET name = #{name,jdbcType=CLOB,javaType=java.io.Reader} WHERE id = #{id}")
    int streamAll(@Each List<Map<String, Object>> rows);
  }

  @Intercepts(
      @Signature(
          type = Executor.class,
          method = "update",
          args = {MappedStatement.class, Object.class}))
  static class Shouts implements Interceptor {
    @Override
    public Object intercept(Invocation invocation) throws Throwable {
      Object argument = ((Map<?, ?>) invocation.getArgs()[1]).get("a");
      for (Object each : argument instanceof List<?> list ? list : List.of(argument)) {
        ((Account) each).name += "!";
      }
      return invocation.proceed();
    }
  }

  /** Rewrites the SQL by the element's values, as sharding by table does. */
  @Intercepts(
      @Signature(
          type = StatementHandler.class,
          method = "prepare",
          args = {Connection.class, Integer.class}))
  static class AddsItsId implements Interceptor {
    @Override
    public Object intercept(Invocation invocation) throws Throwable {
      BoundSql bound = ((StatementHandler) invocation.getTarget()).getBoundSql();
      Account account = (Account) ((Map<?, ?>) bound.getParameterObject()).get("a");
      try (PreparedStatement own =
          ((Connection) invocation.getArgs()[0])
              .prepareStatement("INSERT INTO orders (amount) VALUES (?)")) {
        own.setLong(1, account.id);
        own.executeUpdate();
      }
      SystemMetaObject.forObject(bound)
          .setValue("sql", bound.getSql().replace("point = ?", "point = ? + " + account.id));
      return invocation.proceed();
    }
  }

  @Intercepts(@Signature(type = StatementHandler.class, method = "update", args = Statement.class))
  static class SeesCounts implements Interceptor {
    final List<Object> counts = new ArrayList<>();

    @Override
    public Object intercept(Invocation invocation) throws Throwable {
      counts.add(invocation.proceed());
      return counts.get(counts.size() - 1);
    }
  }

  private void register(Configuration configuration, Interceptor other, boolean usFirst) {
    Interceptor us = new IdempotentInterceptor();
    factory = usFirst ? factory(configuration, us, other) : factory(configuration, other, us);
  }

  private static List<Account> accounts() {
    return IntStream.rangeClosed(1, 3).mapToObj(id -> new Account(id, 10 * id, 7L)).toList();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void executorPluginActsOnEachElementOnce(boolean usFirst) {
    register(new Configuration(), new Shouts(), usFirst);
    List<Account> accounts = accounts();
    accounts.forEach(account -> account.name = "n" + account.id);

    write(Bulk.class, bulk -> bulk.renameAll(accounts));

    assertThat(db.rows("SELECT name FROM account ORDER BY id"))
        .containsExactly(List.of("n1!"), List.of("n2!"), List.of("n3!"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void statementPluginPreparesEveryElementAndRunsItsOwnSql(boolean usFirst) {
    register(new Configuration(), new AddsItsId(), usFirst);

    write(Bulk.class, bulk -> bulk.saveAll(accounts()));

    assertAccount(1, 11, 8);
    assertAccount(3, 33, 8);
    assertThat(db.number("SELECT SUM(amount) FROM orders")).isEqualTo(6);
  }

  @Test
  void sameObjectTwiceKeepsInStepWithItsRowThroughARetry() {
    register(new Configuration(), new Shouts(), true);
    Account twice = new Account(1, 5, 7L);
    spy.failNext("commit", setup.deadlock());

    write(Bulk.class, bulk -> bulk.saveAll(List.of(twice, twice)));

    assertAccount(1, 5, 9);
    assertThat(twice.version).isEqualTo(9);
  }

  @Test
  void pluginThatWatchesStatementsRunSeesEachCount() {
    SeesCounts plugin = new SeesCounts();
    register(new Configuration(), plugin, true);

    write(Bulk.class, bulk -> bulk.saveAll(accounts()));

    assertThat(plugin.counts).containsExactly(1, 1, 1);
  }

  @Test
  void lostRaceIsNotRunAgainWithStreamsThatWereRead() {
    assumeTrue(setup.vendor() != Vendor.POSTGRESQL, "pgjdbc binds no Reader as a CLOB");
    boolean mysql = setup.vendor().isMySqlFamily();
    spy.failNext("commit", new SQLException("deadlock", "40001", mysql ? 1213 : 40001));
    List<Map<String, Object>> rows = List.of(Map.of("id", 1, "name", new StringReader("x")));

    assertRefused(() -> write(Bulk.class, bulk -> bulk.streamAll(rows)), "streams");

    assertThat(db.rows("SELECT name FROM account WHERE id = 1")).containsExactly(List.of("a"));
  }

  @Tag("mybatis-plus")
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void tenantConditionSurvivesTheFold(boolean usFirst) {
    MybatisPlusInterceptor plus = new MybatisPlusInterceptor();
    plus.addInnerInterceptor(new TenantLineInnerInterceptor(() -> new LongValue(1)));
    register(new MybatisConfiguration(), plus, usFirst);
    db.execute(
        "INSERT INTO account (id, point, version, tenant_id) VALUES (4, 400, 7, 1), (5, 500, 7, 2)");
    List<Account> accounts =
        IntStream.rangeClosed(1, 5).mapToObj(id -> new Account(id, id, 7L)).toList();

    assertThat(stale(() -> write(Bulk.class, bulk -> bulk.saveAll(accounts))).conflicts())
        .extracting(StaleVersionException.Conflict::index, each -> each.actualVersion().isEmpty())
        .containsExactly(tuple(4, true));
    assertThat(write(Bulk.class, bulk -> bulk.saveAll(accounts.subList(0, 4)))).isEqualTo(4);

    assertAccount(4, 4, 8);
    assertAccount(5, 500, 7);
    assertThat(
            spy.seen.stream()
                .anyMatch(sql -> sql.matches("UPDATE .*(each_row|CASE).* tenant_id = 1.*")))
        .isEqualTo(setup.vendor() != Vendor.H2);
  }

  @Tag("mybatis-plus")
  @Test
  void myBatisPlusFillsIdsAndFields() {
    AtomicLong ids = new AtomicLong(10);
    MybatisConfiguration configuration = new MybatisConfiguration();
    factory = factory(configuration, new IdempotentInterceptor());
    GlobalConfigUtils.getGlobalConfig(configuration)
        .setIdentifierGenerator(entity -> ids.incrementAndGet())
        .setMetaObjectHandler(
            new MetaObjectHandler() {
              @Override
              public void insertFill(MetaObject entity) {
                entity.setValue("name", "filled");
              }

              @Override
              public void updateFill(MetaObject entity) {}
            });
    List<Entity> entities = List.of(new Entity(), new Entity());

    assertThat(write(Entities.class, mapper -> mapper.insertAll(entities))).isEqualTo(2);

    assertThat(db.rows("SELECT name FROM account WHERE id = ?", entities.get(1).id))
        .containsExactly(List.of("filled"));
  }
}
