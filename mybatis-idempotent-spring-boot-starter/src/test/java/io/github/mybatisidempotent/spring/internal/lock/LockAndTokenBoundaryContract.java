package io.github.mybatisidempotent.spring.internal.lock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import io.github.mybatisidempotent.spring.RequiresToken;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntSupplier;
import org.apache.ibatis.annotations.CacheNamespace;
import org.apache.ibatis.annotations.One;
import org.apache.ibatis.annotations.Result;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.mybatis.spring.SqlSessionFactoryBean;
import org.mybatis.spring.SqlSessionTemplate;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Work that passes an open transaction by: in a late callback, a cache or another data source. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class LockAndTokenBoundaryContract {
  /** A {@code @TransactionalEventListener} runs in afterCompletion. */
  enum Callback {
    AFTER_COMMIT,
    AFTER_COMPLETION,
    AFTER_ROLLBACK
  }

  @CacheNamespace
  interface Cached {
    @Select("SELECT points FROM account")
    int points();

    @Update("UPDATE account SET points = #{points}")
    void setPoints(int points);
  }

  interface Uncached {
    @Select("SELECT id FROM account")
    @Result(
        property = "points",
        column = "id",
        one =
            @One(
                select =
                    "io.github.mybatisidempotent.spring.internal.lock.LockAndTokenBoundaryContract$Cached.points"))
    Account account();
  }

  static class Account {
    int points;
  }

  static class Tokens implements TokenStore {
    final Set<String> spent = ConcurrentHashMap.newKeySet();

    @Override
    public Runnable spend(String caller, String scope, String owner, String token) {
      assertThat(spent.add(token)).isTrue();
      return () -> spent.remove(token);
    }
  }

  static class Form {
    @RequiresToken(scope = "form", token = "#token")
    @Transactional
    public void failAfter(String token, Runnable body) {
      body.run();
      throw new ArithmeticException();
    }
  }

  private final Vendor vendor;
  private LockApp app;
  private SqlSessionFactory sessions;
  private Set<String> spent;

  LockAndTokenBoundaryContract(Vendor vendor) {
    this.vendor = vendor;
  }

  @BeforeAll
  void start() {
    app = new LockApp(vendor, Tokens.class, Form.class);
    spent = app.bean(Tokens.class).spent;
    sessions = app.bean(SqlSessionFactory.class);
    sessions.getConfiguration().addMapper(Cached.class);
    sessions.getConfiguration().addMapper(Uncached.class);
  }

  @AfterAll
  void stop() {
    if (app != null) {
      app.close();
    }
  }

  @BeforeEach
  void reset() {
    mapper(Cached.class, ExecutorType.SIMPLE).setPoints(0);
    spent.clear();
  }

  @AfterEach
  void nothingStaysInMemory() {
    assertThat(app.entriesInMemory()).isZero();
    assertThat(TransactionSynchronizationManager.getResourceMap()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void callbacksWriteIsCommittedBeforeTheLockIsFree(Callback callback) {
    in(
        callback,
        app.transaction,
        () -> {
          app.service.waiting(1, app::addPoint);
          assertThat(points()).isEqualTo(1);
          app.service.plain(1, app::addPoint);
          assertThat(points()).isEqualTo(2);
          app.service.apart(1, app::addPoint);
        });
    assertThat(points()).isEqualTo(3);
  }

  @ParameterizedTest
  @EnumSource
  void callbackThatHasReadSeesTheRival(Callback callback) {
    in(
        callback,
        app.transaction,
        () -> {
          assertThat(app.accounts.points()).isZero();
          Race.run(1, thread -> app.service.waiting(1, app::addPoint));
          app.service.waiting(1, app::addPoint);
        });
    assertThat(points()).isEqualTo(2);
  }

  @ParameterizedTest
  @EnumSource
  void racingCallbacksLoseNothing(Callback callback) {
    Race.run(
        4,
        thread -> {
          for (int i = 0; i < 5; i++) {
            in(callback, app.transaction, () -> app.service.waiting(1, app::addPoint));
          }
        });
    assertThat(points()).isEqualTo(20);
  }

  @ParameterizedTest
  @EnumSource
  void callbacksBatchIsSentUnderTheLock(Callback callback) {
    LockApp.Accounts batch = mapper(LockApp.Accounts.class, ExecutorType.BATCH);
    in(
        callback,
        app.transaction,
        () -> {
          app.service.waiting(1, () -> batch.setPoints(7));
          assertThat(points()).isEqualTo(7);
        });
  }

  @ParameterizedTest
  @EnumSource
  void guardedWriteWorksInALockedCallback(Callback callback) {
    long version = app.db.number("SELECT version FROM account");
    in(
        callback,
        app.transaction,
        () -> {
          app.service.waiting(
              1,
              () -> {
                app.accounts.raise(version);
                app.addPoint();
              });
          assertThat(points()).isEqualTo(2);
        });
  }

  @ParameterizedTest
  @EnumSource
  void callbackOfAManagerThatIsNoBeanNeedsANewTransaction(Callback callback) {
    in(
        callback,
        new TransactionTemplate(new DataSourceTransactionManager(app.db.dataSource())),
        () -> {
          assertThatThrownBy(() -> app.service.waiting(1, app::addPoint))
              .isInstanceOf(InvalidGuardException.class)
              .hasMessageContainingAll("Service.waiting", "REQUIRES_NEW");
          app.service.apart(1, app::addPoint);
        });
    assertThat(points()).isEqualTo(1);
  }

  @ParameterizedTest
  @EnumSource
  void failureInACallbackLeavesTheTokenSpent(Callback callback) {
    in(callback, app.transaction, () -> failAfter("late", app::addPoint));
    assertThat(points()).isEqualTo(1);
    assertThat(spent).containsExactly("late");
  }

  @ParameterizedTest
  @EnumSource
  void lockedReadSkipsTheSecondLevelCache(ExecutorType type) {
    assertAddsPastAnOldCachedRow(type, mapper(Cached.class, type)::points);
  }

  @ParameterizedTest
  @EnumSource
  void lockedNestedSelectSkipsTheSecondLevelCache(ExecutorType type) {
    assertAddsPastAnOldCachedRow(type, () -> mapper(Uncached.class, type).account().points);
  }

  @Test
  void cacheIsSkippedForAsLongAsTheLockIsHeld() {
    Cached cached = mapper(Cached.class, ExecutorType.SIMPLE);
    assertThat(cached.points()).isZero();
    app.db.execute("UPDATE account SET points = 5");
    app.transaction.executeWithoutResult(
        status -> {
          app.service.plain(1, () -> {});
          assertThat(cached.points()).isEqualTo(5);
        });
    assertThat(cached.points()).isZero();
  }

  @Test
  void writeToASecondDataSourceLeavesTheTokenSpent() throws Exception {
    try (TestDatabase other = TestDatabase.create(vendor)) {
      other.execute("CREATE TABLE account (points INT)", "INSERT INTO account VALUES (0)");
      SqlSessionFactoryBean factory = new SqlSessionFactoryBean();
      factory.setDataSource(other.dataSource());
      SqlSessionTemplate session = new SqlSessionTemplate(factory.getObject());
      session.getConfiguration().addMapper(Cached.class);
      JdbcTemplate jdbc = new JdbcTemplate(other.dataSource());
      Runnable add = () -> jdbc.update("UPDATE account SET points = points + 1");

      failAfter("mapper", () -> session.getMapper(Cached.class).setPoints(1));
      failAfter("jdbc", add);
      new TransactionTemplate(new DataSourceTransactionManager(other.dataSource()))
          .executeWithoutResult(status -> failAfter("enclosing", add));
      failAfter("undone", app::addPoint);

      assertThat(other.number("SELECT points FROM account")).isEqualTo(3);
      assertThat(points()).isZero();
      assertThat(spent).containsExactlyInAnyOrder("mapper", "jdbc", "enclosing");
    }
  }

  @Test
  void lockInsideTheTransactionsOfTwoManagersIsRefused() {
    try (TestDatabase other = TestDatabase.create(vendor)) {
      TransactionTemplate inner =
          new TransactionTemplate(new DataSourceTransactionManager(other.dataSource()));
      Runnable add = () -> app.service.waiting(1, app::addPoint);

      assertThatThrownBy(
              () ->
                  app.transaction.executeWithoutResult(
                      a -> inner.executeWithoutResult(b -> add.run())))
          .isInstanceOf(InvalidGuardException.class)
          .hasMessageContaining("two managers");
      assertThat(points()).isZero();
    }
  }

  private void assertAddsPastAnOldCachedRow(ExecutorType type, IntSupplier read) {
    Cached cached = mapper(Cached.class, type);
    Runnable add = () -> app.service.waiting(1, () -> cached.setPoints(read.getAsInt() + 1));
    // A read enters the cache when its transaction commits, here after the rival has cleared it.
    app.transaction.executeWithoutResult(
        status -> {
          assertThat(read.getAsInt()).isZero();
          Race.run(1, thread -> add.run());
        });
    assertThat(read.getAsInt()).as("the cached row").isZero();
    add.run();
    assertThat(points()).isEqualTo(2);
    assertThat(read.getAsInt()).isEqualTo(2);
  }

  private void failAfter(String token, Runnable body) {
    assertThatThrownBy(() -> app.bean(Form.class).failAfter(token, body))
        .isInstanceOf(ArithmeticException.class);
  }

  private <T> T mapper(Class<T> mapper, ExecutorType type) {
    return new SqlSessionTemplate(sessions, type).getMapper(mapper);
  }

  /** Reads on a connection of its own, and so sees only what is committed. */
  private long points() {
    return app.db.number("SELECT points FROM account");
  }

  /** Spring would only log what afterCompletion throws, so it is carried out. */
  private static void in(Callback callback, TransactionTemplate transaction, Runnable work) {
    List<Throwable> outcomes = new ArrayList<>();
    transaction.executeWithoutResult(
        status -> {
          TransactionSynchronizationManager.registerSynchronization(
              new TransactionSynchronization() {
                @Override
                public void afterCommit() {
                  if (callback == Callback.AFTER_COMMIT) {
                    outcomes.add(catchThrowable(work::run));
                  }
                }

                @Override
                public void afterCompletion(int outcome) {
                  if (callback != Callback.AFTER_COMMIT) {
                    outcomes.add(catchThrowable(work::run));
                  }
                }
              });
          if (callback == Callback.AFTER_ROLLBACK) {
            status.setRollbackOnly();
          }
        });
    assertThat(outcomes).singleElement().isNull();
  }
}
