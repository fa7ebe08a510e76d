package io.github.mybatisidempotent.inserts;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.internal.jdbc.Causes;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.apache.ibatis.session.TransactionIsolationLevel;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;

/** One MyBatis configuration with the plugin, standing for one process. It logs what it sends. */
final class Mappers {
  final List<String> sent = new CopyOnWriteArrayList<>();
  final Configuration configuration;
  final SqlSessionFactory factory;
  private volatile boolean logging;

  Mappers(TestDatabase db, Class<?>... mappers) {
    this(db, null, false, mappers);
  }

  /** With another plugin, which is registered before ours if it is {@code first}. */
  Mappers(TestDatabase db, Interceptor other, boolean first, Class<?>... mappers) {
    configuration =
        new Configuration(
            new Environment(
                "test", new JdbcTransactionFactory(), spy(DataSource.class, db.dataSource())));

    Interceptor plugin = new IdempotentInterceptor();
    (first ? Stream.of(other, plugin) : Stream.of(plugin, other))
        .filter(Objects::nonNull)
        .forEach(configuration::addInterceptor);
    Stream.of(mappers).forEach(configuration::addMapper);
    factory = new SqlSessionFactoryBuilder().build(configuration);
  }

  /** Runs in autocommit. */
  <M, T> T call(Class<M> mapper, Function<M, T> work) {
    try (SqlSession session = factory.openSession(true)) {
      return work.apply(session.getMapper(mapper));
    }
  }

  <M> void commit(Class<M> mapper, Consumer<M> work) {
    try (SqlSession session = factory.openSession(false)) {
      work.accept(session.getMapper(mapper));
      session.commit(true);
    }
  }

  /** Commits the work, again in a new transaction while the database asks for that. */
  <M, T> T retrying(
      Class<M> mapper,
      TransactionIsolationLevel level,
      AtomicInteger retries,
      Function<M, T> work) {
    while (true) {
      try (SqlSession session = factory.openSession(level)) {
        T result = work.apply(session.getMapper(mapper));
        session.commit(true);
        return result;
      } catch (PersistenceException e) {
        if (!isRetryable(e)) {
          throw e;
        }
        retries.incrementAndGet();
      }
    }
  }

  /** One call runs in a transaction, and is rolled back once fifteen in autocommit have begun. */
  <M> void raceAgainstRollback(Class<M> mapper, Function<M, Integer> work) {
    CountDownLatch begun = new CountDownLatch(15);
    try (SqlSession first = factory.openSession(false)) {
      assertThat(work.apply(first.getMapper(mapper))).isOne();
      Race.run(
          16,
          thread -> {
            if (thread == 0) {
              begun.await();
              // Only makes it likelier that they wait; the totals hold either way.
              Thread.sleep(100);
              first.rollback();
            } else {
              begun.countDown();
              call(mapper, work);
            }
          });
    }
  }

  /** The SQL and the savepoints that the work sends. */
  List<String> sentBy(Runnable work) {
    sent.clear();
    logging = true;
    work.run();
    logging = false;
    return List.copyOf(sent);
  }

  static boolean isRetryable(Throwable e) {
    return sqlState(e).startsWith("40");
  }

  static String sqlState(Throwable e) {
    SQLException cause = Causes.find(e, SQLException.class);
    return cause == null ? "" : String.valueOf(cause.getSQLState());
  }

  private <T> T spy(Class<T> type, T target) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, args) -> {
              if (logging
                  && method.getName().matches("prepareStatement|createStatement|setSavepoint")) {
                sent.add(args == null ? method.getName() : String.valueOf(args[0]));
              }
              try {
                Object result = method.invoke(target, args);
                return result instanceof Connection connection
                    ? spy(Connection.class, connection)
                    : result;
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
            }));
  }
}
