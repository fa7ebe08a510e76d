package io.github.mybatisidempotent.routers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mybatisflex.core.transaction.Propagation;
import io.github.mybatisidempotent.InvalidGuardException;
import java.util.List;
import org.junit.jupiter.api.Test;

class FlexManagerTest extends TransactionContract {
  @Override
  void transaction(Runnable body) {
    work.required(body);
  }

  @Override
  void newTransaction(Runnable body) {
    work.requiresNew(body);
  }

  @Test
  void sessionFollowsDbTxIntoANewTransactionAndBack() {
    Account outer = find(MYSQL, 1);
    Account inner = find(MYSQL, 2);
    rolledBack(
        this::transaction,
        () -> {
          ledger.save(outer.add(1));
          DbTxTest.tx(Propagation.REQUIRES_NEW, () -> ledger.save(inner.add(1)));
          ledger.save(outer.add(1));
        });
    assertThat(List.of(outer.version, inner.version, points(MYSQL, 2))).containsExactly(0L, 1L, 1L);
  }

  @Test
  void sessionWhoseTransactionDbTxSuspendedIsRefused() {
    assertThatThrownBy(
            () ->
                transaction(
                    () -> {
                      ledger.find(1);
                      DbTxTest.tx(Propagation.NOT_SUPPORTED, () -> ledger.order("a"));
                    }))
        .isInstanceOf(InvalidGuardException.class)
        .hasMessageContaining("MyBatis-Flex");
    assertThat(rows(MYSQL, "orders")).isZero();
  }

  @Test
  void oneBatchWritesEachRowAndKeyToItsOwnDatabase() {
    Ledger batch = batch();
    transaction(() -> List.of(MYSQL, POSTGRESQL).forEach(db -> on(db, () -> batch.order("a"))));
    for (String db : List.of(MYSQL, POSTGRESQL)) {
      assertThat(List.of(rows(db, "orders"), rows(db, "idempotent_key"))).containsOnly(1L);
    }
  }
}
