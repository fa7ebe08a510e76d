package io.github.mybatisidempotent.inserts;

import static io.github.mybatisidempotent.fixtures.Vendor.H2;
import static io.github.mybatisidempotent.fixtures.Vendor.MARIADB;
import static io.github.mybatisidempotent.fixtures.Vendor.MYSQL;
import static io.github.mybatisidempotent.fixtures.Vendor.POSTGRESQL;

import org.junit.jupiter.api.Nested;

class UniqueInsertTest {
  @Nested
  class OnMySql extends UniqueInsertContract {
    OnMySql() {
      super(MYSQL);
    }
  }

  @Nested
  class OnMySqlWithAffectedRows extends UniqueInsertContract {
    OnMySqlWithAffectedRows() {
      super(MYSQL, "useAffectedRows=true");
    }
  }

  @Nested
  class OnMariaDb extends UniqueInsertContract {
    OnMariaDb() {
      super(MARIADB);
    }
  }

  @Nested
  class OnMariaDbWithAffectedRows extends UniqueInsertContract {
    OnMariaDbWithAffectedRows() {
      super(MARIADB, "useAffectedRows=true");
    }
  }

  @Nested
  class OnPostgreSql extends UniqueInsertContract {
    OnPostgreSql() {
      super(POSTGRESQL);
    }
  }

  @Nested
  class OnH2 extends UniqueInsertContract {
    OnH2() {
      super(H2);
    }
  }
}
