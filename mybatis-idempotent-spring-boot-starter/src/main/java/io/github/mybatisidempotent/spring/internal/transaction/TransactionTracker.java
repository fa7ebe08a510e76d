package io.github.mybatisidempotent.spring.internal.transaction;

import static io.github.mybatisidempotent.spring.internal.transaction.TrackedTransaction.holder;
import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import javax.sql.DataSource;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.jta.JtaTransactionManager;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Finds the Spring transaction that a connection belongs to.
 *
 * <p>Transactions are followed from their start, because a synchronization that is registered at
 * the first guarded write can come too late to hear of the commit, or land in another manager's
 * transaction that has begun in between.
 */
public final class TransactionTracker {
  final ListableBeanFactory beans;

  /** Spring makes a holder for each transaction, and drops it after the last callback. */
  private final Map<ConnectionHolder, TrackedTransaction> byHolder =
      Collections.synchronizedMap(new WeakHashMap<>());

  public TransactionTracker(ListableBeanFactory beans) {
    this.beans = beans;
  }

  /** Returns the manager to use from now on. */
  public PlatformTransactionManager follow(PlatformTransactionManager manager) {
    DataSource source = TransactionManagers.dataSourceOf(manager);
    return source != null
            && TransactionManagers.hooks(manager).stream().noneMatch(Follower.class::isInstance)
        ? TransactionManagers.withHook(manager, new Follower(source))
        : manager;
  }

  /** Whether a statement on the source would now be part of a transaction of Spring's. */
  boolean isRunningOn(DataSource source) {
    return holder(source) == null ? isInJta() : !hasEnded(source) && isManaged(source);
  }

  boolean hasEnded(DataSource source) {
    TrackedTransaction known = byHolder.get(holder(source));
    return known != null && known.hasEnded();
  }

  /** Call only while Spring holds a connection of the source, with autocommit off. */
  TrackedTransaction current(DataSource source) {
    TrackedTransaction known = byHolder.get(holder(source));
    boolean synchronizing = TransactionSynchronizationManager.isSynchronizationActive();
    // A late one hears of its end last, so it may be over without knowing.
    if (known != null && (synchronizing || !(known instanceof LateTrackedTransaction))) {
      return known;
    }
    if (!synchronizing) {
      throw new InvalidGuardException(
          "Spring holds this connection, but transaction synchronization is off, so the plugin would not hear of a rollback."
              + " Make the transaction manager a bean with synchronization on; after a commit, use REQUIRES_NEW.");
    }
    if (!isManaged(source)) {
      throw neverCommitted();
    }
    return register(source, new LateTrackedTransaction(source));
  }

  static InvalidGuardException neverCommitted() {
    return new InvalidGuardException(
        "This connection has autocommit off and is in no transaction, so Spring would never commit the write."
            + " Use @Transactional with this data source's transaction manager, and not SUPPORTS or NOT_SUPPORTED.");
  }

  /** Spring also holds connections that it only shares, under SUPPORTS or for a second source. */
  private boolean isManaged(DataSource source) {
    return new HeldConnection(source, requireNonNull(holder(source))).hasOwnTransaction()
        || isInJta();
  }

  private boolean isInJta() {
    return TransactionSynchronizationManager.isActualTransactionActive()
        && BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, JtaTransactionManager.class)
                .length
            > 0;
  }

  private TrackedTransaction register(DataSource source, TrackedTransaction transaction) {
    TransactionSynchronizationManager.registerSynchronization(transaction);
    byHolder.put(holder(source), transaction);
    return transaction;
  }

  private final class Follower implements TransactionHook {
    private final DataSource source;

    Follower(DataSource source) {
      this.source = source;
    }

    @Override
    public void afterBegin(DefaultTransactionStatus status) {
      ConnectionHolder holder = holder(source);
      if (holder != null) {
        RoutedAttempt.refuseIfIgnored(holder);
      }
      if (status.isNewSynchronization() && holder != null) {
        register(source, new TrackedTransaction());
      }
    }

    @Override
    public void beforeCommit() {
      TrackedTransaction known = byHolder.get(holder(source));
      if (known != null) {
        known.checkCanCommit();
      }
    }
  }
}
