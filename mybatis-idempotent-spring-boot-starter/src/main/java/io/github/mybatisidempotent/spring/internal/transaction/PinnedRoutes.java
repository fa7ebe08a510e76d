package io.github.mybatisidempotent.spring.internal.transaction;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.jdbc.JdbcCall;
import io.github.mybatisidempotent.spring.internal.routing.Router;
import java.sql.Connection;
import java.sql.Statement;
import java.util.IdentityHashMap;
import javax.sql.DataSource;
import org.apache.ibatis.mapping.Environment;
import org.jspecify.annotations.Nullable;
import org.mybatis.spring.transaction.SpringManagedTransactionFactory;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Watches the Spring transaction that a retried method was given. It keeps one connection of each
 * {@code AbstractRoutingDataSource}, so a statement that is meant for another target is refused.
 */
public final class PinnedRoutes implements TransactionSynchronization {
  private final String method;
  private final @Nullable DataSource managed;

  /** For each data source in use, the target that its connection came from. */
  private final IdentityHashMap<DataSource, DataSource> targets = new IdentityHashMap<>();

  private @Nullable InvalidGuardException refusal;
  private boolean ended;

  private PinnedRoutes(String method, @Nullable DataSource managed) {
    this.method = method;
    this.managed = managed;
  }

  /** Call when the manager has begun the attempt's transaction. */
  public static void watch(PlatformTransactionManager manager, String method) {
    if (manager instanceof RoutedAttempt) {
      return;
    }
    DataSource source = TransactionManagers.dataSourceOf(manager);
    PinnedRoutes routes = new PinnedRoutes(method, source);
    if (source != null
        && Router.isSprings(source)
        && TransactionSynchronizationManager.getResource(source)
            instanceof ConnectionHolder holder) {
      routes.watch(source, holder);
    }
    if (TransactionSynchronizationManager.isSynchronizationActive()) {
      TransactionSynchronizationManager.registerSynchronization(routes);
      routes.resume();
    }
  }

  /** A session may answer from its cache or reuse a statement, and not ask its connection. */
  static void beforeStatement(Environment environment) {
    DataSource source = environment.getDataSource();
    if (TransactionSynchronizationManager.getResource(PinnedRoutes.class)
        instanceof PinnedRoutes routes) {
      if (source != routes.managed) {
        routes.targets.computeIfAbsent(source, Router::currentTarget);
      }
      routes.check(source);
      if (source != routes.managed
          && environment.getTransactionFactory() instanceof SpringManagedTransactionFactory) {
        OutsideWrites.beforeStatement(source);
      }
    }
  }

  /** Sees the statements of JdbcTemplate too. */
  private void watch(DataSource source, ConnectionHolder holder) {
    Connection connection = holder.getConnection();
    pin(source, connection);
    HeldConnection.intercept(
        holder,
        source,
        (proxy, called, arguments) -> {
          if (Statement.class.isAssignableFrom(called.getReturnType())) {
            check(source);
          }
          try {
            return new JdbcCall(called, arguments).on(connection);
          } finally {
            pin(source, connection);
          }
        });
  }

  /** A lazy connection picks its target at its first use, and only its text tells if it has. */
  private void pin(DataSource source, Connection connection) {
    if (!targets.containsKey(source)
        && !requireNonNull(connection.toString()).startsWith("Lazy Connection proxy")) {
      targets.put(source, Router.currentTarget(source));
    }
  }

  private void check(DataSource source) {
    DataSource pinned = targets.get(source);
    if (pinned != null && pinned != source && pinned != Router.currentTarget(source)) {
      refusal =
          new InvalidGuardException(
              method
                  + ": the AbstractRoutingDataSource now picks another target, but the transaction of @RetryOnStale or @Idempotent keeps its first"
                  + " connection, so this statement would reach the wrong database. The attempt is rolled back."
                  + " Pick the target before the call, or move this work to a @Transactional(propagation = REQUIRES_NEW) method."
                  + " If the first connection is right for all of it, add @Transactional to the annotated method.");
      throw refusal;
    }
  }

  @Override
  public void suspend() {
    TransactionSynchronizationManager.unbindResourceIfPossible(PinnedRoutes.class);
  }

  @Override
  public void resume() {
    if (!ended) { // A callback after the commit may still suspend and resume.
      TransactionSynchronizationManager.bindResource(PinnedRoutes.class, this);
    }
  }

  @Override
  public void beforeCommit(boolean readOnly) {
    if (refusal != null) {
      throw refusal;
    }
  }

  @Override
  public void beforeCompletion() {
    ended = true;
    suspend();
  }
}
