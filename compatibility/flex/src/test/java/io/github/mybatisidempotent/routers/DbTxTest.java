package io.github.mybatisidempotent.routers;

import static org.assertj.core.api.Assertions.assertThat;

import com.mybatisflex.core.row.Db;
import com.mybatisflex.core.transaction.Propagation;
import io.github.mybatisidempotent.InvalidGuardException;
import java.util.List;
import org.junit.jupiter.api.Test;

class DbTxTest extends TransactionContract {
  static void tx(Propagation propagation, Runnable work) {
    Db.tx(
        () -> {
          work.run();
          return true;
        },
        propagation);
  }

  @Override
  void transaction(Runnable work) {
    tx(Propagation.REQUIRED, work);
  }

  @Override
  void newTransaction(Runnable work) {
    tx(Propagation.REQUIRES_NEW, work);
  }

  @Test
  void returningFalseRestoresTheVersion() {
    Account account = find(MYSQL, 1).add(1);
    Db.tx(() -> ledger.save(account) == 0);
    assertThat(List.of(account.version, points(MYSQL, 1))).containsOnly(0L);
  }

  @Test
  void springTransactionInsideDoesNotEndIt() {
    Account account = find(MYSQL, 1).add(1);
    rolledBack(this::transaction, () -> work.required(() -> ledger.save(account)));
    assertThat(List.of(account.version, points(MYSQL, 1))).containsOnly(0L);
  }

  @Test
  void joiningAnAttemptIsRefused() {
    List<Runnable> undoneWithoutTheRetry =
        List.of(
            () -> Db.tx(() -> ledger.order("a") == 0),
            () -> rolledBack(this::transaction, () -> ledger.tag("a")),
            () -> rolledBack(this::transaction, () -> work.required(() -> ledger.tag("a"))));
    for (Runnable inner : undoneWithoutTheRetry) {
      assertThat(failureOf(InvalidGuardException.class, () -> work.retried(inner)))
          .hasMessageContainingAll("Work.retried", "Db.tx");
      assertThat(List.of(rows(MYSQL, "orders"), rows(MYSQL, "tag"))).containsOnly(0L);
    }
  }

  @Test
  void attemptAllowsOneThatEndsAsItWouldWithoutTheRetry() {
    work.retried(
        () -> {
          work.required(() -> transaction(() -> ledger.order("joined")));
          Db.tx(() -> ledger.order("undone") == 0, Propagation.REQUIRES_NEW);
          ledger.order("own");
        });
    tx(Propagation.NOT_SUPPORTED, () -> work.retried(() -> ledger.order("inside")));
    assertThat(rows(MYSQL, "orders")).isEqualTo(3);
  }
}
