package io.github.mybatisidempotent.proxies;

import io.github.mybatisidempotent.fixtures.Vendor;
import org.junit.jupiter.api.Nested;

class SeataTest {
  @Nested
  class OnMySql extends SeataContract {
    OnMySql() {
      super(Vendor.MYSQL);
    }
  }

  @Nested
  class OnPostgreSql extends SeataContract {
    OnPostgreSql() {
      super(Vendor.POSTGRESQL);
    }
  }
}
