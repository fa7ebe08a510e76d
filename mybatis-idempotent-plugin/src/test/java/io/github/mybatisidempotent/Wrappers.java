package io.github.mybatisidempotent;

import io.github.mybatisidempotent.internal.jdbc.JdbcCall;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;

/** Stands in for the libraries that wrap a data source's connections. */
final class Wrappers {
  /** Answers a call on a connection or on its metadata. */
  interface Answer {
    Object to(Object target, JdbcCall call) throws SQLException;
  }

  private Wrappers() {}

  static DataSource around(DataSource dataSource, Answer answer) {
    return wrap(DataSource.class, dataSource, answer);
  }

  static SqlSessionFactory factory(DataSource dataSource) {
    Configuration configuration =
        new Configuration(new Environment("test", new JdbcTransactionFactory(), dataSource));
    configuration.addInterceptor(new IdempotentInterceptor());
    return new SqlSessionFactoryBuilder().build(configuration);
  }

  private static <T> T wrap(Class<T> type, T target, Answer answer) {
    return JdbcCall.proxy(
        type,
        (proxy, method, arguments) -> {
          Object result = answer.to(target, new JdbcCall(method, arguments));
          if (method.getName().equals("getConnection")) {
            return wrap(Connection.class, (Connection) result, answer);
          }
          return result instanceof DatabaseMetaData metadata
              ? wrap(DatabaseMetaData.class, metadata, answer)
              : result;
        });
  }
}
