package io.github.mybatisidempotent.proxies;

import com.p6spy.engine.spy.P6DataSource;
import io.github.mybatisidempotent.fixtures.Vendor;
import javax.sql.DataSource;
import org.junit.jupiter.api.Nested;

class P6SpyTest {
  abstract static class Contract extends FeatureContract {
    Contract(Vendor vendor) {
      super(vendor);
    }

    @Override
    DataSource wrap() {
      return new P6DataSource(db.dataSource());
    }
  }

  @Nested
  class OnMySql extends Contract {
    OnMySql() {
      super(Vendor.MYSQL);
    }
  }

  @Nested
  class OnPostgreSql extends Contract {
    OnPostgreSql() {
      super(Vendor.POSTGRESQL);
    }
  }
}
