package io.github.mybatisidempotent.spring.internal.transaction;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.jdk.Frames;
import io.github.mybatisidempotent.internal.transaction.LocalLibrary;
import io.github.mybatisidempotent.internal.transaction.LocalTransaction;
import io.github.mybatisidempotent.internal.transaction.Transactor;
import io.github.mybatisidempotent.spring.internal.routing.Router;
import java.util.List;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.SimpleTransactionStatus;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionSynchronizationUtils;
import org.springframework.util.ClassUtils;

/**
 * The transaction that a retried or idempotent method is given, behind the router of MyBatis-Flex
 * or dynamic-datasource. It is the router's own kind, with a connection for each database. Spring's
 * would keep the first connection, and one session whose cache knows nothing of databases.
 */
public final class RoutedAttempt implements PlatformTransactionManager {
  private static final String FLEX_MANAGER = "com.mybatisflex.spring.FlexTransactionManager";
  private static final String FLEX_TX = "com.mybatisflex.core.transaction.TransactionalManager";

  private final LocalLibrary library;
  private final String method;

  /** Flex's own, which knows when a transaction that joined has failed. */
  private final @Nullable AbstractPlatformTransactionManager flex;

  private @Nullable SuspendedScope callers;

  private RoutedAttempt(
      LocalLibrary library, String method, @Nullable AbstractPlatformTransactionManager flex) {
    this.library = library;
    this.method = method;
    this.flex = flex;
  }

  /** Returns a manager for one attempt: the application's, unless that works on such a router. */
  public static PlatformTransactionManager inPlaceOf(
      PlatformTransactionManager manager, String method) {
    Class<?> type = ClassUtils.getUserClass(manager);
    if (LocalLibrary.FLEX != null && type.getName().equals(FLEX_MANAGER)) {
      AbstractPlatformTransactionManager flex =
          (AbstractPlatformTransactionManager) BeanUtils.instantiateClass(type);
      flex.setTransactionSynchronization(AbstractPlatformTransactionManager.SYNCHRONIZATION_NEVER);
      return new RoutedAttempt(LocalLibrary.FLEX, method, flex);
    }
    DataSource source = TransactionManagers.dataSourceOf(manager);
    boolean jdbc = manager instanceof DataSourceTransactionManager;
    if (LocalLibrary.DYNAMIC == null || dynamicSourceOf(manager) == null) {
      if (!jdbc && source != null && Router.isSprings(source)) {
        throw new InvalidGuardException(
            method
                + ": a transaction of "
                + type.getSimpleName()
                + " would keep the AbstractRoutingDataSource's first connection, whatever target is picked later."
                + " Add @Transactional to the annotated method if it uses one database.");
      }
      return manager;
    }
    if (!jdbc) {
      throw new InvalidGuardException(
          method
              + ": a transaction of "
              + type.getSimpleName()
              + " would keep dynamic-datasource's first connection, whatever @DS says later."
              + " Add @DSTransactional to the annotated method, or @Transactional if it uses one database.");
    }
    return new RoutedAttempt(LocalLibrary.DYNAMIC, method, null);
  }

  /** Runs the method in the transaction that it was given. Its frame marks the stack. */
  static <T extends @Nullable Object, E extends Throwable> T run(Transactor.Body<T, E> body)
      throws E {
    return body.run();
  }

  /**
   * A {@code Db.tx} that joins a transaction tells nobody how it ended, so the rollback that it
   * would make without the retry could not follow. Only the stack shows that one is running.
   */
  static void refuseIfInDbTx(LocalTransaction attempt) {
    LocalCallbacks state = LocalCallbacks.of(attempt);
    if (attempt.library != LocalLibrary.FLEX || state.enclosed) {
      return;
    }
    String own = RoutedAttempt.class.getName();
    if (Frames.walk(
        frames ->
            frames
                .takeWhile(frame -> !isAt(frame, own, "run"))
                .anyMatch(frame -> isAt(frame, FLEX_TX, "exec")))) {
      attempt.refuseCommit(
          new InvalidGuardException(
              state.attemptOf
                  + ": Db.tx has joined the transaction of @RetryOnStale or @Idempotent, where it cannot roll back. The attempt is rolled back."
                  + " Drop the Db.tx, as the attempt is a transaction already, or put its work in a @Transactional method."
                  + " To keep it, use StaleRetry.call around it, or DedupKeys.once inside it, in place of the annotation."));
    }
  }

