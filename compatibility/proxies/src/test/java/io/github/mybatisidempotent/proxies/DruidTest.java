package io.github.mybatisidempotent.proxies;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.alibaba.druid.pool.DruidDataSource;
import com.alibaba.druid.wall.WallFilter;
import io.github.mybatisidempotent.fixtures.Vendor;
import io.github.mybatisidempotent.internal.dialect.Dialect;
import io.github.mybatisidempotent.internal.dialect.Dialects;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

/** Druid's pool, with the wall filter at its default settings. */
class DruidTest {
  abstract static class Contract extends FeatureContract {
    private final WallFilter wall = new WallFilter();

    Contract(Vendor vendor) {
      super(vendor);
    }

    @Override
    DataSource wrap() throws SQLException {
      DruidDataSource pool = new DruidDataSource();
      pool.setUrl(db.url());
      pool.getProxyFilters().add(wall);
      pool.setFilters("stat");
      pool.init();
      return pool;
    }

    /** The plugin survives some failed statements, which would hide a rejection. */
    @AfterEach
    void nothingWasRejected() {
      assertThat(wall.getProvider().getBlackList()).isEmpty();
    }

    /** The starter's {@code @KeyLocked} asks this inside a transaction. */
    @Test
    void aFreshTransactionIsToldFromOneWithASnapshot() throws SQLException {
      try (Connection connection = proxy.getConnection();
          Statement statement = connection.createStatement()) {
        Dialect dialect = Dialects.of(connection);
        connection.setAutoCommit(false);
        assertThat(dialect.mayHaveRunStatement(connection)).isFalse();
        statement.execute("SELECT id FROM orders");
        assertThat(dialect.mayHaveRunStatement(connection)).isTrue();
        connection.rollback();
      }
    }

    @Test
    void theWallIsOn() throws SQLException {
      try (Connection connection = proxy.getConnection()) {
        assertThatThrownBy(() -> connection.prepareStatement("SELECT 1; SELECT 2"))
            .hasMessageContaining("multi-statement not allow");
      }
      wall.getProvider().clearBlackList();
    }
  }

  @Nested
  class OnMySql extends Contract {
    OnMySql() {
      super(Vendor.MYSQL);
    }
  }

  @Nested
  class OnPostgreSql extends Contract {
    OnPostgreSql() {
      super(Vendor.POSTGRESQL);
    }
  }
}
