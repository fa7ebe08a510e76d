package io.github.mybatisidempotent.spring.internal.lock;

import io.github.mybatisidempotent.fixtures.Vendor;
import org.junit.jupiter.api.Nested;

class LockAndTokenBoundaryTest {
  @Nested
  class OnMySql extends LockAndTokenBoundaryContract {
    OnMySql() {
      super(Vendor.MYSQL);
    }
  }

  @Nested
  class OnMariaDb extends LockAndTokenBoundaryContract {
    OnMariaDb() {
      super(Vendor.MARIADB);
    }
  }

  @Nested
  class OnPostgreSql extends LockAndTokenBoundaryContract {
    OnPostgreSql() {
      super(Vendor.POSTGRESQL);
    }
  }

  @Nested
  class OnH2 extends LockAndTokenBoundaryContract {
    OnH2() {
      super(Vendor.H2);
    }
  }
}
