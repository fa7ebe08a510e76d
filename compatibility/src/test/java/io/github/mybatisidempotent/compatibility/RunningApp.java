package io.github.mybatisidempotent.compatibility;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;
import org.mybatis.spring.SqlSessionTemplate;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** One application on one database, shared by the tests of a class. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class RunningApp {
  TestDatabase db;
  ConfigurableApplicationContext context;
  AccountMapper accounts;
  OrderMapper orders;
  AccountMapper batchAccounts;
  OrderMapper batchOrders;
  PlatformTransactionManager manager;

  abstract Vendor vendor();

  SpringApplicationBuilder customize(SpringApplicationBuilder app) {
    return app;
  }

  String[] arguments() {
    return new String[] {"--mybatis-idempotent.initialize-schema=always"};
  }

  @BeforeAll
  void start() {
    db = Apps.database(vendor());
    context =
        customize(Apps.app(db, Apps.Mappers.class, AccountService.class, SimpleMeterRegistry.class))
            .run(arguments());
    accounts = context.getBean(AccountMapper.class);
    orders = context.getBean(OrderMapper.class);
    manager = context.getBean(PlatformTransactionManager.class);
    SqlSessionTemplate batch =
        new SqlSessionTemplate(context.getBean(SqlSessionFactory.class), ExecutorType.BATCH);
    batchAccounts = batch.getMapper(AccountMapper.class);
    batchOrders = batch.getMapper(OrderMapper.class);
  }

  @AfterAll
  void stop() {
    if (context != null) {
      context.close();
    }
    if (db != null) {
      db.close();
    }
  }

  @BeforeEach
  void reset() {
    db.execute(
        "UPDATE account SET points = 0, version = 0",
        "DELETE FROM orders",
        "DELETE FROM idempotent_key");
  }

  void inTransaction(Runnable work) {
    with(Propagation.REQUIRED, work);
  }

  void with(Propagation propagation, Runnable work) {
    TransactionTemplate template = new TransactionTemplate(manager);
    template.setPropagationBehavior(propagation.value());
    template.executeWithoutResult(status -> work.run());
  }

  void rolledBack(Propagation propagation, Runnable work) {
    RuntimeException abort = new IllegalStateException("Roll back");
    assertThatThrownBy(
            () ->
                with(
                    propagation,
                    () -> {
                      work.run();
                      throw abort;
                    }))
        .isSameAs(abort);
  }

  /** An account as it was before a rival's write. */
  Account stale(long id) {
    Account account = accounts.find(id).add(1);
    rivalWrites(id);
    return account;
  }

  void rivalWrites(long id) {
    db.update("UPDATE account SET points = points + 100, version = version + 1 WHERE id = ?", id);
  }

  long points(long id) {
    return db.number("SELECT points FROM account WHERE id = ?", id);
  }

  long rows(String table) {
    return db.number("SELECT COUNT(*) FROM " + table);
  }

  static void beforeCommit(Runnable work) {
    TransactionSynchronizationManager.registerSynchronization(
        new TransactionSynchronization() {
          @Override
          public void beforeCommit(boolean readOnly) {
            work.run();
          }
        });
  }

  static void afterCommit(Runnable work) {
    TransactionSynchronizationManager.registerSynchronization(
        new TransactionSynchronization() {
          @Override
          public void afterCommit() {
            work.run();
          }
        });
  }
}
