package io.github.mybatisidempotent.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import io.github.mybatisidempotent.spring.RetryOnStale;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.apache.ibatis.annotations.Select;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.mybatis.spring.SqlSessionTemplate;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** A retried method with no transaction of its own, behind Spring's routing data source. */
class RoutedRetryTest {
  public static class Work {
    @RetryOnStale
    public void retried(Runnable work) {
      work.run();
    }

    @Transactional(propagation = Propagation.REQUIRES_NEW)
    public void apart(Runnable work) {
      work.run();
    }
  }

  interface Selects {
    @Select("SELECT request_id FROM FINAL TABLE (INSERT INTO orders VALUES ('a'))")
    String insert();
  }

  /** What an attempt does on a data source that its transaction does not cover. */
  enum Outside {
    MAPPER_READS(0, 2),
    MAPPER_WRITES(1, 1),
    SELECT_WRITES(1, 1),
    TEMPLATE_WRITES_FIRST(1, 1),
    TEMPLATE_WRITES_LATER(1, 1),
    TEMPLATE_WRITES_A_BATCH(1, 1),
    TEMPLATE_WRITES_NO_ROW(0, 2),
    TEMPLATE_READS_LATER(0, 2);

    final long orders;
    final int attempts;

    Outside(long orders, int attempts) {
      this.orders = orders;
      this.attempts = attempts;
    }
  }

  private final TestDatabase first = Apps.database(Vendor.H2);
  private final TestDatabase second = Apps.database(Vendor.H2);
  private String key = "first";
  private ConfigurableApplicationContext context;
  private Work work;
  private OrderMapper orders;
  private AccountMapper accounts;

  private DataSource router(boolean lazy) {
    AbstractRoutingDataSource router =
        new AbstractRoutingDataSource() {
          @Override
          protected Object determineCurrentLookupKey() {
            return key;
          }
        };
    router.setTargetDataSources(Map.of("first", first.dataSource(), "second", second.dataSource()));
    router.afterPropertiesSet();
    return lazy ? new LazyConnectionDataSourceProxy(router) : router;
  }

  private void start(boolean lazy) {
    DataSource source = router(lazy);
    start(source, source);
  }

  private void start(DataSource source, DataSource managed) {
    context =
        Apps.app(first, Apps.Mappers.class, Work.class)
            .initializers(
                Apps.beans(
                    all -> {
                      all.registerBean(DataSource.class, () -> source);
                      all.registerBean(
                          PlatformTransactionManager.class,
                          () -> new DataSourceTransactionManager(managed));
                    }))
            .run("--mybatis-idempotent.initialize-schema=always");
    work = context.getBean(Work.class);
    orders = context.getBean(OrderMapper.class);
    accounts = context.getBean(SqlSessionTemplate.class).getMapper(AccountMapper.class);
  }

  @AfterEach
  void stop() {
    context.close();
  }

  private void onSecond(Runnable body) {
    key = "second";
    try {
      body.run();
    } finally {
      key = "first";
    }
  }

