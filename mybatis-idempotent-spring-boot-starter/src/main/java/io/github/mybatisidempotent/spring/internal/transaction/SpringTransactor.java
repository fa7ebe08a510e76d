package io.github.mybatisidempotent.spring.internal.transaction;

import io.github.mybatisidempotent.internal.transaction.KeyedWork;
import io.github.mybatisidempotent.internal.transaction.LocalTransaction;
import io.github.mybatisidempotent.internal.transaction.Transactor;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.mybatis.spring.SqlSessionHolder;
import org.mybatis.spring.transaction.SpringManagedTransaction;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import org.springframework.transaction.support.ResourceTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Spring's transactions on one data source, for work that runs once. */
record SpringTransactor(
    DataSource source,
    TransactionTracker transactions,
    Supplier<PlatformTransactionManager> manager,
    String caller)
    implements Transactor {
  /** A callback after a commit still finds the old transaction, and must not join it. */
  private static final TransactionDefinition NEW =
      new DefaultTransactionDefinition(TransactionDefinition.PROPAGATION_REQUIRES_NEW);

  @Override
  public State state() {
    return LocalTransaction.current() != null || transactions.isRunningOn(source)
        ? State.CALLERS
        : State.NONE;
  }

  @Override
  public <T, E extends Throwable> T inNewTransaction(Body<T, E> body) throws E {
    return GivenTransaction.run(manager.get(), NEW, caller, body);
  }

  @Override
  @SuppressWarnings("ReferenceEquality")
  public KeyedWork.Places places() {
    ConnectionHolder keys = TrackedTransaction.holder(source);
    return connection -> {
      if (keys != null && TrackedTransaction.holder(source) != keys) {
        return KeyedWork.Place.APART;
      }
      DataSource used = connection.shared.configuration.getEnvironment().getDataSource();
      boolean inside =
          connection.transaction instanceof SpringManagedTransaction
              && !connection.jdbc().getAutoCommit()
              && ((keys != null && TrackedTransaction.holder(used) == keys)
                  || oneManagerSpansSources());
      return inside ? KeyedWork.Place.INSIDE : KeyedWork.Place.OUTSIDE;
    };
  }

  /** As JTA's does, or a chain of managers. */
  private boolean oneManagerSpansSources() {
    return transactions.beans.getBeanProvider(PlatformTransactionManager.class).stream()
        .anyMatch(
            each ->
                !(each instanceof ResourceTransactionManager)
                    && TransactionManagers.dataSourceOf(each) == null);
  }

  @Override
  public Supplier<@Nullable String> watchBeyondSavepoint() {
    long before = applicationsCallbacks();
    return () -> {
      if (applicationsCallbacks() > before) {
        return "has registered a callback or published an event for the commit";
      }
      long sessions =
          TransactionSynchronizationManager.getResourceMap().values().stream()
              .filter(SpringTransactor::keepsChanges)
              .count();
      return sessions > 1 ? "may have used JPA or another SqlSessionFactory" : null;
    };
  }

  private static boolean keepsChanges(Object resource) {
    return resource instanceof SqlSessionHolder
        || resource.getClass().getName().startsWith("org.springframework.orm.");
  }

  private static long applicationsCallbacks() {
    return Transactions.callbacks().stream()
        .map(callback -> callback.getClass().getName())
        .filter(
            name ->
                !name.startsWith("io.github.mybatisidempotent.spring.internal.")
                    && !name.startsWith("org.mybatis.spring.")
                    && !name.startsWith("org.springframework.jdbc."))
        .count();
  }
}
