package io.github.mybatisidempotent.compatibility;

import io.github.mybatisidempotent.fixtures.Vendor;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.core.Ordered;
import org.springframework.transaction.annotation.EnableTransactionManagement;

/**
 * Also has the transaction advisor at the highest precedence, where the retry must still be
 * outside.
 */
class H2Test extends ServiceContract {
  @EnableTransactionManagement(order = Ordered.HIGHEST_PRECEDENCE)
  static class TransactionsFirst {}

  @Override
  Vendor vendor() {
    return Vendor.H2;
  }

  @Override
  SpringApplicationBuilder customize(SpringApplicationBuilder app) {
    return super.customize(app).sources(TransactionsFirst.class);
  }
}
