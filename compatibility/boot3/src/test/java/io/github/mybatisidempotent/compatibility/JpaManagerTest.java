package io.github.mybatisidempotent.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.fixtures.Vendor;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.orm.jpa.JpaTransactionManager;

/** MyBatis beside JPA, where JPA's manager runs the transactions. */
class JpaManagerTest extends ServiceContract {
  @AutoConfigurationPackage
  static class Entities {}

  @Override
  Vendor vendor() {
    return Vendor.MYSQL;
  }

  @Override
  SpringApplicationBuilder customize(SpringApplicationBuilder app) {
    return super.customize(app).sources(Entities.class).properties("spring.autoconfigure.exclude=");
  }

  @Override
  boolean hasSavepoints() {
    return false;
  }

  @Test
  void jpaRunsTheTransactions() {
    assertThat(manager).isInstanceOf(JpaTransactionManager.class);
  }
}