  private List<Long> orderCounts() {
    String count = "SELECT COUNT(*) FROM orders";
    return List.of(first.number(count), second.number(count));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void statementForAnotherTargetIsRefused(boolean lazy) {
    start(lazy);
    JdbcTemplate jdbc = new JdbcTemplate(context.getBean(DataSource.class));
    List<Runnable> statements =
        List.of(
            () -> orders.create("b"),
            () -> orders.createUnguarded("b"),
            () -> accounts.find(1), // The session has it in its cache.
            () -> jdbc.update("INSERT INTO orders VALUES ('b')"),
            () -> assertThat(catchThrowable(() -> orders.create("b"))).isNotNull());
    for (Runnable statement : statements) {
      assertThatThrownBy(
              () ->
                  work.retried(
                      () -> {
                        orders.create("a");
                        accounts.find(1);
                        onSecond(statement);
                      }))
          .hasStackTraceContaining("Work.retried: the AbstractRoutingDataSource now picks");
      assertThat(orderCounts()).containsOnly(0L);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void targetThatIsPickedBeforeTheCallIsRetried(boolean lazy) {
    start(lazy);
    AtomicInteger attempts = new AtomicInteger();
    onSecond(
        () ->
            work.retried(
                () -> {
                  orders.create("a");
                  Account account = accounts.find(1).add(1);
                  if (attempts.incrementAndGet() == 1) {
                    second.execute("UPDATE account SET points = 100, version = 1");
                  }
                  accounts.save(account);
                }));
    assertThat(second.number("SELECT points FROM account WHERE id = 1")).isEqualTo(101);
    assertThat(orderCounts()).containsExactly(0L, 1L);
  }

  @Test
  void lazyConnectionTakesTheTargetOfItsFirstStatement() {
    start(true);
    work.retried(() -> onSecond(() -> orders.create("a")));
    assertThat(orderCounts()).containsExactly(0L, 1L);
  }

  @Test
  void newTransactionReachesAnotherTarget() {
    start(false);
    work.retried(
        () -> {
          orders.create("a");
          onSecond(() -> work.apart(() -> orders.create("b")));
          orders.create("c");
        });
    assertThat(orderCounts()).containsExactly(2L, 1L);
  }

  @Test
  void routerThatIsNotTheManagersIsWatchedToo() {
    start(router(false), first.dataSource());
    assertThatThrownBy(
            () ->
                work.retried(
                    () -> {
                      accounts.find(1);
                      onSecond(() -> orders.create("a"));
                    }))
        .hasStackTraceContaining("now picks another target");
    assertThat(orderCounts()).containsOnly(0L);
  }

  @Test
  void newTransactionAfterTheCommitLeavesNothingOnTheThread() {
    start(false);
    work.retried(
        () ->
            TransactionSynchronizationManager.registerSynchronization(
                new TransactionSynchronization() {
                  @Override
                  public void afterCommit() {
                    onSecond(() -> work.apart(() -> orders.create("a")));
                  }
                }));
    assertThat(TransactionSynchronizationManager.getResourceMap()).isEmpty();
    assertThat(orderCounts()).containsExactly(0L, 1L);
  }

  @ParameterizedTest
  @EnumSource
  void attemptOutsideTheManagersSourceIsRetriedOnlyIfItWroteNothing(Outside outside) {
    start(router(false), second.dataSource());
    JdbcTemplate jdbc = new JdbcTemplate(context.getBean(DataSource.class));
    SqlSessionTemplate session = context.getBean(SqlSessionTemplate.class);
    session.getConfiguration().addMapper(Selects.class);
    String insert = "INSERT INTO orders VALUES ('a')";
    AtomicInteger attempts = new AtomicInteger();
    Throwable failure =
        catchThrowable(
            () ->
                work.retried(
                    () -> {
                      if (outside == Outside.TEMPLATE_WRITES_FIRST) {
                        jdbc.update(insert);
                      }
                      Account account = accounts.find(1).add(1);
                      switch (outside) {
                        case MAPPER_WRITES -> orders.createUnguarded("a");
                        case SELECT_WRITES -> session.getMapper(Selects.class).insert();
                        case TEMPLATE_WRITES_LATER -> jdbc.update(insert);
                        case TEMPLATE_WRITES_A_BATCH -> jdbc.batchUpdate(insert);
                        case TEMPLATE_WRITES_NO_ROW ->
                            jdbc.update("DELETE FROM orders WHERE request_id = ?", "none");
                        case TEMPLATE_READS_LATER -> jdbc.queryForList("SELECT * FROM orders");
                        default -> {}
                      }
                      if (attempts.incrementAndGet() == 1) {
                        first.execute("UPDATE account SET version = 1");
                      }
                      accounts.save(account);
                    }));
    assertThat(orderCounts()).containsExactly(outside.orders, 0L);
    assertThat(attempts).hasValue(outside.attempts);
    assertThat(failure instanceof StaleVersionException).isEqualTo(outside.attempts == 1);
    if (outside == Outside.TEMPLATE_WRITES_FIRST) {
      assertThat(failure).hasStackTraceContaining("Work.retried was not retried");
    }
  }
}
