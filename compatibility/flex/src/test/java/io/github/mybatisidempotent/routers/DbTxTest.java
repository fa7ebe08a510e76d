package io.github.mybatisidempotent.routers;

import static org.assertj.core.api.Assertions.assertThat;

import com.mybatisflex.core.row.Db;
import com.mybatisflex.core.transaction.Propagation;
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
}
