package io.github.mybatisidempotent.proxies;

import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.mybatisidempotent.DedupKey;
import io.github.mybatisidempotent.DedupKeys;
import io.github.mybatisidempotent.IdempotencyException;
import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.ResultCodec;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;

/** Gives each test the orders 1 to 20 and an autocommit session, behind the proxy under test. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class OnProxy {
  static final int STORED = 20;

  private final Vendor vendor;
  TestDatabase db;
  DataSource proxy;
  SqlSessionFactory factory;
  SqlSession session;
  Orders orders;
  DedupKeys keys;

  OnProxy(Vendor vendor) {
    this.vendor = vendor;
  }

  abstract DataSource wrap() throws SQLException;

  String schema() {
    return vendor.schemaResource();
  }

  @BeforeAll
  void create() throws SQLException {
    db = TestDatabase.create(vendor);
    db.runScript(schema());
    db.runScript(vendor.resultsResource());
    String columns =
        " (id "
            + vendor.identity()
            + ", amount INT, version INT DEFAULT 0, code VARCHAR(40) NOT NULL";
    db.execute(
        "CREATE TABLE orders" + columns + ")", "CREATE TABLE tickets" + columns + " UNIQUE)");
    db.execute(
        "CREATE TABLE typed (id "
            + vendor.identity()
            + ", born DATE, seen TIMESTAMP(3), price DECIMAL(9,2), n INT)");
    if (vendor == Vendor.POSTGRESQL) {
      db.execute("ALTER TABLE orders ALTER id RESTART WITH 100");
    }
    proxy = wrap();
    factory = factory(proxy, "idempotent_key");
  }

  @BeforeEach
  void fill() {
    StringBuilder rows = new StringBuilder("INSERT INTO orders (id, code, amount) VALUES ");
    for (int id = 1; id <= STORED; id++) {
      rows.append(id == 1 ? "(" : ", (").append(id + ", 's" + id + "', " + id + ")");
    }
    db.execute(
        "DELETE FROM orders", "DELETE FROM tickets", "DELETE FROM idempotent_key", rows.toString());
    session = factory.openSession(true);
    orders = session.getMapper(Orders.class);
    keys = DedupKeys.of(session);
  }

  @AfterEach
  void close() {
    session.close();
  }

  @AfterAll
  void drop() throws Exception {
    if (proxy instanceof AutoCloseable pool) {
      pool.close();
    }
    if (db != null) {
      db.close();
    }
  }

  static SqlSessionFactory factory(DataSource dataSource, String dedupTable) {
    Configuration configuration =
        new Configuration(new Environment("test", new JdbcTransactionFactory(), dataSource));
    configuration.addInterceptor(IdempotentInterceptor.builder().dedupTable(dedupTable).build());
    configuration.addMapper(Orders.class);
    return new SqlSessionFactoryBuilder().build(configuration);
  }

  void inTransaction(Consumer<SqlSession> work) {
    try (SqlSession local = factory.openSession(false)) {
      work.accept(local);
      local.commit();
    }
  }

  /** Work with one write, whose answer is stored. */
  static String once(SqlSession on, String answer) {
    DedupKey key = DedupKey.of("once", "a").ttl(Duration.ofDays(1));
    return DedupKeys.of(on)
        .once(key, ResultCodec.text(), () -> answer + on.getMapper(Orders.class).add(1));
  }

  long count(String from) {
    return db.number("SELECT COUNT(*) FROM " + from);
  }

  void expireKeys() {
    db.execute("UPDATE idempotent_key SET expires_at = 1");
  }

  static List<Long> ids(List<Order> orders) {
    return orders.stream().map(order -> order.id).toList();
  }

  /** The plugin's own exception, or else the root cause. */
  static Throwable thrown(Runnable call) {
    Throwable failure = catchThrowable(call::run);
    while (failure != null
        && failure.getCause() != null
        && !(failure instanceof IdempotencyException)) {
      failure = failure.getCause();
    }
    return failure;
  }
}
