package io.github.mybatisidempotent.spring.internal.lock;

import io.github.mybatisidempotent.fixtures.Vendor;
import org.junit.jupiter.api.Nested;

class RetryTurnsTest {
  @Nested
  class OnMySql extends RetryTurnsContract {
    OnMySql() {
      super(Vendor.MYSQL);
    }
  }

  @Nested
  class OnPostgreSql extends RetryTurnsContract {
    OnPostgreSql() {
      super(Vendor.POSTGRESQL);
    }
  }
}
