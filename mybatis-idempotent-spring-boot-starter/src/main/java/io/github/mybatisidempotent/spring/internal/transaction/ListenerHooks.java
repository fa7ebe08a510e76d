package io.github.mybatisidempotent.spring.internal.transaction;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.DefaultTransactionStatus;

/** Hooks as a manager's listeners. Load it only on Spring 6.1 and later. */
final class ListenerHooks {
  private ListenerHooks() {}

  static PlatformTransactionManager add(PlatformTransactionManager manager, TransactionHook hook) {
    if (manager instanceof ConfigurableTransactionManager configurable) {
      List<TransactionExecutionListener> listeners =
          new ArrayList<>(configurable.getTransactionExecutionListeners());
      listeners.add(new Listener(hook));
      configurable.setTransactionExecutionListeners(listeners);
    }
    return manager;
  }

  static List<TransactionHook> of(PlatformTransactionManager manager) {
    return manager instanceof ConfigurableTransactionManager configurable
        ? configurable.getTransactionExecutionListeners().stream()
            .filter(Listener.class::isInstance)
            .map(listener -> ((Listener) listener).hook)
            .toList()
        : List.of();
  }

  private record Listener(TransactionHook hook) implements TransactionExecutionListener {
    @Override
    public void afterBegin(TransactionExecution execution, @Nullable Throwable failure) {
      if (failure == null
          && execution.isNewTransaction()
          && execution instanceof DefaultTransactionStatus status) {
        hook.afterBegin(status);
      }
    }

    @Override
    public void beforeCommit(TransactionExecution execution) {
      if (execution.isNewTransaction()) {
        hook.beforeCommit();
      }
    }
  }
}
