package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;

import com.baomidou.mybatisplus.annotation.IdType;
import com.baomidou.mybatisplus.annotation.TableId;
import com.baomidou.mybatisplus.annotation.TableName;
import com.baomidou.mybatisplus.core.MybatisConfiguration;
import com.baomidou.mybatisplus.core.MybatisSqlSessionFactoryBuilder;
import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.function.Supplier;
import java.util.function.ToIntBiFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.ibatis.annotations.CacheNamespace;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.executor.parameter.ParameterHandler;
import org.apache.ibatis.executor.statement.StatementHandler;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Intercepts;
import org.apache.ibatis.plugin.Invocation;
import org.apache.ibatis.plugin.Signature;
import org.apache.ibatis.reflection.SystemMetaObject;
import org.apache.ibatis.session.Configuration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Groups beside other plugins, caches, declared tables and the other annotations. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class GroupPluginsTest extends GroupContract {
  private static final ThreadLocal<String> TENANT = new ThreadLocal<>();

  /** Writes the thread's tenant into the SQL. */
  @Intercepts(
      @Signature(
          type = StatementHandler.class,
          method = "prepare",
          args = {Connection.class, Integer.class}))
  public static class Tenants implements Interceptor {
    @Override
    public Object intercept(Invocation invocation) throws Throwable {
      BoundSql bound = ((StatementHandler) invocation.getTarget()).getBoundSql();
      SystemMetaObject.forObject(bound)
          .setValue(
              "sql",
              bound
                  .getSql()
                  .replace("amount)", "amount, tenant_id)")
                  .replace("?)", "?, " + TENANT.get() + ")"));
      return invocation.proceed();
    }
  }

  /** Changes a field in place, with the thread's secret. */
  @Intercepts(
      @Signature(
          type = ParameterHandler.class,
          method = "setParameters",
          args = PreparedStatement.class))
  public static class Encrypts implements Interceptor {
    @Override
    public Object intercept(Invocation invocation) throws Throwable {
      if (((ParameterHandler) invocation.getTarget()).getParameterObject() instanceof Order order) {
        order.requestId += "/" + TENANT.get();
      }
      return invocation.proceed();
    }
  }

  /** Uses the connection as a plugin with a schema for each tenant does. */
  @Intercepts(
      @Signature(
          type = StatementHandler.class,
          method = "prepare",
          args = {Connection.class, Integer.class}))
  public static class SetsConnection implements Interceptor {
    @Override
    public Object intercept(Invocation invocation) throws Throwable {
      Connection connection = (Connection) invocation.getArgs()[0];
      connection.setCatalog(connection.getCatalog());
      return invocation.proceed();
    }
  }

  @CacheNamespace
  interface Cached {
    @Select("SELECT point FROM account WHERE id = #{id}")
    int point(long id);

    @GroupCommit
    @Update("UPDATE account SET point = point + 1 WHERE id = #{id}")
    int raise(long id);
  }

  interface Declared {
    @GroupCommit
    @Update("UPDATE account SET point = #{point} WHERE id = #{id}")
    int save(Account account);
  }

  interface Others {
    @GroupCommit
    @UniqueInsert(columns = "id")
    @Insert("INSERT INTO account (id, point) VALUES (#{id}, #{point})")
    int open(Account account);

    @GroupCommit
    @Insert(Grouped.ORDER)
    int addAll(@Each List<Order> orders);
  }

  @TableName("orders")
  public static class Assigned {
    @TableId(type = IdType.ASSIGN_ID)
    public Long id;

    public String requestId;
    public int amount;

    Assigned(String requestId) {
      this.requestId = requestId;
    }
  }

  interface Plus extends BaseMapper<Assigned> {
    @Override
    @GroupCommit
    @DedupInsert(scope = "plus", key = "requestId", onDuplicate = OnDuplicate.SKIP)
    int insert(Assigned order);
  }

  private Supplier<Object> as(String tenant, Order order) {
    return () -> {
      TENANT.set(tenant);
      return call(Grouped.class, m -> m.add(order));
    };
  }

  @Test
  void pluginsSeeEachCallersOwnThread() {
    factory =
        groupFactory(
            new Configuration(), pool, new Tenants(), new IdempotentInterceptor(), new Encrypts());
    Order bad = new Order("bad", null);
    hold(as("1", new Order("first", 1)));

    List<Object> outcomes =
        release(
            queue(
                List.of(
                    as("2", new Order("a", 1)),
                    as("3", new Order("b", 1)),
                    as("2", new Order("c", 1)),
                    as("3", bad))));

    assertThat(outcomes.subList(0, 3)).containsOnly(1);
    assertThat(sent("commit")).isEqualTo(1);
    assertThat(bad.requestId).as("changed once, though it was rendered twice").isEqualTo("bad/3");
    assertThat(db.rows("SELECT request_id, tenant_id FROM orders ORDER BY request_id").toString())
        .isEqualTo("[[a/2, 2], [b/3, 3], [c/2, 2], [first/1, 1]]");
  }

  @Test
  void callWhosePluginChangesTheConnectionRunsAlone() {
    factory =
        groupFactory(new Configuration(), pool, new SetsConnection(), new IdempotentInterceptor());
    hold(by(m -> m.credit(1, 1)));

    assertThat(arrive(by(m -> m.credit(2, 1))).outcome()).isEqualTo(1);
    assertAccount(2, 201, 8);
    open();
  }

  @Test
  void groupedWriteClearsTheSecondLevelCache() {
    hold(() -> write(Cached.class, m -> m.raise(1)));
    CountDownLatch cachedAgain = new CountDownLatch(1);
    UnaryOperator<String> held = spy.rewrite;
    List<Caller> callers =
        queue(Collections.nCopies(2, () -> write(Cached.class, m -> m.raise(2))));
    spy.rewrite =
        sql -> {
          if (Thread.currentThread() == callers.get(0)) {
            pass(cachedAgain);
          }
          return held.apply(sql);
        };
    open();
    assertThat(write(Cached.class, m -> m.point(2))).isEqualTo(200);
    cachedAgain.countDown();

    assertThat(callers).map(Caller::outcome).containsExactly(1, 1);
    assertThat(write(Cached.class, m -> m.point(2))).isEqualTo(202);
  }

  @Test
  void declaredTableChecksAndRaisesVersions() {
    factory =
        groupFactory(
            new Configuration(),
            pool,
            IdempotentInterceptor.builder().versionedTables("account").build());
    factory.getConfiguration().addMapper(Declared.class);
    // The first statement checks the declared tables, and so takes a connection.
    write(Declared.class, m -> m.save(new Account(3, 300, 7L)));
    Account fresh = new Account(2, 1, 7L);
    hold(() -> write(Declared.class, m -> m.save(new Account(1, 1, 7L))));

    List<Object> outcomes =
        release(
            queue(
                Stream.of(fresh, new Account(3, 1, 6L))
                    .<Supplier<Object>>map(
                        account -> () -> write(Declared.class, m -> m.save(account)))
                    .toList()));

    assertThat(outcomes.get(0)).isEqualTo(1);
    assertThat(outcomes.get(1)).isInstanceOf(StaleVersionException.class);
    assertThat(fresh.version).isEqualTo(8);
    assertAccount(2, 1, 8);
    assertAccount(3, 300, 8);
  }

  @Test
  void uniqueInsertsAndListsWorkAsWithoutIt() {
    assertThat(write(Others.class, m -> m.open(new Account(4, 1, 0L)))).isEqualTo(1);
    thrown(
        DuplicateRequestException.class,
        () -> write(Others.class, m -> m.open(new Account(4, 2, 0L))));
    assertThat(write(Others.class, m -> m.addAll(List.of(new Order("a", 1), new Order("b", 1)))))
        .isEqualTo(2);
  }

  @Test
  @Tag("mybatis-plus")
  void duplicateKeepsNoIdThatMyBatisPlusAssigned() {
    factory = groupFactory(new MybatisConfiguration(), pool, new IdempotentInterceptor());
    factory = new MybatisSqlSessionFactoryBuilder().build(factory.getConfiguration());
    Assigned resend = new Assigned("first");
    Assigned fresh = new Assigned("a");
    hold(() -> write(Plus.class, m -> m.insert(new Assigned("first"))));

    assertThat(
            release(
                queue(
                    Stream.of(resend, fresh)
                        .<Supplier<Object>>map(
                            order -> () -> write(Plus.class, m -> m.insert(order)))
                        .toList())))
        .containsExactly(0, 1);

    assertThat(resend.id).isNull();
    assertThat(fresh.id).isEqualTo(db.number("SELECT id FROM orders WHERE request_id = 'a'"));
  }

  /** Gives an order its id while its values are bound. */
  @Intercepts(
      @Signature(
          type = ParameterHandler.class,
          method = "setParameters",
          args = PreparedStatement.class))
  public static class FillsId implements Interceptor {
    @Override
    public Object intercept(Invocation invocation) throws Throwable {
      Order order = (Order) ((ParameterHandler) invocation.getTarget()).getParameterObject();
      order.id = 1000L + order.amount;
      return invocation.proceed();
    }
  }

  interface Keys {
    @GroupCommit
    @Insert("INSERT INTO account (id, point) VALUES (#{id}, #{amount})")
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int open(Order order);

    @GroupCommit
    @Insert("INSERT INTO orders (request_id, amount) VALUES (#{o.requestId}, #{o.amount})")
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int add(@Param("o") Order order);
  }

  private List<Caller> queueKeys(ToIntBiFunction<Keys, Order> method, List<Order> orders) {
    hold(() -> write(Keys.class, m -> method.applyAsInt(m, new Order("first", 0))));
    return queue(
        orders.stream()
            .<Supplier<Object>>map(
                order -> () -> write(Keys.class, m -> method.applyAsInt(m, order)))
            .toList());
  }

  @Test
  void idThatAPluginFillsInStaysIfTheDatabaseGeneratesNone() {
    factory = groupFactory(new Configuration(), pool, new FillsId(), new IdempotentInterceptor());
    List<Order> orders = List.of(new Order("a", 1), new Order("b", 2));

    assertThat(release(queueKeys(Keys::open, orders))).containsExactly(1, 1);

    assertThat(sent("commit")).isOne();
    assertThat(orders).map(order -> order.id).containsExactly(1001L, 1002L);
  }

  @Test
  void keyPropertyMayLeaveOutTheNameOfTheOnlyParameter() {
    List<Order> orders = List.of(new Order("a", 1), new Order("b", 2));

    assertThat(release(queueKeys(Keys::add, orders))).containsExactly(1, 1);

    assertThat(sent("commit")).isOne();
    for (Order order : orders) {
      assertThat(order.id)
          .isEqualTo(db.number("SELECT id FROM orders WHERE request_id = ?", order.requestId));
    }
  }

  @Test
  void onlyParameterKeepsNoIdOfAFailedGroup() {
    List<Order> orders = List.of(new Order("a", 1), new Order("b", 2));
    List<Caller> callers = queueKeys(Keys::add, orders);
    spy.failNext("commit", new SQLException("The link is down", "HY000"));

    assertThat(release(callers))
        .map(outcome -> sqlError(outcome).getSQLState())
        .containsOnly("08007");

    assertThat(orders).map(order -> order.id).containsOnlyNulls();
  }
}
