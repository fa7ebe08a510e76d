package io.github.mybatisidempotent.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.GroupCommit;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Param;
import org.junit.jupiter.api.Test;
import org.mybatis.spring.SqlSessionTemplate;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** A mapper bean's calls, behind Spring's router. PostgreSQL shows each row's transaction. */
class GroupCommitTest {
  private static final ThreadLocal<String> TENANT = ThreadLocal.withInitial(() -> "a");

  interface Log {
    @GroupCommit
    @Insert("INSERT INTO orders (request_id) VALUES (#{text})")
    int add(@Param("text") String text);
  }

  static class ByTenant extends AbstractRoutingDataSource {
    @Override
    protected Object determineCurrentLookupKey() {
      return TENANT.get();
    }
  }

  @Test
  void callsShareTransactionsOnlyWithinTheirRouteAndOutsideTheirOwn() {
    try (TestDatabase a = Apps.database(Vendor.POSTGRESQL);
        TestDatabase b = Apps.database(Vendor.POSTGRESQL)) {
      ByTenant router = new ByTenant();
      router.setTargetDataSources(Map.of("a", a.dataSource(), "b", b.dataSource()));
      router.setDefaultTargetDataSource(a.dataSource());
      try (ConfigurableApplicationContext context =
          Apps.app(a, Apps.Mappers.class)
              .initializers(Apps.beans(beans -> beans.registerBean(DataSource.class, () -> router)))
              .run("--mybatis-idempotent.initialize-schema=always")) {
        SqlSessionTemplate template = context.getBean(SqlSessionTemplate.class);
        template.getConfiguration().addMapper(Log.class);
        Log log = template.getMapper(Log.class);
        TransactionTemplate transactions =
            new TransactionTemplate(context.getBean(PlatformTransactionManager.class));

        Race.run(
            24,
            thread -> {
              TENANT.set(thread % 2 == 0 ? "a" : "b");
              for (int i = 0; i < 20; i++) {
                if (thread < 20) {
                  assertThat(log.add(TENANT.get())).isEqualTo(1);
                } else {
                  transactions.executeWithoutResult(
                      status -> {
                        log.add("rolled back");
                        status.setRollbackOnly();
                      });
                }
              }
            });
      }

      Map.of("a", a, "b", b)
          .forEach(
              (tenant, db) -> {
                assertThat(db.rows("SELECT request_id, COUNT(*) FROM orders GROUP BY 1"))
                    .containsExactly(List.of(tenant, 200L));
                assertThat(db.number("SELECT COUNT(DISTINCT xmin::text) FROM orders"))
                    .isLessThan(200);
                assertThat(db.dataSource().getHikariPoolMXBean().getActiveConnections()).isZero();
              });
    }
  }
}
