package io.github.mybatisidempotent.sharding;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.DedupKey;
import io.github.mybatisidempotent.DedupKeys;
import io.github.mybatisidempotent.KeyReusedException;
import io.github.mybatisidempotent.RequestInProgressException;
import io.github.mybatisidempotent.ResultCodec;
import io.github.mybatisidempotent.fixtures.Race;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.Test;

class OnceTest extends OnShards {
  private static DedupKey key(long user, String id) {
    return DedupKey.of("order", id).shardBy(user);
  }

  private static String order(SqlSession on, DedupKey key, long user, String answer) {
    return DedupKeys.of(on)
        .once(
            key,
            ResultCodec.text(),
            () -> {
              on.getMapper(Shop.class)
                  .createUnguarded(new Order(user, (String) key.parts().get(0)));
              return answer;
            });
  }

  @Test
  void theResultIsKeptOnTheShardOfItsRows() throws Exception {
    try (SqlSession elsewhere = Cluster.factory(cluster.start(yaml()), KEYS).openSession(true)) {
      for (int user = 0; user < 3; user++) {
        DedupKey key = key(user, "r" + user).fingerprint(1);
        assertThat(
                List.of(
                    order(session, key, user, "first"),
                    order(session, key, user, "second"),
                    order(elsewhere, key, user, "third")))
            .containsOnly("first");
      }
    }
    assertThatThrownBy(() -> order(session, key(1, "r1").fingerprint(2), 1, ""))
        .isInstanceOf(KeyReusedException.class);
    assertOrdersWithKeys(2, 1);
  }

  @Test
  void aKeyWithNoShardAndAWriteToAnotherShardAreRefused() {
    assertThatThrownBy(() -> order(session, DedupKey.of("order", "a"), 0, ""))
        .hasMessageContaining("no shardBy");
    assertThatThrownBy(() -> order(session, key(0, "a"), 1, ""))
        .hasMessageContaining("another shard");
    try (SqlSession caller = factory.openSession()) {
      order(caller, key(1, "b"), 1, "");
      assertThatThrownBy(() -> order(caller, key(0, "a"), 1, ""))
          .hasMessageContaining("another shard");
      assertThatThrownBy(caller::commit).hasMessageContaining("cannot commit");
    }
    assertOrdersWithKeys(0, 0);
  }

  @Test
  void aFailureIsUndoneInACallersTransactionThatGoesOnWithBothShards() {
    try (SqlSession caller = factory.openSession()) {
      order(caller, key(0, "a"), 0, "");
      assertThatThrownBy(
              () ->
                  DedupKeys.of(caller)
                      .once(
                          key(1, "b"),
                          () -> {
                            caller.getMapper(Shop.class).createUnguarded(new Order(1, "b"));
                            throw new IOException();
                          }))
          .isInstanceOf(IOException.class);
      order(caller, key(1, "c"), 1, "");
      caller.commit();
    }
    assertOrdersWithKeys(1, 1);
  }

  @Test
  void racersGetOneAnswerAndOneThatWaitsTooLongIsTold() {
    Set<String> answers = ConcurrentHashMap.newKeySet();
    Race.run(
        6,
        thread -> {
          try (SqlSession own = factory.openSession(true)) {
            answers.add(order(own, key(1, "a"), 1, "by " + thread));
          }
        });
    assertThat(answers).hasSize(1);

    try (SqlSession first = factory.openSession()) {
      order(first, key(0, "b"), 0, "");
      assertThatThrownBy(() -> order(session, key(0, "b").waitSeconds(1), 0, ""))
          .isInstanceOf(RequestInProgressException.class);
    }
    assertOrdersWithKeys(0, 1);
  }

  @Test
  void anExpiredKeyRunsAgainAndIsPurged() {
    DedupKey brief = key(1, "a").ttl(Duration.ofNanos(1));

    assertThat(List.of(order(session, brief, 1, "first"), order(session, brief, 1, "second")))
        .containsExactly("first", "second");
    assertThat(keys.purge()).isOne();
  }
}
