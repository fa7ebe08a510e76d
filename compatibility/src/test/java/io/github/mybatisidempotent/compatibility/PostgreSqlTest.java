package io.github.mybatisidempotent.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.fixtures.Vendor;
import org.junit.jupiter.api.Test;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.dao.DataAccessException;
import org.springframework.transaction.annotation.Propagation;

/** Also has a pool with autocommit off. */
class PostgreSqlTest extends ServiceContract {
  @Override
  Vendor vendor() {
    return Vendor.POSTGRESQL;
  }

  @Override
  SpringApplicationBuilder customize(SpringApplicationBuilder app) {
    return super.customize(app)
        .properties(
            "spring.datasource.hikari.auto-commit=false",
            "spring.datasource.hikari.connection-init-sql=SET deadlock_timeout = 50",
            "spring.datasource.hikari.isolate-internal-queries=true");
  }

  @Test
  void writeThatNothingWouldCommitIsRefusedEachTime() {
    Account account = accounts.find(1);

    with(
        Propagation.SUPPORTS,
        () -> {
          for (int i = 0; i < 2; i++) {
            assertThatThrownBy(() -> accounts.save(account))
                .isInstanceOf(InvalidGuardException.class)
                .hasMessageContaining("would never commit");
          }
        });

    assertThat(account.version).isZero();
  }

  @Test
  void swallowedErrorThatAbortsTheTransactionFailsTheCommit() {
    Account account = accounts.find(1);

    assertThatThrownBy(
            () ->
                inTransaction(
                    () -> {
                      accounts.save(account);
                      beforeCommit(
                          () ->
                              assertThatThrownBy(this::failInTheDatabase)
                                  .isInstanceOf(DataAccessException.class));
                    }))
        .isInstanceOf(DataAccessException.class)
        .hasMessageContaining("cannot commit");

    assertThat(account.version).isZero();
  }

  @Test
  void nestedRollbackMendsAnAbortedTransaction() {
    inTransaction(
        () -> {
          orders.create("a");
          assertThatThrownBy(() -> with(Propagation.NESTED, this::failInTheDatabase))
              .isInstanceOf(DataAccessException.class);
          orders.create("b");
        });

    assertThat(rows("orders")).isEqualTo(2);
  }

  private void failInTheDatabase() {
    orders.createUnguarded("too long".repeat(10));
  }
}
