package io.github.mybatisidempotent.spring.internal.lock;

import io.github.mybatisidempotent.VersionGuarded;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import io.github.mybatisidempotent.spring.IdempotentAutoConfiguration;
import io.github.mybatisidempotent.spring.KeyLocked;
import io.github.mybatisidempotent.spring.LockAutoConfiguration;
import io.github.mybatisidempotent.spring.RetryOnStale;
import java.util.Arrays;
import javax.sql.DataSource;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.SqlSessionFactory;
import org.mybatis.spring.boot.autoconfigure.MybatisAutoConfiguration;
import org.mybatis.spring.mapper.MapperFactoryBean;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.autoconfigure.transaction.TransactionAutoConfiguration;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** An application with per-process locks and one account. */
final class LockApp implements AutoCloseable {
  interface Accounts {
    @Select("SELECT points FROM account")
    int points();

    @Update("UPDATE account SET points = #{points}")
    void setPoints(int points);

    @KeyLocked(scope = "account", key = "#id")
    @Update("UPDATE account SET points = 0 WHERE id = #{id}")
    void clear(long id);

    @VersionGuarded
    @Update("UPDATE account SET points = points + 1 WHERE id = 1")
    int raise(long version);
  }

  /** Each method runs the test's own code under its annotations. */
  static class Service {
    @KeyLocked(scope = "account", key = "#id")
    public void plain(Object id, Runnable body) {
      body.run();
    }

    @KeyLocked(scope = "account", key = "#id", waitMillis = 60_000)
    @Transactional
    public void waiting(long id, Runnable body) {
      body.run();
    }

    @KeyLocked(scope = "account", key = "#id", waitMillis = 50)
    public void brief(long id) {}

    @KeyLocked(scope = "account", key = "#id")
    @Transactional
    public void atOnce(long id, Runnable body) {
      body.run();
    }

    @KeyLocked(scope = "account", key = "#id")
    @Transactional(propagation = Propagation.REQUIRES_NEW)
    public void apart(long id, Runnable body) {
      body.run();
    }

    @KeyLocked(scope = "account", key = "#id")
    @RetryOnStale
    public void retried(long id, Runnable body) {
      body.run();
    }

    @KeyLocked(key = {"#a", "#b"})
    public void pair(String a, String b, Runnable body) {
      body.run();
    }

    @KeyLocked(key = {"#a", "#b"})
    public void otherPair(String a, String b) {}

    @KeyLocked(key = "'order-' + #id")
    public void joined(Object id) {}

    @KeyLocked(scope = "account", key = "#id")
    @Async
    public void inBackground(long id, Runnable body) {
      body.run();
    }

    @KeyLocked(key = "1")
    public Object echo(Object result) {
      return result;
    }
  }

  @ImportAutoConfiguration({
    AopAutoConfiguration.class, DataSourceTransactionManagerAutoConfiguration.class,
    TransactionAutoConfiguration.class, MybatisAutoConfiguration.class,
    IdempotentAutoConfiguration.class, LockAutoConfiguration.class
  })
  @EnableAsync
  static class Beans {
    @Bean
    MapperFactoryBean<Accounts> accounts(SqlSessionFactory sessions) {
      MapperFactoryBean<Accounts> mapper = new MapperFactoryBean<>(Accounts.class);
      mapper.setSqlSessionFactory(sessions);
      return mapper;
    }
  }

  private final AnnotationConfigApplicationContext context =
      new AnnotationConfigApplicationContext();
  final TestDatabase db;
  final Service service;
  final Accounts accounts;
  final TransactionTemplate transaction;

  LockApp(Vendor vendor, Class<?>... moreBeans) {
    db = TestDatabase.create(vendor);
    db.execute(
        "CREATE TABLE account (id INT PRIMARY KEY, points INT, version BIGINT)",
        "INSERT INTO account VALUES (1, 0, 0)");
    context.registerBean(DataSource.class, db::dataSource);
    context.register(Service.class, Beans.class);
    Arrays.stream(moreBeans).forEach(context::register);
    context.refresh();
    service = context.getBean(Service.class);
    accounts = context.getBean(Accounts.class);
    transaction = context.getBean(TransactionTemplate.class);
  }

  <T> T bean(Class<T> type) {
    return context.getBean(type);
  }

  void addPoint() {
    accounts.setPoints(accounts.points() + 1);
  }

  int entriesInMemory() {
    return context.getBean(LockBeans.LockHooks.class).locks().size();
  }

  @Override
  public void close() {
    context.close();
    db.close();
  }
}