  private static boolean isAt(Frames.Frame frame, String type, String method) {
    return frame.getClassName().equals(type) && frame.getMethodName().equals(method);
  }

  static @Nullable DataSource dynamicSourceOf(@Nullable PlatformTransactionManager manager) {
    DataSource source = manager == null ? null : TransactionManagers.dataSourceOf(manager);
    return source != null && Router.DYNAMIC.in(source) != null ? source : null;
  }

  public static boolean isCurrent() {
    return current() != null;
  }

  /** The thread's transaction, if it is such an attempt. */
  static @Nullable LocalTransaction current() {
    LocalTransaction local = LocalTransaction.current();
    return local != null && LocalCallbacks.of(local).attemptOf != null ? local : null;
  }

  /**
   * Call when a manager has begun a transaction on a connection. If that is an attempt's, the
   * manager's commit and rollback will do nothing, and only an annotation shows what was meant.
   */
  static void refuseIfIgnored(ConnectionHolder holder) {
    LocalTransaction attempt = current();
    if (attempt != null && Transactions.isLocal(holder)) {
      attempt.refuseCommit(
          new InvalidGuardException(
              LocalCallbacks.of(attempt).attemptOf
                  + ": a transaction was begun in code, as by a TransactionTemplate, inside the dynamic-datasource transaction of"
                  + " @RetryOnStale or @Idempotent, where it cannot commit or roll back. The attempt is rolled back."
                  + " Put that work in a @Transactional method, or add @Transactional to the annotated one."));
    }
  }

  @Override
  public TransactionStatus getTransaction(@Nullable TransactionDefinition definition) {
    TransactionStatus status =
        flex == null ? new SimpleTransactionStatus() : flex.getTransaction(definition);
    if (flex == null) {
      callers = SuspendedScope.suspend();
      library.call(library.type("LocalTxUtil"), null, "startTransaction");
    }
    LocalTransaction attempt = requireNonNull(LocalTransaction.current());
    LocalCallbacks.of(attempt).attemptOf = method;
    if (flex != null) {
      RollbackMark.keepAll();
      TransactionSynchronizationManager.bindResource(this, new RollbackMark(attempt, status));
    }
    attempt.onUse(() -> refuseIfInDbTx(attempt));
    return status;
  }

  @Override
  public void commit(TransactionStatus status) {
    if (flex == null) {
      endDynamic("commit");
    } else {
      TransactionSynchronizationManager.unbindResource(this);
      flex.commit(status);
    }
  }

  @Override
  public void rollback(TransactionStatus status) {
    if (flex == null) {
      endDynamic("rollback");
    } else {
      TransactionSynchronizationManager.unbindResource(this);
      flex.rollback(status);
    }
  }

  /** Also runs the callbacks that were registered with dynamic-datasource, as its advice would. */
  private void endDynamic(String how) {
    String id = requireNonNull(library.currentId());
    boolean committed = false;
    try {
      if (how.equals("commit")) {
        beforeCommit();
      }
      library.call(library.type("LocalTxUtil"), null, how, id);
      committed = how.equals("commit");
    } finally {
      try {
        afterEnd(committed);
      } finally {
        requireNonNull(callers).resume();
      }
    }
  }

  private void beforeCommit() {
    try {
      dynamicCallbacks().forEach(callback -> callback.beforeCommit(false));
    } catch (RuntimeException e) {
      requireNonNull(LocalTransaction.current()).refuseCommit(e);
    }
  }

  private void afterEnd(boolean committed) {
    List<TransactionSynchronization> callbacks = dynamicCallbacks();
    library.call(library.type("TransactionContext"), null, "removeSynchronizations");
    try {
      if (committed) {
        TransactionSynchronizationUtils.invokeAfterCommit(callbacks);
      }
    } finally {
      TransactionSynchronizationUtils.invokeAfterCompletion(
          callbacks,
          committed
              ? TransactionSynchronization.STATUS_COMMITTED
              : TransactionSynchronization.STATUS_ROLLED_BACK);
    }
  }

  @SuppressWarnings("unchecked")
  private List<TransactionSynchronization> dynamicCallbacks() {
    return (List<TransactionSynchronization>)
        requireNonNull(
            library.call(library.type("TransactionContext"), null, "getSynchronizations"));
  }
}
