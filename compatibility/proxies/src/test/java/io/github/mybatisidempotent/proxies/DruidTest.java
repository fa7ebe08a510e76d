package io.github.mybatisidempotent.proxies;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.alibaba.druid.filter.Filter;
import com.alibaba.druid.filter.FilterAdapter;
import com.alibaba.druid.filter.FilterChain;
import com.alibaba.druid.pool.DruidDataSource;
import com.alibaba.druid.proxy.jdbc.ConnectionProxy;
import com.alibaba.druid.proxy.jdbc.PreparedStatementProxy;
import com.alibaba.druid.wall.WallFilter;
import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.Vendor;
import io.github.mybatisidempotent.internal.dialect.Dialect;
import io.github.mybatisidempotent.internal.dialect.Dialects;
import io.github.mybatisidempotent.internal.group.PoolFilters;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import javax.sql.DataSource;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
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
    void callsThatAFilterRewritesByTheirThreadShareNoGroup() {
      ThreadLocal<Integer> step = ThreadLocal.withInitial(() -> 1);
      Filter byThread =
          new FilterAdapter() {
            @Override
            public PreparedStatementProxy connection_prepareStatement(
                FilterChain chain, ConnectionProxy connection, String sql) throws SQLException {
              return chain.connection_prepareStatement(
                  connection, sql.replace("amount + 1", "amount + " + step.get()));
            }
          };
      try (DruidDataSource pool = new DruidDataSource()) {
        pool.setUrl(db.url());
        pool.getProxyFilters().add(byThread);
        Configuration configuration =
            new Configuration(new Environment("filtered", new JdbcTransactionFactory(), pool));
        configuration.addInterceptor(new IdempotentInterceptor());
        configuration.addMapper(Orders.class);
        SqlSessionFactory sessions = new SqlSessionFactoryBuilder().build(configuration);

        Race.run(
            8,
            thread -> {
              step.set(thread + 2);
              for (int i = 0; i < 10; i++) {
                try (SqlSession own = sessions.openSession(true)) {
                  own.getMapper(Orders.class).addInGroups(thread + 1);
                }
              }
            });
      }

      assertThat(db.number("SELECT COUNT(*) FROM orders WHERE amount = id + 10 * (id + 1)"))
          .isEqualTo(8);
    }

    @Test
    void onlyAWallWithTenantsKeepsCallsApart() {
      assertThat(PoolFilters.areBlindToThreads(proxy)).isTrue();
      wall.getConfig().setTenantTablePattern("none");
      try {
        assertThat(PoolFilters.areBlindToThreads(proxy)).isFalse();
      } finally {
        wall.getConfig().setTenantTablePattern(null);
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
