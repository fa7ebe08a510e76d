package io.github.mybatisidempotent.internal.plugin;

import io.github.mybatisidempotent.internal.transaction.Transactor;

/** For a session with no framework, where {@link OnceSteps} opens a transaction by itself. */
record SessionTransactor(State state) implements Transactor {
  @Override
  public <T, E extends Throwable> T inNewTransaction(Body<T, E> body) throws E {
    return body.run();
  }
}
