package io.github.mybatisidempotent.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.github.mybatisidempotent.spring.InvalidTokenException;
import io.github.mybatisidempotent.spring.InvalidTokenException.Reason;
import io.github.mybatisidempotent.spring.KeyLockedException;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** Today's code, on the entries that commit 8d2927a left in Redis. */
class UpgradeTest extends OnRedis {
  @Test
  void oldLockKeepsOutTheSameCallUntilItIsFreed() throws IOException {
    Map<String, String[]> old = entries("lock");
    Map<String, Consumer<Runnable>> locks = RedisRecorder.locks(guarded);
    assertThat(locks.keySet()).isEqualTo(old.keySet());
    locks.forEach(
        (name, call) -> {
          String[] entry = old.get(name);
          client.getMap(entry[2]).put(entry[3], entry[4]);
          assertThatExceptionOfType(KeyLockedException.class)
              .as(name)
              .isThrownBy(() -> call.accept(NOTHING));

          client.getKeys().delete(entry[2]);
          call.accept(() -> assertThat(client.getLock(entry[2]).isLocked()).as(name).isTrue());
        });
  }

  @Test
  void oldTokenIsGoodOnce() throws IOException {
    String token = restoreToken("ready");
    guarded.submit(token, app::addPoint);
    assertRefused(() -> guarded.submit(token, app::addPoint), Reason.USED);
    assertThat(points()).isEqualTo(1);
  }

  @Test
  void tokenThatTheOldBuildSpentStaysSpent() throws IOException {
    String token = restoreToken("spent");
    assertRefused(() -> guarded.submit(token, NOTHING), Reason.USED);
  }

  @Test
  void oldTokenIsGoodOnlyForItsOwner() throws IOException {
    Shop.OrderForm form = new Shop.OrderForm(restoreToken("owned"), 1);
    assertThatExceptionOfType(InvalidTokenException.class)
        .isThrownBy(() -> app.shop.checkOut(RedisRecorder.OWNER + 1, form));
    app.shop.checkOut(RedisRecorder.OWNER, form);
    assertRefused(() -> app.shop.checkOut(RedisRecorder.OWNER, form), Reason.USED);
  }

  /** Without its expiry, which has long passed. The entry alone decides whether a token is good. */
  private String restoreToken(String name) throws IOException {
    String[] entry = entries("token").get(name);
    client.getBucket(entry[2]).set(entry[3]);
    return entry[4];
  }

  private static Map<String, String[]> entries(String kind) throws IOException {
    Map<String, String[]> entries = new HashMap<>();
    try (InputStream in = UpgradeTest.class.getResourceAsStream("/upgrade/redis.tsv")) {
      for (String line : new String(in.readAllBytes(), UTF_8).split("\n", -1)) {
        String[] fields = line.split("\t", -1);
        if (fields[0].equals(kind)) {
          entries.put(fields[1], fields);
        }
      }
    }
    return entries;
  }

  private static void assertRefused(ThrowingCallable call, Reason reason) {
    assertThatExceptionOfType(InvalidTokenException.class)
        .isThrownBy(call)
        .satisfies(refusal -> assertThat(refusal.reason()).isEqualTo(reason));
  }
}
