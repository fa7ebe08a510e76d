package io.github.mybatisidempotent.routers;

import com.mybatisflex.core.datasource.DataSourceKey;
import io.github.mybatisidempotent.fixtures.TestDatabase;

/** What the shared suite needs of MyBatis-Flex. */
public class Library {
  static String[] properties(String name, TestDatabase db) {
    String prefix = "mybatis-flex.datasource." + name;
    return new String[] {
      "mybatis-flex.global-config.print-banner=false",
      "mybatis-flex.default-datasource-key=" + RoutedApp.MYSQL,
      prefix + ".url=" + db.url(),
      prefix + ".minimum-idle=1"
    };
  }

  static void on(String database, Runnable work) {
    DataSourceKey.use(database, work);
  }
}
