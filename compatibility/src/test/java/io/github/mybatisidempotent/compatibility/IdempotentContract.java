package io.github.mybatisidempotent.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.mybatisidempotent.DedupKey;
import io.github.mybatisidempotent.DedupKeys;
import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.KeyReusedException;
import io.github.mybatisidempotent.RequestInProgressException;
import io.github.mybatisidempotent.ResultCodec;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.RedisServer;
import io.github.mybatisidempotent.spring.Idempotent;
import io.github.mybatisidempotent.spring.KeyLocked;
import io.github.mybatisidempotent.spring.RetryOnStale;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.util.ClassUtils;

/** {@code @Idempotent} with Spring's transactions and other advice. */
abstract class IdempotentContract extends RunningApp {
  record Receipt(String id, int run, List<Instant> times) {}

  interface Work {
    void run() throws IOException;
  }

  interface Way {
    Receipt call(String id, Work work) throws IOException;
  }

  static class Checkout {
    private final OrderMapper orders;
    private final AtomicInteger runs = new AtomicInteger();

    Checkout(OrderMapper orders) {
      this.orders = orders;
    }

    @Idempotent(scope = "pay", key = "#p0")
    public Receipt plain(String id, Work work) throws IOException {
      return order(id, work);
    }

    @Idempotent(scope = "pay", key = "#p0")
    @Transactional
    public Receipt transactional(String id, Work work) throws IOException {
      return order(id, work);
    }

    @Idempotent(scope = "pay", key = "#p0")
    @Transactional(propagation = Propagation.REQUIRES_NEW)
    public Receipt apart(String id, Work work) throws IOException {
      return order(id, work);
    }

    @Idempotent(scope = "pay", key = "#p0")
    @RetryOnStale(firstDelayMillis = 1)
    public Receipt retried(String id, Work work) throws IOException {
      return order(id, work);
    }

    @Idempotent(scope = "pay", key = "#p0")
    @KeyLocked(key = "#p0", waitMillis = 20_000)
    public Receipt locked(String id, Work work) throws IOException {
      return order(id, work);
    }

    @Idempotent(scope = "pay", key = "#p0")
    @Cacheable(cacheNames = "receipts", key = "#p0")
    public Receipt cached(String id, Work work) throws IOException {
      return order(id, work);
    }

    @Idempotent(scope = "pay", key = "#p0", waitSeconds = 1)
    public Receipt impatient(String id) throws IOException {
      return order(id, () -> {});
    }

    @Idempotent(scope = "own", owner = "#p0", key = "#p1", fingerprint = "#p2", ttl = 60)
    @RetryOnStale(firstDelayMillis = 1)
    public Receipt owned(Long user, String id, Account payload, Work work) throws IOException {
      return order(id, work);
    }

    @Idempotent(scope = "create-order", key = "#p0")
    public void consume(String id) {
      orders.createUnguarded(id);
    }

    @Idempotent(scope = "create-order", key = "#p0")
    @Async
    public void consumeLater(String id) {
      orders.createUnguarded(id);
    }

    @Idempotent(scope = "any", key = "#p0")
    public Object any(String id, Object result) {
      orders.createUnguarded(id);
      return result;
    }

    private Receipt order(String id, Work work) throws IOException {
      orders.createUnguarded(id);
      work.run();
      return new Receipt(id, runs.incrementAndGet(), List.of(Instant.now()));
    }
  }

  @EnableAsync
  @EnableCaching
  static class OtherAdvice {
    @Bean
    ConcurrentMapCacheManager cacheManager() {
      return new ConcurrentMapCacheManager();
    }

    /** Returns when the work is done, on another thread. */
    @Bean
    Executor taskExecutor() {
      return task -> CompletableFuture.runAsync(task).join();
    }
  }

  private static final Work NOTHING = () -> {};
  private static final Work FAILS =
      () -> {
        throw new IOException();
      };

  Checkout checkout;
  private RedisServer redis;

  @Override
  SpringApplicationBuilder customize(SpringApplicationBuilder app) {
    // Beside the Redis module, a lock needs a server.
    if (ClassUtils.isPresent(
        "io.github.mybatisidempotent.redis.RedisStoreAutoConfiguration", null)) {
      redis = RedisServer.start();
      app.properties("spring.data.redis.url=" + redis.url(), "spring.redis.url=" + redis.url());
    }
    return app.sources(Checkout.class, OtherAdvice.class);
  }

  @Override
  @AfterAll
  void stop() {
    super.stop();
    if (redis != null) {
      redis.close();
    }
  }

  @BeforeEach
  void findCheckout() {
    checkout = context.getBean(Checkout.class);
  }

