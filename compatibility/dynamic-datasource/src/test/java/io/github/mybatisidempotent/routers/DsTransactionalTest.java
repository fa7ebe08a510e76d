package io.github.mybatisidempotent.routers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.baomidou.dynamic.datasource.tx.TransactionContext;
import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.spring.KeyLockedException;
import io.github.mybatisidempotent.spring.internal.transaction.RoutedAttempt;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.mybatis.spring.SqlSessionTemplate;
import org.mybatis.spring.transaction.SpringManagedTransactionFactory;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionTemplate;

class DsTransactionalTest extends TransactionContract {
  private final AtomicInteger attempts = new AtomicInteger();

  private Library library() {
    return context.getBean(Library.class);
  }

  @Override
  void transaction(Runnable work) {
    library().required(work);
  }

  @Override
  void newTransaction(Runnable work) {
    library().requiresNew(work);
  }

  private void tagAndLoseOnce() {
    ledger.tag("attempt " + attempts.incrementAndGet());
    library()
        .onPostgreSql(
            () -> {
              Account account = ledger.find(1).add(1);
              if (attempts.get() == 1) {
                rivalWrites(POSTGRESQL, 1);
              }
              ledger.save(account);
            });
  }

  private static List<Long> tagsAndPoints() {
    return List.of(rows(MYSQL, "tag"), points(POSTGRESQL, 1));
  }

  @Test
  void retriedMethodFollowsDs() {
    work.retried(this::tagAndLoseOnce);
    assertThat(tagsAndPoints()).containsExactly(1L, 101L);
  }

  @Test
  void requiresNewIsRetriedInsideTheCallersTransaction() {
    rolledBack(this::transaction, () -> library().retriedApart(this::tagAndLoseOnce));
    assertThat(tagsAndPoints()).containsExactly(1L, 101L);
  }

  @Test
  void notSupportedIsRetriedWithNoTransaction() {
    rolledBack(this::transaction, () -> library().retriedWithoutTransaction(this::tagAndLoseOnce));
    assertThat(tagsAndPoints()).containsExactly(2L, 101L);
  }

  @Test
  void attemptThatCommittedIsNotRunAgain() {
    failureOf(
        StaleVersionException.class, () -> library().retriedAndCommitted(this::tagAndLoseOnce));
    assertThat(tagsAndPoints()).containsExactly(1L, 100L);
  }

  @Test
  void transactionTemplateInsideAnAttemptIsRefused() {
    TransactionTemplate template =
        new TransactionTemplate(context.getBean(PlatformTransactionManager.class));
    assertThatThrownBy(
            () -> work.retried(() -> template.executeWithoutResult(status -> ledger.order("a"))))
        .isInstanceOf(InvalidGuardException.class)
        .hasMessageContainingAll("Work.retried", "TransactionTemplate", "dynamic-datasource");
    assertThat(rows(MYSQL, "orders")).isZero();
  }

  @Test
  void swallowedFailureInsideAnAttemptStopsTheCommit() {
    Account account = find(MYSQL, 1).add(1);
    assertThatThrownBy(
            () -> work.retried(() -> rolledBack(this::transaction, () -> ledger.save(account))))
        .isInstanceOf(UnexpectedRollbackException.class);
    assertThat(List.of(account.version, points(MYSQL, 1))).containsOnly(0L);
  }

  @Test
  void failureThatLeavesTheAttemptIsRetried() {
    work.retried(() -> transaction(this::tagAndLoseOnce));
    assertThat(tagsAndPoints()).containsExactly(1L, 101L);
  }

  @Test
  void attemptCommitsWhatWouldCommitWithoutTheRetry() {
    work.retried(
        () -> {
          rolledBack(library()::lenient, () -> ledger.order("a"));
          transaction(() -> rolledBack(this::transaction, () -> ledger.order("b")));
          rolledBack(this::newTransaction, () -> ledger.order("undone"));
          rolledBack(
              inner -> library().nested(() -> transaction(inner)),
              () -> ledger.order("undone too"));
        });
    assertThat(db(MYSQL).rows("SELECT request_id FROM orders"))
        .containsExactlyInAnyOrder(List.of("a"), List.of("b"));
  }

