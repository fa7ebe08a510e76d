package io.github.mybatisidempotent.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.spring.InvalidTokenException;
import io.github.mybatisidempotent.spring.InvalidTokenException.Reason;
import io.github.mybatisidempotent.spring.KeyLockLostException;
import java.io.IOException;
import java.math.BigInteger;
import java.security.MessageDigest;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.redisson.api.RBucket;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

class TokenTest extends OnRedis {
  private static void fail() {
    throw new ArithmeticException();
  }

  @Test
  void tokenIsGoodOnce() {
    String token = app.token();
    guarded.submit(token, app::addPoint);
    assertRefused(token, Reason.USED);
    assertThat(points()).isEqualTo(1);
  }

  @Test
  void eachKindOfBadTokenHasItsReason() {
    String token = app.token();
    assertRefused(null, Reason.MISSING);
    assertRefused(" ", Reason.MISSING);
    assertRefused("guess", Reason.UNKNOWN);
    assertRefused(token + "x".repeat(1 << 20), Reason.UNKNOWN);
    assertRefused(token.substring(0, 39) + (token.endsWith("A") ? "B" : "A"), Reason.UNKNOWN);
    assertRefused(app.tokens.issue("other", Duration.ofMinutes(1)), Reason.UNKNOWN);
    assertRefused(app.tokens.issue("form", 1, Duration.ofMinutes(1)), Reason.UNKNOWN);
    assertThat(points()).isZero();
  }

  @Test
  void rollbackDoesNotReviveAnExpiredToken() {
    String token = app.tokens.issue("form", Duration.ofMinutes(1));
    assertThatThrownBy(
            () ->
                guarded.submit(
                    token,
                    () -> {
                      entry().delete();
                      fail();
                    }))
        .isInstanceOf(ArithmeticException.class);
    assertThat(client.getKeys().count()).isZero();
  }

  @Test
  void tokenExpires() {
    String token = app.tokens.issue("form", Duration.ofMillis(20));
    await().until(() -> client.getKeys().count() == 0);
    assertRefused(token, Reason.EXPIRED);
  }

  @Test
  void anotherOwnerCannotSpendOrSpoilAToken() {
    Shop.OrderForm form = new Shop.OrderForm(app.shop.showForm(1), 5);
    assertReason(() -> app.shop.checkOut(2, form), Reason.UNKNOWN);
    app.shop.checkOut(1, form);
    assertThat(points()).isEqualTo(5);
  }

  @Test
  void badRequestsForATokenAreRefused() {
    Duration minute = Duration.ofMinutes(1);
    List<ThrowingCallable> requests =
        List.of(
            () -> app.tokens.issue(" ", minute),
            () -> app.tokens.issue("form", null, minute),
            () -> app.tokens.issue("form", "", minute),
            () -> app.tokens.issue("form", "x".repeat(5000), minute),
            () -> app.tokens.issue("form", Duration.ZERO),
            () -> app.tokens.issue("form", Duration.ofSeconds(Long.MAX_VALUE)));
    requests.forEach(
        request -> assertThatThrownBy(request).isInstanceOf(InvalidGuardException.class));
  }

  @Test
  void rollbackGivesTheTokenBackWithItsExpiry() {
    String token = app.token();
    long expiry = entry().getExpireTime();
    assertThatThrownBy(() -> guarded.submit(token, TokenTest::fail))
        .isInstanceOf(ArithmeticException.class);
    assertThat(entry().getExpireTime()).isEqualTo(expiry);
    guarded.submit(token, app::addPoint);
    assertThat(points()).isEqualTo(1);
  }

  @Test
  void enclosingTransactionDecides() {
    String joined = app.token();
    String apart = app.token();
    app.transaction.executeWithoutResult(
        status -> {
          guarded.submit(joined, app::addPoint);
          guarded.submitApart(apart);
          assertRefused(joined, Reason.USED);
          status.setRollbackOnly();
        });
    assertRefused(apart, Reason.USED);
    guarded.submit(joined, app::addPoint);
    assertThat(points()).isEqualTo(1);
  }

  @Test
  void unknownCommitLeavesTheTokenSpent() {
    String token = app.token();
    loseCommitReplies = true;
    assertThatThrownBy(() -> guarded.submit(token, app::addPoint))
        .hasRootCauseMessage("The reply was lost");
    assertRefused(token, Reason.USED);
    assertThat(points()).isEqualTo(1);
  }

  @Test
  void unknownCommitAlsoCountsForACallFromItsCallback() {
    String token = app.token();
    loseCommitReplies = true;
    assertThatThrownBy(() -> whileCommitting(() -> guarded.submit(token, app::addPoint)))
        .hasRootCauseMessage("The reply was lost");
    assertRefused(token, Reason.USED);
  }

