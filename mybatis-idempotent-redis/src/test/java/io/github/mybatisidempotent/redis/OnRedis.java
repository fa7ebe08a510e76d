package io.github.mybatisidempotent.redis;

import io.github.mybatisidempotent.fixtures.RedisServer;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;
import org.redisson.api.RedissonClient;
import org.springframework.aop.support.AopUtils;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** An application on H2 and a Redis of its own, for all the tests of a class. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class OnRedis {
  static final Runnable NOTHING = () -> {};
  static final String LOCK = "mybatis-idempotent:lock:account:1";

  /** Makes each commit go through and then fail, as if its reply were lost. */
  volatile boolean loseCommitReplies;

  RedisServer redis;
  RedissonClient client;
  TestDatabase db;
  App app;
  Guarded guarded;

  @BeforeAll
  void start() {
    redis = RedisServer.start();
    client = App.client(redis);
    db = App.database(Vendor.H2);
    DataSource source =
        new DelegatingDataSource(db.dataSource()) {
          @Override
          public Connection getConnection() throws SQLException {
            return unreliable(super.getConnection());
          }
        };
    app = new App(source, redis.url(), settings());
    guarded = app.guarded;
  }

  String[] settings() {
    return new String[0];
  }

  @BeforeEach
  void reset() {
    loseCommitReplies = false;
    db.execute("UPDATE account SET points = 0");
    App.command(redis, "FLUSHALL");
  }

  @AfterAll
  void stop() {
    app.close();
    client.shutdown();
    db.close();
    redis.close();
  }

  /** Makes the call from a callback just before a commit, as a BEFORE_COMMIT listener would. */
  void whileCommitting(Runnable call) {
    app.transaction.executeWithoutResult(
        status ->
            TransactionSynchronizationManager.registerSynchronization(
                new TransactionSynchronization() {
                  @Override
                  public void beforeCommit(boolean readOnly) {
                    call.run();
                  }
                }));
  }

  long points() {
    return db.number("SELECT points FROM account");
  }

  private Connection unreliable(Connection real) {
    return (Connection)
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {Connection.class},
            (proxy, method, arguments) -> {
              Object result = AopUtils.invokeJoinpointUsingReflection(real, method, arguments);
              if (loseCommitReplies && method.getName().equals("commit")) {
                throw new SQLException("The reply was lost", "08006");
              }
              return result;
            });
  }
}
