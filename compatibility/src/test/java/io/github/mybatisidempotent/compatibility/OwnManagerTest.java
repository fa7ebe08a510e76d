package io.github.mybatisidempotent.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.transaction.annotation.Propagation.NESTED;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionTemplate;

/** Managers and data sources of the application's own, which older Springs have us reach into. */
class OwnManagerTest extends TransactionContract {
  static class CountingManager extends DataSourceTransactionManager {
    private static final long serialVersionUID = 1L;

    private final AtomicInteger commits = new AtomicInteger();

    CountingManager(DataSource source) {
      super(source);
    }

    @Override
    protected void doCommit(DefaultTransactionStatus status) {
      commits.incrementAndGet();
      super.doCommit(status);
    }
  }

  static final class FinalManager extends DataSourceTransactionManager {
    private static final long serialVersionUID = 1L;

    FinalManager(DataSource source) {
      super(source);
    }
  }

  @Override
  Vendor vendor() {
    return Vendor.H2;
  }

  @Override
  SpringApplicationBuilder customize(SpringApplicationBuilder app) {
    return app.sources(CountingManager.class);
  }

  @Test
  void managerKeepsItsClassAndItsState() {
    AtomicInteger commits = context.getBean(CountingManager.class).commits;
    int before = commits.get();

    inTransaction(() -> orders.create("a"));

    assertThat(commits).hasValue(before + 1);
  }

  @Test
  void finalManagerOnASingleConnectionRestoresVersionsAndLeavesItOpen() throws SQLException {
    SingleConnectionDataSource source =
        new SingleConnectionDataSource(db.url(), db.user(), db.password(), false);
    try (ConfigurableApplicationContext other =
        Apps.app(db, Apps.Mappers.class, FinalManager.class)
            .initializers(Apps.beans(beans -> beans.registerBean(DataSource.class, () -> source)))
            .run(
                "--mybatis-idempotent.check-table=false",
                "--mybatis-idempotent.initialize-schema=never")) {
      AccountMapper mapper = other.getBean(AccountMapper.class);
      TransactionTemplate nested =
          new TransactionTemplate(other.getBean(PlatformTransactionManager.class));
      nested.setPropagationBehavior(NESTED.value());
      Account account = mapper.find(1);

      nested.executeWithoutResult(
          outer -> {
            mapper.save(account);
            nested.executeWithoutResult(
                inner -> {
                  mapper.save(account);
                  inner.setRollbackOnly();
                });
          });

      assertThat(account.version).isEqualTo(1).isEqualTo(mapper.find(1).version);
      assertThat(source.getConnection().isClosed()).isFalse();
    }
  }
}
