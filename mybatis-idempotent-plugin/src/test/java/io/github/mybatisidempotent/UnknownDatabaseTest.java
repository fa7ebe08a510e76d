package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import javax.sql.DataSource;
import org.apache.ibatis.datasource.unpooled.UnpooledDataSource;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** SQLite stands for a database that the plugin has no dialect for. */
class UnknownDatabaseTest {
  @Test
  void versionsAreGuardedAndKeysAreRefused(@TempDir Path folder) throws SQLException {
    JdbcSpy spy = new JdbcSpy();
    DataSource source =
        new UnpooledDataSource("org.sqlite.JDBC", "jdbc:sqlite:" + folder.resolve("db"), null);
    try (Connection connection = source.getConnection();
        Statement statement = connection.createStatement()) {
      statement.execute(
          "CREATE TABLE account (id INTEGER PRIMARY KEY, point INT, version INTEGER)");
      statement.execute("INSERT INTO account VALUES (1, 0, 7), (2, 0, 7)");
    }
    Configuration configuration =
        new Configuration(new Environment("test", new JdbcTransactionFactory(), spy.watch(source)));
    configuration.addInterceptor(new IdempotentInterceptor());

    try (SqlSession session =
        new SqlSessionFactoryBuilder().build(configuration).openSession(true)) {
      Accounts accounts = Contract.mapper(session, Accounts.class);
      assertThat(accounts.addPoints(1, 1, 7)).isOne();
      spy.seen.clear();
      assertThat(accounts.addPoints(1, 1, 8)).isOne();
      assertThat(spy.seen).hasSize(1);

      Map<String, Object> both =
          Contract.row("UPDATE account SET point = 9 WHERE id < 3", "version", 7);
      assertThat(
              Contract.stale(() -> Contract.mapper(session, GivenSql.class).oneGuarded(both))
                  .actualVersion())
          .hasValue(9);
      assertThat(accounts.addPoints(2, 1, 7)).isOne();
      Contract.assertRefused(
          () -> Contract.mapper(session, Orders.class).create(new Order("a", 1)), "SQLite");
    }
  }
}
