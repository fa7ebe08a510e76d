package io.github.mybatisidempotent.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.transaction.annotation.Propagation;

class MySqlTest extends ServiceContract {
  @Override
  Vendor vendor() {
    return Vendor.MYSQL;
  }

  @Test
  void writesUnderSupportsCommitOneByOne() {
    Account account = accounts.find(1).add(1);

    rolledBack(
        Propagation.SUPPORTS,
        () -> {
          accounts.save(account);
          orders.create("a");
        });

    assertThat(List.of(account.version, points(1), rows("orders"))).containsOnly(1L);
  }

  @Test
  void batchUnderSupportsIsNotLeftUnsent() {
    Account account = accounts.find(1).add(1);

    with(Propagation.SUPPORTS, () -> batchAccounts.save(account));

    assertThat(List.of(account.version, points(1))).containsOnly(1L);
  }
}