  /** Stands for JPA's manager, which is not a JDBC one and has a data source. */
  public static class OtherManager implements PlatformTransactionManager {
    DataSource source;

    @Override
    public TransactionStatus getTransaction(TransactionDefinition definition) {
      throw new UnsupportedOperationException();
    }

    @Override
    public void commit(TransactionStatus status) {}

    @Override
    public void rollback(TransactionStatus status) {}

    public DataSource getDataSource() {
      return source;
    }
  }

  @Test
  void attemptUnderAManagerThatWouldPinTheConnectionIsRefused() {
    OtherManager manager = new OtherManager();
    manager.source = context.getBean(DataSource.class);
    assertThatThrownBy(() -> RoutedAttempt.inPlaceOf(manager, "Work.retried"))
        .hasMessageContainingAll("Work.retried", "OtherManager", "@DSTransactional");
  }

  @Test
  void nestedRollbackUndoesOnlyItsOwnWork() {
    Account account = find(MYSQL, 1);
    Account elsewhere = find(POSTGRESQL, 1);
    transaction(
        () -> {
          ledger.save(account.add(1));
          rolledBack(
              library()::nested,
              () -> {
                ledger.save(account.add(1));
                ledger.order("a");
                on(POSTGRESQL, () -> ledger.save(elsewhere.add(1)));
              });
        });
    assertThat(List.of(account.version, points(MYSQL, 1))).containsOnly(1L);
    assertThat(List.of(elsewhere.version, points(POSTGRESQL, 1), rows(MYSQL, "idempotent_key")))
        .containsOnly(0L);
  }

  @Test
  void springTransactionInsideDoesNotEndIt() {
    Account account = find(MYSQL, 1).add(1);
    rolledBack(this::transaction, () -> work.required(() -> ledger.save(account)));
    assertThat(List.of(account.version, points(MYSQL, 1))).containsOnly(0L);
  }

  @Test
  void springTransactionOutsideEndsIt() {
    Account account = find(MYSQL, 1).add(1);
    rolledBack(
        work::required,
        () -> {
          transaction(() -> work.locked("outside", () -> ledger.save(account)));
          failureOf(
              KeyLockedException.class,
              () -> CompletableFuture.runAsync(() -> work.lockedAtOnce("outside")).join());
        });
    assertThat(List.of(account.version, points(MYSQL, 1))).containsOnly(0L);
  }

  @Test
  void refusedCommitEndsTheApplicationsCallbacks() {
    List<Integer> told = new ArrayList<>();
    assertThatThrownBy(
            () ->
                on(
                    POSTGRESQL,
                    () ->
                        transaction(
                            () -> {
                              TransactionContext.registerSynchronization(
                                  new TransactionSynchronization() {
                                    @Override
                                    public void afterCompletion(int status) {
                                      told.add(status);
                                    }
                                  });
                              ledger.tagAll(List.of("a"));
                              assertThatThrownBy(() -> ledger.tag("a"))
                                  .hasMessageContaining("duplicate key");
                            })))
        .hasMessageContaining("cannot commit");
    assertThat(told).containsExactly(TransactionSynchronization.STATUS_ROLLED_BACK);
    assertThat(TransactionContext.getSynchronizations()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void pluginAloneFollowsARollback(boolean wrapped) {
    DataSource router = context.getBean(DataSource.class);
    Configuration configuration =
        new Configuration(
            new Environment(
                "alone",
                new SpringManagedTransactionFactory(),
                wrapped ? new LazyConnectionDataSourceProxy(router) : router));
    configuration.addInterceptor(new IdempotentInterceptor());
    configuration.addMapper(Ledger.class);
    Ledger alone =
        new SqlSessionTemplate(new SqlSessionFactoryBuilder().build(configuration))
            .getMapper(Ledger.class);
    Account account = find(MYSQL, 1).add(1);
    rolledBack(
        this::transaction,
        () -> {
          alone.order("a");
          alone.save(account);
        });
    assertThat(List.of(account.version, points(MYSQL, 1), rows(MYSQL, "idempotent_key")))
        .containsOnly(0L);
  }
}