  private List<Way> ways() {
    return List.of(
        checkout::plain,
        checkout::transactional,
        checkout::retried,
        checkout::locked,
        checkout::apart);
  }

  private static Receipt call(Way way, String id, Work work) {
    try {
      return way.call(id, work);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void assertOrdersAndKeys(long orders, long keys) {
    assertThat(List.of(rows("orders"), rows("idempotent_key"))).containsExactly(orders, keys);
  }

  @Test
  void aResendGetsAnEqualResultUnderAnyAdviceAndInACallersTransaction() throws IOException {
    Receipt first = checkout.plain("a", NOTHING);

    for (Way way : ways()) {
      assertThat(way.call("a", FAILS)).isEqualTo(first).isNotSameAs(first);
      inTransaction(() -> assertThat(call(way, "a", FAILS)).isEqualTo(first));
    }
    assertOrdersAndKeys(1, 1);
  }

  @Test
  void aCheckedExceptionUndoesTheWorkAndFreesTheKeyEvenIfTheCallerCommits() {
    for (Way way : ways()) {
      assertThatThrownBy(() -> way.call("a", FAILS)).isInstanceOf(IOException.class);
      inTransaction(
          () -> {
            orders.createUnguarded("the caller's");
            assertThatThrownBy(() -> way.call("a", FAILS)).isInstanceOf(IOException.class);
          });
    }
    assertOrdersAndKeys(ways().size(), 0);
  }

  @Test
  void noCallbackHearsOfACommitOfUndoneWork() {
    AtomicInteger heard = new AtomicInteger();
    Work announces =
        () -> {
          afterCommit(heard::incrementAndGet);
          throw new IOException();
        };

    assertThatThrownBy(() -> checkout.transactional("a", announces))
        .isInstanceOf(IOException.class);
    assertThatThrownBy(
            () ->
                inTransaction(
                    () ->
                        assertThatThrownBy(() -> checkout.plain("a", announces))
                            .isInstanceOf(IOException.class)))
        .hasMessageContaining("a savepoint cannot undo");

    assertThat(heard).hasValue(0);
    assertOrdersAndKeys(0, 0);
  }

  @Test
  void theKeyRollsBackWithTheCallerAndIsNotRemembered() throws IOException {
    rolledBack(Propagation.REQUIRED, () -> call(checkout::plain, "a", NOTHING));
    assertOrdersAndKeys(0, 0);

    checkout.plain("a", NOTHING);
    assertOrdersAndKeys(1, 1);
  }

  @Test
  void aCallAfterACommitOrUnderSupportsGetsATransactionOfItsOwn() {
    Runnable failsThenPasses =
        () -> {
          assertThatThrownBy(() -> checkout.plain("a", FAILS)).isInstanceOf(IOException.class);
          call(checkout::plain, "b" + rows("orders"), NOTHING);
        };

    inTransaction(() -> afterCommit(failsThenPasses));
    with(Propagation.SUPPORTS, failsThenPasses);

    assertOrdersAndKeys(2, 2);
  }

  @Test
  void racersGetOneResultAndNoDeadlockThoughTheFirstRunsFail() {
    for (Way way : ways()) {
      reset();
      AtomicInteger tries = new AtomicInteger();
      AtomicInteger failed = new AtomicInteger();
      Set<Receipt> answers = ConcurrentHashMap.newKeySet();
      Work failsTwice =
          () -> {
            LockSupport.parkNanos(20_000_000);
            if (tries.incrementAndGet() <= 2) {
              throw new IOException();
            }
          };

      Race.run(
          6,
          thread -> {
            try {
              answers.add(way.call("a", failsTwice));
            } catch (IOException expected) {
              failed.incrementAndGet();
            }
          });

      assertThat(List.of(answers.size(), failed.get(), tries.get())).containsExactly(1, 2, 3);
      assertOrdersAndKeys(1, 1);
    }
  }

  @Test
  void aCallThatOutwaitsTheFirstIsToldThatItIsInProgress() throws IOException {
    Receipt first =
        checkout.plain(
            "a",
            () ->
                assertThat(
                        CompletableFuture.supplyAsync(
                                () -> catchThrowable(() -> checkout.impatient("a")))
                            .join())
                    .isInstanceOf(RequestInProgressException.class));

    assertThat(checkout.impatient("a")).isEqualTo(first);
  }

  @Test
  void aRetryKeepsTheFingerprintThatTheRequestCameWith() throws IOException {
    Account payload = new Account();
    Account stale = stale(1);
    Receipt first =
        checkout.owned(
            7L, "a", payload, () -> accounts.save(payload.id++ == 0 ? stale : accounts.find(1)));

    assertThat(payload.id).isEqualTo(2);
    assertThat(checkout.owned(7L, "a", new Account(), FAILS)).isEqualTo(first);
    assertThatThrownBy(() -> checkout.owned(7L, "a", payload, FAILS))
        .isInstanceOf(KeyReusedException.class);
    assertOrdersAndKeys(1, 1);
  }

  @Test
  void eachOwnerHasKeysOfTheirOwn() throws IOException {
    assertThat(checkout.owned(7L, "a", null, NOTHING))
        .isNotEqualTo(checkout.owned(8L, "a", null, NOTHING));
    assertThatThrownBy(() -> checkout.owned(null, "a", null, NOTHING))
        .hasMessageContainingAll("Checkout.owned", "owner is null");
    assertThat(context.getBean(DedupKeys.class).find(DedupKey.of("own", 7, "a")))
        .hasValueSatisfying(
            key -> assertThat(key.expiresAt()).isEqualTo(key.firstSeen().plusSeconds(60)));
  }

  @Test
  void theSameKeyInsideItsOwnWorkIsRefusedAtOnce() {
    assertThatThrownBy(() -> checkout.plain("a", () -> checkout.apart("a", NOTHING)))
        .isInstanceOf(InvalidGuardException.class)
        .hasMessageContaining("inside the work");
    assertOrdersAndKeys(0, 0);
  }

  @Test
  void aCallbackAfterTheCommitGetsTheResult() throws IOException {
    List<Receipt> heard = new ArrayList<>();

    Receipt first =
        checkout.plain("a", () -> afterCommit(() -> heard.add(call(checkout::plain, "a", FAILS))));

    assertThat(heard).containsExactly(first);
  }

  @Test
  void aVoidMethodSharesItsScopeWithAMapperAndRunsOnceOnAnotherThread() {
    orders.create("a");
    checkout.consume("a");
    checkout.consumeLater("b");
    checkout.consumeLater("b");

    assertThatThrownBy(() -> orders.create("b")).isInstanceOf(DuplicateRequestException.class);
    assertOrdersAndKeys(2, 2);
  }

  @Test
  void aCacheHoldsOnlyWhatWasCommitted() throws IOException {
    Work leavesNoKey = () -> context.getBean(DedupKeys.class).release(DedupKey.of("pay", "c"));
    assertThatThrownBy(() -> checkout.cached("c", leavesNoKey))
        .isInstanceOf(InvalidGuardException.class);

    assertThat(checkout.cached("c", NOTHING)).isSameAs(checkout.cached("c", FAILS));
    assertOrdersAndKeys(1, 1);
  }

  @Test
  void anObjectIsStoredOnlyIfItComesBackAsItWas() {
    assertThatThrownBy(() -> checkout.any("a", new Account()))
        .hasMessageContainingAll("Checkout.any", "Account, and comes back as");
    assertThatThrownBy(() -> checkout.any("a", new CompletableFuture<>()))
        .hasMessageContaining("may go on after it has returned");
    assertOrdersAndKeys(0, 0);

    assertThat(List.of(checkout.any("a", "first"), checkout.any("a", "second")))
        .containsOnly("first");
    checkout.any("b", null);
    assertThat(checkout.any("b", "second")).isNull();
  }

  @Test
  void theKeysBeanOpensATransactionOrJoinsOne() {
    DedupKeys keys = context.getBean(DedupKeys.class);
    DedupKey key = DedupKey.of("code", "a");
    DedupKeys.Work<String, IOException> fails =
        () -> {
          orders.createUnguarded("a");
          throw new IOException();
        };

    assertThatThrownBy(() -> keys.once(key, ResultCodec.text(), fails))
        .isInstanceOf(IOException.class);
    inTransaction(
        () ->
            assertThatThrownBy(() -> keys.once(key, ResultCodec.text(), fails))
                .isInstanceOf(IOException.class));
    assertOrdersAndKeys(0, 0);

    for (int i = 0; i < 2; i++) {
      assertThat(keys.once(key, ResultCodec.text(), () -> "rows: " + orders.createUnguarded("a")))
          .isEqualTo("rows: 1");
    }
    assertOrdersAndKeys(1, 1);
  }

  @Test
  void firstCallsAndReplaysAreCountedUnderTheMethod() throws IOException {
    double writes = counted("writes");
    double duplicates = counted("duplicates");
    for (int i = 0; i < 3; i++) {
      checkout.plain("a", NOTHING);
    }
    assertThat(List.of(counted("writes") - writes, counted("duplicates") - duplicates))
        .containsExactly(1.0, 2.0);
  }

  private double counted(String name) {
    return context
        .getBean(MeterRegistry.class)
        .counter("mybatis.idempotent." + name, "statement", Checkout.class.getName() + ".plain")
        .count();
  }
}