  @Test
  void exceptionThatCommitsLeavesTheTokenSpent() {
    String token = app.token();
    assertThatThrownBy(() -> guarded.submitChecked(token)).isInstanceOf(IOException.class);
    assertRefused(token, Reason.USED);
  }

  @Test
  void failureWithoutATransactionLeavesTheTokenSpent() {
    String token = app.token();
    assertThatThrownBy(
            () ->
                guarded.submitWithoutTransaction(
                    token,
                    () -> {
                      app.addPoint();
                      fail();
                    }))
        .isInstanceOf(ArithmeticException.class);
    assertRefused(token, Reason.USED);
    assertThat(points()).isEqualTo(1);
  }

  @Test
  void workThatTheRollbackDoesNotUndoLeavesTheTokenSpent() {
    String token = app.token();
    TransactionTemplate apart = new TransactionTemplate(app.transaction.getTransactionManager());
    apart.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
    assertThatThrownBy(
            () ->
                guarded.submit(
                    token,
                    () -> {
                      apart.executeWithoutResult(status -> app.addPoint());
                      fail();
                    }))
        .isInstanceOf(ArithmeticException.class);
    assertRefused(token, Reason.USED);
    assertThat(points()).isEqualTo(1);
  }

  @Test
  void methodThatNeverStartedGivesTheTokenBack() {
    String token = app.token();
    assertThatThrownBy(() -> guarded.submitInCallers(token)).hasMessageContaining("mandatory");
    assertThat(entry().get()).isEqualTo("ready");
  }

  @Test
  void attemptsShareOneTokenAndOneLock() {
    String token = app.token();
    List<Object> seen = new ArrayList<>();
    guarded.submitWithEverything(
        token,
        () -> {
          app.addPoint();
          seen.add(List.of(entry().get(), client.getMap(LOCK).readAllKeySet()));
          if (seen.size() < 3) {
            throw new IllegalStateException(new SQLException("serialization failure", "40001"));
          }
        });
    assertThat(seen).hasSize(3).containsOnly(seen.get(0));
    assertThat(points()).isEqualTo(1);
    assertRefused(token, Reason.USED);
  }

  @Test
  void waitingCallsFindTheTokenAfterEachRollback() {
    String token = app.token();
    AtomicInteger ran = new AtomicInteger();
    Race.run(
        16,
        thread ->
            assertThatThrownBy(
                    () ->
                        app.transaction.executeWithoutResult(
                            status ->
                                guarded.submitWithEverything(
                                    token,
                                    () -> {
                                      ran.incrementAndGet();
                                      fail();
                                    })))
                .isInstanceOf(ArithmeticException.class));
    assertThat(ran).hasValue(16);
  }

  @Test
  void lostLockGivesTheTokenBack() {
    String token = app.token();
    assertThatThrownBy(
            () -> guarded.submitWithEverything(token, () -> client.getKeys().delete(LOCK)))
        .isInstanceOf(KeyLockLostException.class);
    assertThat(entry().get()).isEqualTo("ready");
  }

  @Test
  void storedFormatIsPinned() throws Exception {
    long before = System.currentTimeMillis();
    String token = app.tokens.issue("a:b", "user:1", Duration.ofMinutes(5));
    byte[] digest =
        MessageDigest.getInstance("SHA-256").digest((token + ":user%3a1").getBytes(UTF_8));
    assertThat(token).matches("[A-Za-z0-9_-]{40}");
    assertThat(new BigInteger(1, Base64.getUrlDecoder().decode(token), 0, 6).longValue() - 300_000)
        .isBetween(before, System.currentTimeMillis());
    assertThat(entry().getName())
        .isEqualTo("mybatis-idempotent:token:a%3ab:" + HexFormat.of().formatHex(digest));
    assertThat(entry().get()).isEqualTo("ready");

    // An entry from an earlier process: SHA-256 of forty z and a colon.
    entry().delete();
    client
        .getBucket(
            "mybatis-idempotent:token:form:661892930cc029b19b1ede02dffffd20b527796052f889089196b26c2e922cf3")
        .set("ready");
    guarded.submit("z".repeat(40), NOTHING);
    assertThat(entry().get()).matches("used:[0-9a-f-]{36}");
  }

  private RBucket<String> entry() {
    return client.getBucket(
        client
            .getKeys()
            .getKeysStream()
            .filter(name -> name.contains(":token:"))
            .findFirst()
            .orElseThrow());
  }

  private void assertRefused(String token, Reason reason) {
    assertReason(() -> guarded.submit(token, app::addPoint), reason);
  }

  private static void assertReason(ThrowingCallable call, Reason reason) {
    assertThatThrownBy(call)
        .isInstanceOfSatisfying(
            InvalidTokenException.class, e -> assertThat(e.reason()).isEqualTo(reason));
  }
}
