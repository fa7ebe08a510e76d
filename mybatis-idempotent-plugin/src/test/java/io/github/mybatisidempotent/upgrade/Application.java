package io.github.mybatisidempotent.upgrade;

import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;

/** The same mappers, on whichever build of the plugin is on the class path. */
final class Application {
  private Application() {}

  static SqlSessionFactory on(TestDatabase db) {
    Configuration configuration =
        new Configuration(
            new Environment("upgrade", new JdbcTransactionFactory(), db.dataSource()));
    configuration.addInterceptor(new IdempotentInterceptor());
    configuration.addMapper(Requests.Mapper.class);
    configuration.addMapper(Rules.Mapper.class);
    return new SqlSessionFactoryBuilder().build(configuration);
  }
}
