package io.github.mybatisidempotent.sharding;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import org.apache.ibatis.session.SqlSession;
import org.apache.shardingsphere.driver.jdbc.core.connection.ShardingSphereConnection;
import org.junit.jupiter.api.Test;

class ConnectionTest extends OnShards {
  /** JDBC's metadata borrows from a random shard, which twenty sessions would show. */
  @Test
  void aCallBorrowsOneConnectionFromOneShard() throws SQLException {
    try (SqlSession first = factory.openSession(true)) {
      // The first calls also read their tables' definitions, from any shard.
      first.getMapper(Shop.class).save(new Account(1, 0, 0));
      first.getMapper(Shop.class).create(new Order(1, "first"));
    }
    for (int i = 1; i < 20; i++) {
      try (SqlSession own = factory.openSession(true)) {
        own.getMapper(Shop.class).save(new Account(1, 0, i));
        own.getMapper(Shop.class).create(new Order(1, "r" + i));

        ShardingSphereConnection logical =
            own.getConnection().unwrap(ShardingSphereConnection.class);
        assertThat(
                logical
                    .getDatabaseConnectionManager()
                    .getConnectionContext()
                    .getUsedDataSourceNames())
            .containsExactly("ds_1");
        assertThat(logical.getAutoCommit()).isTrue();
      }
    }
  }
}
