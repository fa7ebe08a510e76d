package io.github.mybatisidempotent.sharding;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import io.github.mybatisidempotent.InvalidGuardException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import org.apache.ibatis.session.SqlSession;
import org.apache.shardingsphere.driver.jdbc.core.connection.ShardingSphereConnection;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConnectionTest extends OnShards {
  /** JDBC's metadata borrows from a random shard, which twenty sessions would show. */
  @Test
  void aCallBorrowsOneConnectionFromOneShard() throws SQLException {
    for (int i = 0; i < 20; i++) {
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

  /** This is how Spring Boot uses it. */
  @Test
  void itsDriverIsSeenBehindAPool(@TempDir Path folder) throws IOException {
    Path yaml = Files.writeString(folder.resolve("shop.yaml"), cluster.withAddresses(yaml()));
    try (HikariDataSource pool = new HikariDataSource()) {
      pool.setJdbcUrl("jdbc:shardingsphere:absolutepath:" + yaml);
      pool.setMaximumPoolSize(1);
      try (SqlSession own = Cluster.factory(pool, KEYS).openSession(true)) {
        Shop mapper = own.getMapper(Shop.class);

        assertThat(mapper.createAll(orders(2))).isEqualTo(2);
        assertThat(mapper.create(new Order(1, "r1"))).isZero();
        assertThatThrownBy(() -> mapper.shardedByAmount(new Order(1, "a")))
            .isInstanceOf(InvalidGuardException.class);
      }
    }

    assertOrdersWithKeys(1, 1);
  }
}
