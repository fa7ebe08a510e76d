package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.baomidou.mybatisplus.extension.plugins.MybatisPlusInterceptor;
import com.baomidou.mybatisplus.extension.plugins.inner.DynamicTableNameInnerInterceptor;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.PreparedStatement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import javax.sql.DataSource;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.builder.StaticSqlSource;
import org.apache.ibatis.executor.CachingExecutor;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.executor.SimpleExecutor;
import org.apache.ibatis.executor.parameter.ParameterHandler;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.ResultMap;
import org.apache.ibatis.mapping.SqlCommandType;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Intercepts;
import org.apache.ibatis.plugin.Invocation;
import org.apache.ibatis.plugin.Signature;
import org.apache.ibatis.reflection.SystemMetaObject;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.RowBounds;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Plugins that change a call's values, its table or its data source, registered before and after
 * ours.
 */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class ChangingPluginsTest extends Contract {

  /**
   * Encrypts a field in place. With a counter, it gives another text each time, as a random IV
   * does.
   */
  private abstract static class Encryptor implements Interceptor {
    final List<Object> seen = new ArrayList<>();
    boolean salted;
    boolean restores;

    Object encrypt(Object parameter, Invocation invocation) throws Exception {
      seen.add(parameter);
      String salt = "enc" + (salted ? seen.size() : "") + ":";
      if (parameter instanceof Order order) {
        order.requestId = salt + order.requestId;
      }
      if (!(parameter instanceof Account account)) {
        return invocation.proceed();
      }
      String plain = account.name;
      account.name = salt + plain;
      try {
        return invocation.proceed();
      } finally {
        account.name = restores ? plain : account.name;
      }
    }
  }

  @Intercepts(
      @Signature(
          type = Executor.class,
          method = "update",
          args = {MappedStatement.class, Object.class}))
  private static final class AtTheExecutor extends Encryptor {
    @Override
    public Object intercept(Invocation invocation) throws Exception {
      return encrypt(invocation.getArgs()[1], invocation);
    }
  }

  @Intercepts(
      @Signature(
          type = ParameterHandler.class,
          method = "setParameters",
          args = PreparedStatement.class))
  private static final class AtTheBinding extends Encryptor {
    @Override
    public Object intercept(Invocation invocation) throws Exception {
      return encrypt(((ParameterHandler) invocation.getTarget()).getParameterObject(), invocation);
    }
  }

  @Intercepts(
      @Signature(
          type = Executor.class,
          method = "update",
          args = {MappedStatement.class, Object.class}))
  private record Around(Interceptor work) implements Interceptor {
    @Override
    public Object intercept(Invocation invocation) throws Throwable {
      return work.intercept(invocation);
    }
  }

  interface ByName {
    @VersionGuarded
    @Update("UPDATE account SET point = #{point} WHERE name = #{name}")
    int save(Account account);

    @VersionGuarded
    @Update("UPDATE account SET point = #{point} WHERE id = #{id} AND name = #{name}")
    int saveByKey(Account account);
  }

  interface Many {
    @DedupInsert(scope = "many", key = "requestId", onDuplicate = OnDuplicate.SKIP)
    @Insert("INSERT INTO orders (request_id, amount) VALUES (#{requestId}, #{amount})")
    int create(@Each List<Order> orders);
  }

  private void register(boolean usFirst, Interceptor other) {
    Interceptor us = new IdempotentInterceptor();
    factory =
        usFirst ? factory(new Configuration(), us, other) : factory(new Configuration(), other, us);
  }

  private Encryptor encrypt(boolean usFirst, boolean atTheExecutor) {
    Encryptor encryptor = atTheExecutor ? new AtTheExecutor() : new AtTheBinding();
    register(usFirst, encryptor);
    return encryptor;
  }

  @ParameterizedTest
  @CsvSource({"true, true", "true, false", "false, true", "false, false"})
  void keyIsWhatTheCallerPassed(boolean usFirst, boolean atTheExecutor) {
    Encryptor encryptor = encrypt(usFirst, atTheExecutor);
    encryptor.salted = true;
    Order order = new Order("a", 1);

    assertThat(write(Orders.class, m -> m.createOrSkip(order))).isOne();
    assertThat(encryptor.seen).singleElement().isSameAs(order);
    assertThat(write(Orders.class, m -> m.createOrSkip(new Order("a", 1)))).isZero();
    assertThat(db.rows("SELECT request_id FROM orders")).containsExactly(List.of("enc1:a"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void keyThatIsStoredEncryptedStillCounts(boolean usFirst) {
    write(Orders.class, m -> m.createOrSkip(new Order("enc:a", 1)));
    write(Many.class, m -> m.create(List.of(new Order("enc:a", 1))));
    encrypt(usFirst, true);

    assertThat(write(Orders.class, m -> m.createOrSkip(new Order("a", 1)))).isZero();
    assertThat(write(Many.class, m -> m.create(List.of(new Order("a", 1))))).isZero();
    assertThatThrownBy(
            () -> write(Many.class, m -> m.create(List.of(new Order("b", 1), new Order("a", 1)))))
        .isInstanceOf(DuplicateRequestException.class);
    assertThat(db.number("SELECT COUNT(*) FROM orders")).isEqualTo(2);
    assertThat(write(Many.class, m -> m.create(List.of(new Order("b", 1))))).isOne();
  }

  @ParameterizedTest
  @CsvSource({"true, true", "true, false", "false, true", "false, false"})
  void retryEncryptsOnce(boolean usFirst, boolean atTheExecutor) {
    encrypt(usFirst, atTheExecutor);
    spy.failNext("commit", setup.deadlock());

    assertThat(write(Orders.class, m -> m.createOrSkip(new Order("a", 1)))).isOne();
    assertThat(db.rows("SELECT request_id FROM orders")).containsExactly(List.of("enc:a"));
  }

  @ParameterizedTest
  @CsvSource({
    "true, true, true",
    "true, false, true",
    "false, true, true",
    "false, false, true",
    "true, true, false",
    "false, false, false"
  })
  void staleRowIsFoundByTheEncryptedValue(
      boolean usFirst, boolean atTheExecutor, boolean restores) {
    Encryptor encryptor = encrypt(usFirst, atTheExecutor);
    encryptor.restores = restores;
    db.execute("UPDATE account SET name = 'enc:a' WHERE id = 1");
    for (ExecutorType type : ExecutorType.values()) {
      for (BiConsumer<ByName, Account> save :
          List.<BiConsumer<ByName, Account>>of(ByName::save, ByName::saveByKey)) {
        Account account = new Account(1, 5, 6L);
        account.name = "a";
        encryptor.seen.clear();
        try (SqlSession session = factory.openSession(type)) {
          StaleVersionException e =
              stale(
                  () -> {
                    save.accept(mapper(session, ByName.class), account);
                    session.commit();
                  });
          assertThat(e.actualVersion()).hasValue(7);
        }
        assertThat(encryptor.seen).singleElement().isSameAs(account);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  @Tag("mybatis-plus")
  void checksGoToTheTableThatTheWriteWentTo(boolean usFirst) {
    db.execute(
        "DROP TABLE IF EXISTS account_b",
        "CREATE TABLE account_b (id BIGINT, point INT, version BIGINT)",
        "INSERT INTO account_b VALUES (1, 0, 7), (1, 0, 9), (4, 0, 3)");
    AtomicReference<String> suffix = new AtomicReference<>();
    DynamicTableNameInnerInterceptor names =
        new DynamicTableNameInnerInterceptor((sql, table) -> table + suffix.get());
    names.setHook(() -> suffix.set(""));
    MybatisPlusInterceptor plus = new MybatisPlusInterceptor();
    plus.addInnerInterceptor(names);
    register(usFirst, plus);

    suffix.set("_b");
    assertThat(stale(() -> write(Accounts.class, m -> m.addPoints(4, 1, 2))).actualVersion())
        .hasValue(3);
    suffix.set("_b");
    assertThat(stale(() -> write(Accounts.class, m -> m.addPoints(1, 1, 7))).actualVersion())
        .hasValue(9);
    assertThat(db.number("SELECT SUM(point) FROM account_b")).isZero();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void pluginSeesOurOwnException(boolean usFirst) {
    List<Throwable> seen = new ArrayList<>();
    register(
        usFirst,
        new Around(
            invocation -> {
              try {
                return invocation.proceed();
              } catch (InvocationTargetException e) {
                seen.add(e.getCause());
                throw e;
              }
            }));
    StaleVersionException e = stale(() -> write(Accounts.class, m -> m.addPoints(1, 1, 6)));
    assertThat(seen).containsExactly(e);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void pluginCanChooseTheDataSource(boolean usFirst) {
    try (TestDatabase other = TestDatabase.create(Vendor.H2)) {
      AtomicReference<DataSource> route = new AtomicReference<>(other.dataSource());
      register(
          usFirst,
          new Around(
              invocation -> {
                route.set(db.dataSource());
                try {
                  return invocation.proceed();
                } finally {
                  route.set(other.dataSource());
                }
              }));
      DataSource router =
          (DataSource)
              Proxy.newProxyInstance(
                  getClass().getClassLoader(),
                  new Class<?>[] {DataSource.class},
                  (proxy, method, args) -> method.invoke(route.get(), args));
      factory
          .getConfiguration()
          .setEnvironment(new Environment("routed", new JdbcTransactionFactory(), router));

      assertThat(write(Orders.class, m -> m.create(new Order("a", 1)))).isOne();
      assertThat(write(Accounts.class, m -> m.addPoints(1, 1, 7))).isOne();
      assertThat(
              write(
                  GivenSql.class,
                  m ->
                      m.each(
                          "UPDATE account SET point = 0 WHERE id = #{id}",
                          List.of(Map.of("id", 2), Map.of("id", 3)))))
          .isEqualTo(2);
      assertOrdersAndKeys(1, 1);
    }
  }

  @Test
  void pluginThatIsAddedLaterStandsInsideToo() {
    write(Orders.class, m -> m.createOrSkip(new Order("a", 1)));
    factory.getConfiguration().addInterceptor(new AtTheExecutor());
    assertThat(write(Orders.class, m -> m.createOrSkip(new Order("a", 1)))).isZero();
  }

  @Test
  @Tag("race")
  void firstSessionsThatOpenTogetherEachGetEveryPluginOnce() {
    AtomicInteger passes = new AtomicInteger();
    Interceptor count =
        invocation -> {
          passes.incrementAndGet();
          return invocation.proceed();
        };
    for (int round = 0; round < 20; round++) {
      factory =
          factory(
              new Configuration(),
              new IdempotentInterceptor(),
              new Around(count),
              new Around(count),
              new Around(count));
      factory.getConfiguration().addMapper(Accounts.class);
      Race.run(4, thread -> write(Accounts.class, m -> m.renameUnguarded(10 + thread, "x")));
    }
    assertThat(passes).hasValue(20 * 4 * 3);
  }

  @Test
  void statementThatAPluginSendsTwiceIsNotTakenForADuplicate() {
    register(
        true, new Around(invocation -> (int) invocation.proceed() + (int) invocation.proceed()));
    try (SqlSession session = factory.openSession()) {
      assertRefused(
          () -> mapper(session, Orders.class).createOrSkip(new Order("a", 1)), "second time");
      assertRefused(session::commit, "cannot commit");
    }
    assertOrdersAndKeys(0, 0);
  }

  interface Filled {
    @DedupInsert(
        scope = "tenant",
        key = {"point", "name"},
        onDuplicate = OnDuplicate.SKIP)
    @Insert("INSERT INTO orders (tenant_id, amount) VALUES (#{point}, 1)")
    int create(Account request);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void keyPartThatAPluginFillsInIsRefused(boolean usFirst) {
    register(
        usFirst,
        new Around(
            invocation -> {
              ((Account) invocation.getArgs()[1]).point = 2;
              return invocation.proceed();
            }));
    Account request = new Account();
    request.name = "r1";
    assertRefused(
        () -> write(Filled.class, m -> m.create(request)), "Filled.create", "'point'", "filled in");
    assertOrdersAndKeys(0, 0);
  }

  @Test
  void retryOfAWriteOfSeveralRowsEncryptsOnce() {
    encrypt(true, false);
    db.execute("UPDATE account SET name = 'enc:a' WHERE id < 3");
    Account account = new Account(1, 5, 7L);
    account.name = "a";
    spy.failNext("commit", setup.deadlock());
    assertThat(write(ByName.class, m -> m.save(account))).isEqualTo(2);
  }

  @Test
  void innermostPluginStillHasMyBatissExecutorAndMayQueryUnderTheWritesId() {
    List<Object> seen = new ArrayList<>();
    register(
        false,
        new Around(
            invocation -> {
              CachingExecutor executor = (CachingExecutor) invocation.getTarget();
              seen.add(SystemMetaObject.forObject(executor).getValue("delegate").getClass());
              Configuration configuration = factory.getConfiguration();
              String id = ((MappedStatement) invocation.getArgs()[0]).getId();
              MappedStatement before =
                  new MappedStatement.Builder(
                          configuration,
                          id,
                          new StaticSqlSource(
                              configuration, "SELECT point FROM account WHERE id = 1"),
                          SqlCommandType.SELECT)
                      .resultMaps(
                          List.of(
                              new ResultMap.Builder(configuration, id, Integer.class, List.of())
                                  .build()))
                      .build();
              seen.addAll(executor.query(before, null, RowBounds.DEFAULT, null));
              return invocation.proceed();
            }));
    write(Accounts.class, m -> m.addPoints(1, 1, 7));
    write(Accounts.class, m -> m.renameUnguarded(1, "x"));
    assertThat(seen).containsExactly(SimpleExecutor.class, 100, SimpleExecutor.class, 101);
  }

  @Test
  void ourOwnCheckIsNoPartOfAUniqueKey() {
    encrypt(true, true);
    db.execute(
        "DROP TABLE IF EXISTS history",
        "CREATE TABLE history (doc INT, n INT, version INT, PRIMARY KEY (doc, version))",
        "INSERT INTO history VALUES (1, 0, 0), (1, 0, 5)");
    stale(() -> guarded("UPDATE history SET n = 1 WHERE doc = 1", "version", 0));
  }
}
