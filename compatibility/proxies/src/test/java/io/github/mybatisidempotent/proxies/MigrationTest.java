package io.github.mybatisidempotent.proxies;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.DedupKey;
import io.github.mybatisidempotent.DedupKeys;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.sql.SQLException;
import java.util.List;
import javax.sql.DataSource;
import org.apache.ibatis.session.SqlSession;
import org.apache.seata.core.exception.TransactionException;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

/** An application on Seata that starts with a dedup table of format 1. */
class MigrationTest {
  abstract static class Contract extends OnProxy {
    private final Coordinator coordinator = new Coordinator();

    Contract(Vendor vendor) {
      super(vendor);
    }

    @Override
    DataSource wrap() {
      return coordinator.proxy(db);
    }

    @Test
    void theScriptThatTheRefusalNamesKeepsEveryKey() throws TransactionException {
      String script = schema().replace("schema-", "migrate-").replace(".sql", "-format2.sql");
      List<DedupKey> odd =
          List.of(DedupKey.of("订单".repeat(40), "é\0 "), DedupKey.of("long", "x".repeat(999), 7));
      Order first = new Order("r", 1);
      orders.create(first);
      inTransaction(local -> DedupKeys.of(local).claimAll(odd));

      coordinator.run(
          () ->
              inTransaction(
                  local ->
                      assertThat(
                              thrown(
                                  () -> local.getMapper(Orders.class).create(new Order("new", 1))))
                          .isInstanceOf(InvalidGuardException.class)
                          .hasMessageContainingAll("Orders.create", "binary", "Seata", script)));
      assertThat(count("idempotent_key")).isEqualTo(3);

      db.runScript(script);

      // An application that has not been restarted must not store keys that nobody would find.
      assertThat(thrown(() -> orders.create(new Order("new", 1)))).isInstanceOf(SQLException.class);
      try (SqlSession restarted = factory(proxy, "idempotent_key").openSession(true)) {
        Orders mapper = restarted.getMapper(Orders.class);
        Order resent = new Order("r", 1);
        coordinator.rollBack(
            coordinator.run(
                () -> {
                  assertThat(mapper.create(resent)).isZero();
                  assertThat(mapper.create(new Order("new", 1))).isOne();
                }));
        assertThat(resent.id).isEqualTo(first.id);
        assertThat(odd).allMatch(key -> DedupKeys.of(restarted).find(key).isPresent());
      }
      assertThat(count("orders")).isEqualTo(STORED + 1);
      assertThat(count("idempotent_key")).isEqualTo(3);
    }

    @Test
    void aTextKeyThatIsShortOrInexactIsRefused() {
      boolean mySql = db.vendor().isMySqlFamily();
      if (!mySql) {
        db.execute("CREATE EXTENSION citext");
      }
      for (String type :
          mySql
              ? List.of("CHAR(32) COLLATE utf8mb4_general_ci", "CHAR(31) COLLATE utf8mb4_bin")
              : List.of("citext", "VARCHAR(31)")) {
        db.execute(
            "DROP TABLE IF EXISTS odd", "CREATE TABLE odd (key_id " + type + " PRIMARY KEY)");
        try (SqlSession odd = factory(proxy, "odd").openSession(true)) {
          assertThat(thrown(() -> odd.getMapper(Orders.class).create(new Order("r", 1))))
              .hasMessageContainingAll(
                  "at least 32 characters, with a binary collation", "-format2.sql");
        }
      }
    }
  }

  @Nested
  class OnMySql extends Contract {
    OnMySql() {
      super(Vendor.MYSQL);
    }
  }

  @Nested
  class OnMariaDb extends Contract {
    OnMariaDb() {
      super(Vendor.MARIADB);
    }
  }

  @Nested
  class OnPostgreSql extends Contract {
    OnPostgreSql() {
      super(Vendor.POSTGRESQL);
    }
  }
}
