package io.github.mybatisidempotent.spring.internal.once;

import io.github.mybatisidempotent.internal.transaction.KeyedWork;
import io.github.mybatisidempotent.internal.transaction.Transactor;
import org.springframework.transaction.interceptor.TransactionAspectSupport;

/**
 * For a call that came with no transaction. If there is one by now, then advice such as that of
 * {@code @Transactional} has begun it for this call.
 *
 * @param annotated whether the method has {@code @Transactional}
 */
record OwnTransaction(Transactor spring, boolean annotated) implements Transactor {
  @Override
  public State state() {
    return spring.state() == State.NONE ? State.NONE : State.OWN;
  }

  @Override
  public <T, E extends Throwable> T inNewTransaction(Body<T, E> body) throws E {
    return spring.inNewTransaction(body);
  }

  @Override
  public KeyedWork.Places places() {
    return spring.places();
  }

  /** The plugin refuses the commit too, but its exception would hide the method's own. */
  @Override
  public void setRollbackOnly() {
    if (annotated) {
      TransactionAspectSupport.currentTransactionStatus().setRollbackOnly();
    }
  }
}
