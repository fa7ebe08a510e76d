package io.github.mybatisidempotent.compatibility;

import io.github.mybatisidempotent.fixtures.Vendor;
import javax.sql.DataSource;
import org.junit.jupiter.api.BeforeEach;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.UnexpectedRollbackException;

/** A transaction manager that is not a bean, on a pool with autocommit off. */
class HandMadeManagerTest extends TransactionContract {
  @Override
  Vendor vendor() {
    return Vendor.H2;
  }

  @Override
  SpringApplicationBuilder customize(SpringApplicationBuilder app) {
    return app.properties("spring.datasource.hikari.auto-commit=false");
  }

  @BeforeEach
  void useOwnManager() {
    manager = new DataSourceTransactionManager(context.getBean(DataSource.class));
  }

  @Override
  Class<? extends RuntimeException> lateFailure() {
    return UnexpectedRollbackException.class;
  }
}
