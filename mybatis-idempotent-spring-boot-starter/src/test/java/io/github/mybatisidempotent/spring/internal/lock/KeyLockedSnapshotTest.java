package io.github.mybatisidempotent.spring.internal.lock;

import io.github.mybatisidempotent.fixtures.Vendor;
import org.junit.jupiter.api.Nested;

class KeyLockedSnapshotTest {
  @Nested
  class OnMySql extends KeyLockedSnapshotContract {
    OnMySql() {
      super(Vendor.MYSQL);
    }
  }

  @Nested
  class OnMariaDb extends KeyLockedSnapshotContract {
    OnMariaDb() {
      super(Vendor.MARIADB);
    }
  }

  @Nested
  class OnPostgreSql extends KeyLockedSnapshotContract {
    OnPostgreSql() {
      super(Vendor.POSTGRESQL);
    }
  }

  @Nested
  class OnH2 extends KeyLockedSnapshotContract {
    OnH2() {
      super(Vendor.H2);
    }
  }
}
