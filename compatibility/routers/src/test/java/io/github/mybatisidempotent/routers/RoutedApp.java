package io.github.mybatisidempotent.routers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.HikariPoolMXBean;
import io.github.mybatisidempotent.DedupKeys;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import io.github.mybatisidempotent.internal.jdbc.Causes;
import io.github.mybatisidempotent.spring.internal.routing.Router;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.mybatis.spring.SqlSessionTemplate;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** One application for all of a module's tests. Its default database is MySQL. */
abstract class RoutedApp {
  static final String MYSQL = "mysql";
  static final String POSTGRESQL = "postgresql";

  private static final Map<String, TestDatabase> DATABASES = new LinkedHashMap<>();
  private static ConfigurableApplicationContext shared;

  @EnableAutoConfiguration
  static class Auto {}

  ConfigurableApplicationContext context;
  Ledger ledger;
  DedupKeys keys;
  Work work;

  static synchronized TestDatabase db(String name) {
    return DATABASES.computeIfAbsent(
        name,
        unused -> {
          TestDatabase db =
              TestDatabase.create(name.equals(MYSQL) ? Vendor.MYSQL : Vendor.POSTGRESQL);
          db.execute(
              "CREATE TABLE account (id BIGINT PRIMARY KEY, points INT NOT NULL, version BIGINT NOT NULL)",
              "CREATE TABLE orders (id SERIAL PRIMARY KEY, request_id VARCHAR(40), note VARCHAR(40))",
              "CREATE INDEX orders_request ON orders (request_id)",
              "CREATE TABLE tag (id SERIAL, name VARCHAR(40) PRIMARY KEY)");
          if (name.equals(POSTGRESQL)) {
            db.execute("CREATE TABLE late (n INT UNIQUE DEFERRABLE INITIALLY DEFERRED)");
          }
          return db;
        });
  }

  static ConfigurableApplicationContext start(Map<String, TestDatabase> databases, String... args) {
    SpringApplicationBuilder app =
        new SpringApplicationBuilder(Auto.class, Work.class, Library.class)
            .properties("spring.main.banner-mode=off", "logging.level.root=off");
    databases.forEach((name, db) -> app.properties(Library.properties(name, db)));
    return app.run(args);
  }

  @BeforeEach
  void reset() {
    if (shared == null) {
      shared =
          start(
              Map.of(MYSQL, db(MYSQL), POSTGRESQL, db(POSTGRESQL)),
              "--mybatis-idempotent.initialize-schema=always");
    }
    context = shared;
    ledger = context.getBean(Ledger.class);
    keys = context.getBean(DedupKeys.class);
    work = context.getBean(Work.class);
    for (TestDatabase db : DATABASES.values()) {
      db.execute(
          "DELETE FROM account",
          "INSERT INTO account VALUES (1, 0, 0), (2, 0, 0), (3, 0, 0)",
          "DELETE FROM orders",
          "DELETE FROM tag",
          "DELETE FROM idempotent_key");
    }
  }

  @AfterEach
  void everyConnectionIsBackInItsPool() throws SQLException {
    for (DataSource target : Router.targetsOf(context.getBean(DataSource.class))) {
      HikariPoolMXBean pool = target.unwrap(HikariDataSource.class).getHikariPoolMXBean();
      assertThat(pool.getActiveConnections()).isZero();
    }
  }

  static void on(String database, Runnable work) {
    Library.on(database, work);
  }

  Account find(String database, long id) {
    Account[] found = new Account[1];
    on(database, () -> found[0] = ledger.find(id));
    return found[0];
  }

  Ledger batch() {
    return new SqlSessionTemplate(context.getBean(SqlSessionFactory.class), ExecutorType.BATCH)
        .getMapper(Ledger.class);
  }

  static void rivalWrites(String database, long id) {
    db(database)
        .update("UPDATE account SET points = points + 100, version = version + 1 WHERE id = ?", id);
  }

  static long points(String database, long id) {
    return db(database).number("SELECT points FROM account WHERE id = ?", id);
  }

  static long rows(String database, String table) {
    return db(database).number("SELECT COUNT(*) FROM " + table);
  }

  /** Runs work in a transaction that then fails. */
  static void rolledBack(Consumer<Runnable> transaction, Runnable work) {
    RuntimeException abort = new IllegalStateException("Roll back");
    assertThat(
            failureOf(
                IllegalStateException.class,
                () ->
                    transaction.accept(
                        () -> {
                          work.run();
                          throw abort;
                        })))
        .isSameAs(abort);
  }

  /** Db.tx wraps what it catches. */
  static <T extends Throwable> T failureOf(Class<T> type, Runnable work) {
    Throwable thrown = catchThrowable(work::run);
    T found = thrown == null ? null : Causes.find(thrown, type);
    if (found == null) {
      throw new AssertionError("Expected " + type.getSimpleName() + ", and got " + thrown, thrown);
    }
    return found;
  }
}
