package io.github.mybatisidempotent.benchmarks;

import com.baomidou.mybatisplus.core.MybatisConfiguration;
import com.baomidou.mybatisplus.extension.plugins.MybatisPlusInterceptor;
import com.baomidou.mybatisplus.extension.plugins.inner.OptimisticLockerInnerInterceptor;
import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.fixtures.LocalServer;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.ToIntFunction;
import javax.sql.DataSource;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.jspecify.annotations.Nullable;

/** The servers and session factories of one contest. */
final class Arena implements AutoCloseable {
  private final Deque<Runnable> closers = new ArrayDeque<>();
  private @Nullable TestDatabase mysql;

  /** A database with the plugin's tables, on a new server with default durability. */
  TestDatabase database(Vendor vendor, String... driverOptions) {
    LocalServer server =
        LocalServer.start(
            vendor,
            vendor == Vendor.MYSQL ? "--innodb-buffer-pool-size=3G" : "--shared_buffers=1GB");
    onClose(server::close);
    TestDatabase database = server.createDatabase(driverOptions);
    onClose(database.dataSource()::close);
    database.runScript(vendor.schemaResource());
    mysql = vendor == Vendor.MYSQL ? database : null;
    return database;
  }

  void onClose(Runnable closer) {
    closers.push(closer);
  }

  /** How many statements the work sends to MySQL, or 0 if the contest has no MySQL. */
  long statementsSent(Runnable work) {
    if (mysql == null) {
      return 0;
    }
    String count =
        "SELECT CAST(variable_value AS SIGNED) FROM performance_schema.global_status WHERE variable_name = 'Questions'";
    long before = mysql.number(count);
    work.run();
    return mysql.number(count) - before - 1;
  }

  static SqlSessionFactory plain(DataSource dataSource, Class<?> mapper) {
    return factory(new Configuration(), dataSource, mapper);
  }

  static SqlSessionFactory ours(DataSource dataSource, Class<?> mapper) {
    return declaring("", dataSource, mapper);
  }

  static SqlSessionFactory declaring(String tables, DataSource dataSource, Class<?> mapper) {
    Configuration configuration = new Configuration();
    configuration.addInterceptor(IdempotentInterceptor.builder().versionedTables(tables).build());
    return factory(configuration, dataSource, mapper);
  }

  static SqlSessionFactory myBatisPlus(DataSource dataSource) {
    MybatisPlusInterceptor interceptor = new MybatisPlusInterceptor();
    interceptor.addInnerInterceptor(new OptimisticLockerInnerInterceptor());
    Configuration configuration = new MybatisConfiguration();
    configuration.addInterceptor(interceptor);
    return factory(configuration, dataSource, Rows.Plus.class);
  }

  /** One session and one transaction. */
  static <M> int commit(SqlSessionFactory factory, Class<M> mapper, ToIntFunction<M> work) {
    try (SqlSession session = factory.openSession()) {
      int result = work.applyAsInt(session.getMapper(mapper));
      session.commit();
      return result;
    }
  }

  private static SqlSessionFactory factory(
      Configuration configuration, DataSource dataSource, Class<?> mapper) {
    configuration.setEnvironment(
        new Environment("benchmark", new JdbcTransactionFactory(), dataSource));
    configuration.addMapper(mapper);
    return new SqlSessionFactoryBuilder().build(configuration);
  }

  @Override
  public void close() {
    closers.forEach(Runnable::run);
  }
}
