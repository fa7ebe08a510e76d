package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.internal.dialect.Dialects;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#isolationsAndDrivers")
class DedupKeysTest extends Contract {
  private static final DedupKey A = DedupKey.of("create-order", "a");

  private <T> T committed(Function<DedupKeys, T> work) {
    try (SqlSession session = factory.openSession()) {
      T result = work.apply(DedupKeys.of(session));
      session.commit();
      return result;
    }
  }

  private boolean claims(DedupKey key) {
    return committed(keys -> keys.claim(key));
  }

  private Optional<DedupKeys.Entry> find(DedupKey key) {
    return committed(keys -> keys.find(key));
  }

  private static List<DedupKey> range(int from, int to, Duration ttl) {
    return IntStream.range(from, to)
        .mapToObj(i -> DedupKey.of("scope" + i % 2, i).ttl(ttl))
        .toList();
  }

  @Test
  void oneKeyCoversSeveralStatements() {
    for (boolean commit : new boolean[] {false, true, true}) {
      try (SqlSession session = factory.openSession()) {
        if (DedupKeys.of(session).claim(A)) {
          mapper(session, Orders.class).createUnguarded(new Order("a", 1));
          mapper(session, Orders.class).createUnguarded(new Order("a", 2));
        }
        if (commit) {
          session.commit();
        }
      }
    }
    assertOrdersAndKeys(2, 1);
    thrown(
        DuplicateRequestException.class,
        () -> write(Orders.class, m -> m.create(new Order("a", 1))));
  }

  @Test
  void claimOutsideATransactionIsRefused() {
    try (SqlSession session = factory.openSession(true)) {
      assertRefused(() -> DedupKeys.of(session).claim(A), "no transaction");
    }
    assertOrdersAndKeys(0, 0);
  }

  @Test
  void findTellsWhetherACallWentThrough() {
    assertThat(find(A)).isEmpty();
    Order order = new Order("a", 1);
    write(Orders.class, m -> m.createOrReplay(order));
    assertThat(find(A).orElseThrow())
        .returns(List.of(order.id), DedupKeys.Entry::generatedKey)
        .returns(null, DedupKeys.Entry::expiresAt);
  }

  @Test
  void expiredKeyIsNeitherFoundNorHeld() {
    claims(A.ttl(Duration.ofHours(1)));
    DedupKeys.Entry entry = find(A).orElseThrow();
    assertThat(Duration.between(entry.firstSeen(), entry.expiresAt()))
        .isEqualTo(Duration.ofHours(1));
    age(Duration.ofHours(1));
    assertThat(find(A)).isEmpty();
    assertThat(this.<Boolean>committed(keys -> keys.release(A))).isFalse();
  }

  @Test
  void releasedKeyCanBeClaimedAgain() {
    assertThat(List.of(claims(A), claims(A))).containsExactly(true, false);
    try (SqlSession session = factory.openSession(true)) {
      DedupKeys keys = DedupKeys.of(session);
      assertThat(List.of(keys.release(A), keys.release(A))).containsExactly(true, false);
    }
    assertThat(claims(A)).isTrue();
  }

  @Test
  void claimAllReturnsTheNewKeysOnceInTheirOrder() {
    committed(keys -> keys.claimAll(range(200, 300, Duration.ZERO)));
    List<DedupKey> wanted = new ArrayList<>(range(0, 620, Duration.ofHours(1)));
    Collections.shuffle(wanted, new Random(1));
    List<DedupKey> fresh =
        wanted.stream().filter(key -> (int) key.parts().get(0) / 100 != 2).toList();
    wanted.add(wanted.get(0));
    assertThat(this.<List<DedupKey>>committed(keys -> keys.claimAll(wanted))).isEqualTo(fresh);
    assertThat(this.<List<DedupKey>>committed(keys -> keys.claimAll(List.of()))).isEmpty();
    assertOrdersAndKeys(0, 620);
  }

  @Test
  void reusedKeyAmongManyClaimsNone() {
    claims(A.fingerprint(1));
    DedupKey b = DedupKey.of("create-order", "b");
    committed(
        keys ->
            thrown(KeyReusedException.class, () -> keys.claimAll(List.of(b, A.fingerprint(2)))));
    committed(
        keys ->
            thrown(
                KeyReusedException.class,
                () -> keys.claimAll(List.of(b.fingerprint(1), b.fingerprint(2)))));
    assertOrdersAndKeys(0, 1);
    assertThat(
            this.<List<DedupKey>>committed(
                keys ->
                    keys.claimAll(
                        List.of(A.fingerprint(1L), b.ttl(Duration.ofDays(1)).shardBy(5)))))
        .containsExactly(b);
  }

  @Test
  void purgeDeletesOnlyExpiredKeys() {
    committed(keys -> keys.claimAll(range(0, 250, Duration.ofMinutes(1))));
    committed(keys -> keys.claimAll(range(250, 260, Duration.ofHours(1))));
    age(Duration.ofMinutes(1));
    try (SqlSession purger = factory.openSession(true)) {
      assertThat(DedupKeys.of(purger).purge()).isEqualTo(250);
    }
    assertOrdersAndKeys(0, 10);
  }

  @Test
  void purgePassesOverLockedKeys() throws SQLException {
    try (SqlSession session = factory.openSession()) {
      assumeTrue(Dialects.of(session.getConnection()).skipsLockedRows());
    }
    committed(keys -> keys.claimAll(range(0, 950, Duration.ofMinutes(1))));
    committed(keys -> keys.claimAll(range(950, 960, Duration.ofHours(1))));
    committed(keys -> keys.claimAll(range(960, 970, Duration.ZERO)));
    age(Duration.ofMinutes(1));
    try (SqlSession writer = factory.openSession();
        SqlSession purger = factory.openSession(true)) {
      assertThat(DedupKeys.of(writer).claim(DedupKey.of("scope0", 0))).isTrue();
      spy.seen.clear();
      assertThat(DedupKeys.of(purger).purge()).isEqualTo(949);
      assertThat(spy.seen).filteredOn("commit"::equals).hasSize(2);
      writer.commit();
    }
    assertOrdersAndKeys(0, 21);
  }
}
