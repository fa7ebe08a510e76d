package io.github.mybatisidempotent.spring.internal.transaction;

import io.github.mybatisidempotent.internal.jdk.Frames;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import io.github.mybatisidempotent.internal.transaction.Framework;
import io.github.mybatisidempotent.internal.transaction.Framework.Event;
import io.github.mybatisidempotent.internal.transaction.Transactor;
import io.github.mybatisidempotent.spring.internal.metrics.Metrics;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.transaction.Transaction;
import org.jspecify.annotations.Nullable;
import org.mybatis.spring.SqlSessionTemplate;
import org.mybatis.spring.transaction.SpringManagedTransaction;
import org.springframework.jdbc.UncategorizedSQLException;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Tells the plugin what Spring does with the transactions of one configuration. */
public final class SpringFramework implements Framework {
  private final Configuration configuration;
  private final TransactionTracker transactions;
  private final Metrics metrics;
  private volatile @Nullable PlatformTransactionManager manager;

  public SpringFramework(
      Configuration configuration, TransactionTracker transactions, Metrics metrics) {
    this.configuration = configuration;
    this.transactions = transactions;
    this.metrics = metrics;
  }

  @Override
  public boolean join(Transaction transaction, Listener listener) {
    if (isSharedWithoutTransaction(transaction)) {
      throw TransactionTracker.neverCommitted();
    }
    if (!holdsConnection(transaction)) {
      return false;
    }
    TrackedTransaction current = transactions.current(dataSource());
    current.hearOfSavepoints(dataSource());
    current.add(listener);
    return true;
  }

  @Override
  public boolean hasEnded(Transaction transaction) {
    return holdsConnection(transaction) && transactions.hasEnded(dataSource());
  }

  /** Only the stack tells a template's session from one that its caller opened and will commit. */
  @Override
  public boolean commitsEachCall(Transaction transaction) {
    return !holdsConnection(transaction) && isCalledThroughTemplate();
  }

  /** Flex takes no connection from Spring, which still shares the session under SUPPORTS. */
  private static boolean isSharedWithoutTransaction(Transaction transaction) {
    return transaction.getClass().getName().equals(MyBatisInternals.FLEX_TRANSACTION)
        && TransactionSynchronizationManager.isSynchronizationActive()
        && !TransactionSynchronizationManager.isActualTransactionActive()
        && isCalledThroughTemplate();
  }

  private static boolean isCalledThroughTemplate() {
    String template = SqlSessionTemplate.class.getName();
    return Frames.walk(
        frames -> frames.anyMatch(frame -> frame.getClassName().startsWith(template)));
  }

  @Override
  public void beforeStatement() {
    SuspensionWatch.beforeStatement();
    PinnedRoutes.beforeStatement(configuration.getEnvironment());
  }

  @Override
  public void afterWrite(Transaction transaction) throws SQLException {
    OutsideWrites.afterWrite(transaction);
  }

  @Override
  public boolean needsFreshReads() {
    return FreshReads.needed();
  }

  @Override
  public @Nullable Transactor transactor(SqlSession session, String caller) {
    return session instanceof SqlSessionTemplate
        ? new SpringTransactor(dataSource(), transactions, () -> manager(caller), caller)
        : null;
  }

  private PlatformTransactionManager manager(String caller) {
    PlatformTransactionManager known = manager;
    if (known == null) {
      known = SourceManager.of(dataSource(), transactions.beans, caller);
      manager = known;
    }
    return known;
  }

  @Override
  public void count(Event event, String statement, long amount) {
    metrics.add(event, statement, amount);
  }

  /** If so, the session's own commit and rollback do nothing. */
  @Override
  public boolean holds(Transaction transaction) {
    return holdsConnection(transaction) || isSharedWithoutTransaction(transaction);
  }

  private boolean holdsConnection(Transaction transaction) {
    try {
      return transaction instanceof SpringManagedTransaction
          && DataSourceUtils.isConnectionTransactional(transaction.getConnection(), dataSource());
    } catch (SQLException e) {
      throw new UncategorizedSQLException("Getting the session's connection", null, e);
    }
  }

  private DataSource dataSource() {
    return configuration.getEnvironment().getDataSource();
  }
}
