package io.github.mybatisidempotent.redis;

import io.github.mybatisidempotent.fixtures.Vendor;
import org.junit.jupiter.api.Nested;

class SnapshotTest {
  @Nested
  class OnMySql extends SnapshotContract {
    OnMySql() {
      super(Vendor.MYSQL);
    }
  }

  @Nested
  class OnMariaDb extends SnapshotContract {
    OnMariaDb() {
      super(Vendor.MARIADB);
    }
  }

  @Nested
  class OnPostgreSql extends SnapshotContract {
    OnPostgreSql() {
      super(Vendor.POSTGRESQL);
    }
  }
}
