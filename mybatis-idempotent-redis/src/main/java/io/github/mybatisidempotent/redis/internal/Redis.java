package io.github.mybatisidempotent.redis.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.mybatisidempotent.internal.jdk.Timeouts;
import io.github.mybatisidempotent.spring.RedisUnavailableException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.redisson.api.RScript;
import org.redisson.api.RedissonClient;
import org.redisson.client.RedisException;
import org.redisson.client.codec.StringCodec;

/**
 * The client, with a limit on each wait that holds whatever the client's own retry settings are.
 */
final class Redis implements AutoCloseable {

  final String prefix;
  final Duration timeout;
  private final boolean owned;
  private final Supplier<RedissonClient> factory;
  private volatile CompletableFuture<RedissonClient> client;

  /** If the factory cannot reach the server, each later call tries it again. */
  Redis(Supplier<RedissonClient> factory, boolean owned, String prefix, Duration timeout) {
    this.factory = factory;
    this.owned = owned;
    this.prefix = prefix;
    this.timeout = timeout;
    try {
      client = CompletableFuture.completedFuture(factory.get());
    } catch (RedisException | CompletionException e) {
      client = CompletableFuture.failedFuture(e);
    }
  }

  RedissonClient client(String caller) {
    CompletableFuture<RedissonClient> made = connected();
    return made.isDone() && !made.isCompletedExceptionally() ? made.join() : await(caller, made);
  }

  private CompletableFuture<RedissonClient> connected() {
    CompletableFuture<RedissonClient> known = client;
    return known.isCompletedExceptionally() ? connect() : known;
  }

  private synchronized CompletableFuture<RedissonClient> connect() {
    if (client.isCompletedExceptionally()) {
      client =
          CompletableFuture.supplyAsync(
              factory, task -> new Thread(task, "idempotent-redis-connect").start());
    }
    return client;
  }

  /**
   * Sends a command. Redisson throws some failures, such as that of the first connection, at once.
   */
  static <T> CompletableFuture<T> send(Supplier<? extends CompletionStage<T>> command) {
    try {
      return command.get().toCompletableFuture();
    } catch (RuntimeException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  /** Ignores interrupts and keeps their mark, so that an interrupted thread still cleans up. */
  <T> T await(String caller, CompletableFuture<T> answer) {
    try {
      // A copy, so that the command's own future still reports an answer that comes too late.
      CompletableFuture<T> copy = answer.copy();
      Timeouts.unlessDone(copy, timeout, () -> copy.completeExceptionally(new TimeoutException()));
      return copy.join();
    } catch (CompletionException e) {
      throw new RedisUnavailableException(
          caller
              + ": Redis failed, or gave no answer in "
              + timeout.toMillis()
              + " ms. Check the server and the Redis settings, and try again.",
          e.getCause());
    }
  }

  <T> T call(String caller, Supplier<? extends CompletionStage<T>> command) {
    return await(caller, send(command));
  }

  /** Sends a script that works on one key. */
  <T> CompletableFuture<T> eval(String script, String key, String... arguments) {
    return send(
        () ->
            connected()
                .thenCompose(
                    made ->
                        made.getScript(StringCodec.INSTANCE)
                            .<T>evalAsync(
                                key,
                                RScript.Mode.READ_WRITE,
                                script,
                                RScript.ReturnType.VALUE,
                                List.of(key),
                                (Object[]) arguments)));
  }

  @Override
  public void close() {
    if (owned) {
      var unused = client.thenAccept(made -> made.shutdown(0, timeout.toMillis(), MILLISECONDS));
    }
  }
}
