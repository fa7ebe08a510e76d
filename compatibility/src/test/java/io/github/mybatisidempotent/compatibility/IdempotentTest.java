package io.github.mybatisidempotent.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.springframework.boot.builder.SpringApplicationBuilder;

class IdempotentTest {
  /** Also has the transaction's advice at the highest precedence. */
  @Nested
  class OnH2 extends IdempotentContract {
    @Override
    Vendor vendor() {
      return Vendor.H2;
    }

    @Override
    SpringApplicationBuilder customize(SpringApplicationBuilder app) {
      return super.customize(app).sources(H2Test.TransactionsFirst.class);
    }
  }

  @Nested
  class OnMySql extends IdempotentContract {
    @Override
    Vendor vendor() {
      return Vendor.MYSQL;
    }

    /** A duplicate in a caller's transaction raises the counter, and that is a write to flush. */
    @Test
    void aReplayInTheMethodsOwnTransactionWritesNothing() throws IOException {
      checkout.plain("b", () -> {});
      db.execute("UPDATE idempotent_key SET key_value = 's:from another process'");

      checkout.transactional("from another process", () -> {});

      assertThat(List.of(rows("orders"), db.number("SELECT touches FROM idempotent_key")))
          .containsExactly(1L, 0L);
    }
  }

  /** Also has a pool with autocommit off. */
  @Nested
  class OnPostgreSql extends IdempotentContract {
    @Override
    Vendor vendor() {
      return Vendor.POSTGRESQL;
    }

    @Override
    SpringApplicationBuilder customize(SpringApplicationBuilder app) {
      return super.customize(app).properties("spring.datasource.hikari.auto-commit=false");
    }
  }
}
