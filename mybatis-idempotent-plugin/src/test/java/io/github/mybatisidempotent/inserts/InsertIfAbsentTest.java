package io.github.mybatisidempotent.inserts;

import static io.github.mybatisidempotent.fixtures.Vendor.H2;
import static io.github.mybatisidempotent.fixtures.Vendor.MARIADB;
import static io.github.mybatisidempotent.fixtures.Vendor.MYSQL;
import static io.github.mybatisidempotent.fixtures.Vendor.POSTGRESQL;

import org.junit.jupiter.api.Nested;

class InsertIfAbsentTest {
  @Nested
  class OnMySql extends InsertIfAbsentContract {
    OnMySql() {
      super(MYSQL);
    }
  }

  @Nested
  class OnMariaDb extends InsertIfAbsentContract {
    OnMariaDb() {
      super(MARIADB, "useAffectedRows=true");
    }
  }

  @Nested
  class OnPostgreSql extends InsertIfAbsentContract {
    OnPostgreSql() {
      super(POSTGRESQL);
    }
  }

  @Nested
  class OnH2 extends InsertIfAbsentContract {
    OnH2() {
      super(H2, "LOCK_TIMEOUT=20000");
    }
  }
}
