package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.internal.dialect.Dialects;
import io.github.mybatisidempotent.internal.dialect.Failure;
import io.github.mybatisidempotent.internal.jdbc.Causes;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;

/**
 * The tables and helpers of the suites that run on every database. Every account starts at version
 * 7.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class Contract {
  @Parameter Setup setup;
  TestDatabase db;
  JdbcSpy spy;
  SqlSessionFactory factory;
  private ExecutorService background;

  @BeforeParameterizedClassInvocation
  void createTables(Setup given) {
    db = given.open();
    db.runScript(given.vendor().schemaResource());
    db.execute(
        "CREATE TABLE account (id BIGINT PRIMARY KEY, name VARCHAR(40), point INT NOT NULL, version BIGINT, tenant_id INT DEFAULT 1)",
        "CREATE TABLE orders (id "
            + given.vendor().identity()
            + ", request_id VARCHAR(40), amount INT NOT NULL, tenant_id INT)");
  }

  @AfterParameterizedClassInvocation(injectArguments = false)
  void dropTables() {
    if (db != null) {
      db.close();
      db = null;
    }
  }

  @BeforeEach
  void fillTables() {
    db.execute(
        "DELETE FROM idempotent_key",
        "DELETE FROM orders",
        "DELETE FROM account",
        "INSERT INTO account (id, name, point, version) VALUES (1, 'a', 100, 7), (2, 'b', 200, 7), (3, 'c', 300, 7)");
    spy = new JdbcSpy();
    factory = factory(new Configuration(), new IdempotentInterceptor());
    background = Executors.newCachedThreadPool();
  }

  @AfterEach
  void stopThreads() {
    background.shutdownNow();
  }

  SqlSessionFactory factory(Configuration configuration, Interceptor... plugins) {
    configuration.setEnvironment(
        new Environment("test", new JdbcTransactionFactory(), spy.watch(db.dataSource())));
    Stream.of(plugins).forEach(configuration::addInterceptor);
    return new SqlSessionFactoryBuilder().build(configuration);
  }

  /** Starts a new configuration, with these tables declared. */
  void useDeclaring(String tables, Class<?>... mappers) {
    factory =
        factory(
            new Configuration(), IdempotentInterceptor.builder().versionedTables(tables).build());
    Stream.of(mappers).forEach(factory.getConfiguration()::addMapper);
  }

  /** Adds the mapper on first use, so most tests add it after their session has opened. */
  static <M> M mapper(SqlSession session, Class<M> type) {
    synchronized (session.getConfiguration()) {
      if (!session.getConfiguration().hasMapper(type)) {
        session.getConfiguration().addMapper(type);
      }
    }
    return session.getMapper(type);
  }

  /** Makes one call under autocommit. */
  <M, T> T call(Class<M> type, Function<M, T> work) {
    try (SqlSession session = factory.openSession(true)) {
      return work.apply(mapper(session, type));
    }
  }

  <M> int write(Class<M> type, ToIntFunction<M> work) {
    return call(type, work::applyAsInt);
  }

  <T> CompletableFuture<T> inBackground(Supplier<T> work) {
    return CompletableFuture.supplyAsync(work, background);
  }

  /** Runs a guarded statement that a test makes up, with pairs of a name and a value. */
  int guarded(String sql, Object... namesAndValues) {
    return write(GivenSql.class, m -> m.oneGuarded(row(sql, namesAndValues)));
  }

  static Map<String, Object> row(String sql, Object... namesAndValues) {
    Map<String, Object> row = new HashMap<>(Map.of("sql", sql));
    for (int i = 0; i < namesAndValues.length; i += 2) {
      row.put((String) namesAndValues[i], namesAndValues[i + 1]);
    }
    return row;
  }

  void rivalWrites(long id) {
    db.update("UPDATE account SET point = -1, version = version + 1 WHERE id = ?", id);
  }

  void assertAccount(long id, long point, long version) {
    assertThat(db.rows("SELECT point, version FROM account WHERE id = ?", id).get(0))
        .map(value -> ((Number) value).longValue())
        .containsExactly(point, version);
  }

  void assertOrdersAndKeys(long orders, long keys) {
    assertThat(
            List.of(
                db.number("SELECT COUNT(*) FROM orders"),
                db.number("SELECT COUNT(*) FROM idempotent_key")))
        .containsExactly(orders, keys);
  }

  /** Moves every key into the past. */
  void age(Duration by) {
    long micros = TimeUnit.MICROSECONDS.convert(by);
    db.update(
        "UPDATE idempotent_key SET first_seen = first_seen - ?, expires_at = expires_at - ?",
        micros,
        micros);
  }

  static <T extends Throwable> T thrown(Class<T> type, ThrowingCallable work) {
    Throwable thrown = catchThrowable(work);
    assertThat(thrown).isInstanceOf(type);
    return type.cast(thrown);
  }

  static StaleVersionException stale(ThrowingCallable work) {
    return thrown(StaleVersionException.class, work);
  }

  static void assertRefused(ThrowingCallable work, String... words) {
    assertThat(thrown(InvalidGuardException.class, work)).hasMessageContainingAll(words);
  }

  static Failure failureOf(Throwable thrown) {
    SQLException cause = Causes.find(thrown, SQLException.class);
    assertThat((Throwable) cause).as("the SQLException behind %s", thrown).isNotNull();
    return Dialects.classifyAny(cause);
  }
}
