package io.github.mybatisidempotent.sharding;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.DedupKey;
import io.github.mybatisidempotent.DedupKeys;
import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.KeyReusedException;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.fixtures.Race;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.Test;

class DedupTest extends OnShards {
  @Test
  void thePageShowsTheTestedMapper() {
    Cluster.PAGE.assertAppearIn("java", "compatibility/shardingsphere/src/test/java");
  }

  @Test
  void aKeyLiesOnTheShardOfItsRow() {
    orders(3).forEach(shop::create);

    assertOrdersWithKeys(2, 1);
    assertThat(cluster.shards.get(1).rows("SELECT shard_value FROM " + KEYS))
        .containsExactly(List.of("1"));
  }

  @Test
  void aDuplicateGetsTheKeyThatShardingSphereGenerated() {
    Order first = new Order(1, "a");
    Order again = new Order(1, "a");

    assertThat(shop.create(first)).isOne();
    assertThat(shop.create(again)).isZero();

    assertThat(again.id).isEqualTo(first.id).isGreaterThan(Integer.MAX_VALUE);
    assertThat(cluster.shards.get(1).number("SELECT id FROM orders")).isEqualTo(first.id);
    assertOrdersWithKeys(0, 1);
  }

  @Test
  void aDuplicateThrowsAndAnotherPayloadIsSeen() {
    Order order = new Order(1, "a");
    shop.createOrThrow(order);

    assertThatThrownBy(() -> shop.createOrThrow(order))
        .isInstanceOf(DuplicateRequestException.class);
    order.amount++;
    assertThatThrownBy(() -> shop.createOrThrow(order)).isInstanceOf(KeyReusedException.class);
    assertOrdersWithKeys(0, 1);
  }

  @Test
  void anotherShardValueIsADuplicateOnlyOnTheSameShard() {
    assertThat(shop.create(new Order(1, "a"))).isOne();
    assertThat(shop.create(new Order(3, "a"))).isZero();
    assertThat(shop.create(new Order(2, "a"))).isOne();

    assertOrdersWithKeys(1, 1);
  }

  @Test
  void anExpiredKeyTakesTheShardValueOfItsNewRow() {
    shop.create(new Order(1, "a"));
    cluster.onEach("UPDATE " + KEYS + " SET expires_at = 1");

    assertThat(shop.create(new Order(3, "a"))).isOne();

    assertThat(cluster.count(KEYS + " WHERE shard_value = '3'")).containsExactly(0L, 1L);
  }

  @Test
  void racingResendsWriteEachOrderOnce() {
    Race.run(
        6,
        thread -> {
          try (SqlSession own = factory.openSession(true)) {
            orders(20).forEach(own.getMapper(Shop.class)::create);
          }
        });

    assertOrdersWithKeys(10, 10);
  }

  @Test
  void keysFollowTheirTransaction() {
    try (SqlSession own = factory.openSession()) {
      orders(4).forEach(own.getMapper(Shop.class)::create);
      own.rollback();
      assertOrdersWithKeys(0, 0);

      orders(2).forEach(own.getMapper(Shop.class)::create);
      own.commit();
      assertOrdersWithKeys(1, 1);
    }
  }

  @Test
  void aStaleWriteGivesItsKeyBackOnItsOwnShardOnly() {
    shop.pay("a", 0, 0);
    try (SqlSession own = factory.openSession()) {
      assertThatThrownBy(() -> own.getMapper(Shop.class).pay("a", 1, 7))
          .isInstanceOf(StaleVersionException.class);
      own.commit();
    }

    assertThat(cluster.count(KEYS)).containsExactly(1L, 0L);
    assertThat(shop.pay("a", 1, 0)).isOne();
  }

  @Test
  void aLockTimeoutIsTheDriversOwnError() {
    try (SqlSession holder = factory.openSession();
        SqlSession waiter = factory.openSession()) {
      holder.getMapper(Shop.class).create(new Order(1, "a"));

      assertThatThrownBy(() -> waiter.getMapper(Shop.class).create(new Order(1, "a")))
          .hasMessageContaining("Lock wait timeout");
      waiter.getMapper(Shop.class).create(new Order(0, "b"));
      waiter.commit();
    }

    assertOrdersWithKeys(1, 0);
  }

  @Test
  void theBatchExecutorSendsKeyedWritesAtOnceAndInOrder() {
    try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
      Shop batched = batch.getMapper(Shop.class);
      batched.save(new Account(1, 50, 0));
      assertThat(batched.pay("p", 1, 1)).isOne();
      assertThat(orders(2).stream().map(batched::create)).containsExactly(1, 1);
      assertThat(orders(3).stream().map(batched::create)).containsExactly(0, 0, 1);
      batch.commit();
    }

    assertThat(cluster.count("orders")).containsExactly(2L, 1L);
    assertThat(cluster.count("account WHERE balance = 49")).containsExactly(0L, 1L);
  }

  @Test
  void findAndReleaseGoToOneShardOrToAll() {
    Order order = new Order(1, "a");
    shop.create(order);
    DedupKey key = DedupKey.of("order", "a");

    assertThat(keys.find(key.shardBy(0L))).isEmpty();
    assertThat(keys.find(key.shardBy(1L))).isPresent().isEqualTo(keys.find(key));
    assertThat(keys.find(key).orElseThrow().generatedKey()).hasToString("[" + order.id + "]");

    shop.create(new Order(0, "a"));
    assertThat(keys.release(key.shardBy(1L))).isTrue();
    assertThat(cluster.count(KEYS)).containsExactly(1L, 0L);

    shop.create(order);
    assertThat(keys.release(key)).isTrue();
    assertThat(cluster.count(KEYS)).containsExactly(0L, 0L);
  }

  @Test
  void purgeClearsEachShardAndSparesALiveTwinOnAnother() {
    List<DedupKey> many =
        IntStream.range(0, 500).mapToObj(i -> DedupKey.of("order", "r" + i).shardBy(i)).toList();
    try (SqlSession own = factory.openSession()) {
      assertThat(DedupKeys.of(own).claimAll(many)).hasSize(500);
      own.commit();
    }
    cluster.onEach("UPDATE " + KEYS + " SET expires_at = 1");
    shop.create(new Order(1, "r0"));

    assertThat(keys.purge()).isEqualTo(500);

    assertOrdersWithKeys(0, 1);
  }

  @Test
  void aClaimCoversLaterWritesOnItsShardUntilTheCommit() {
    try (SqlSession own = factory.openSession()) {
      assertThat(DedupKeys.of(own).claim(DedupKey.of("order", "a").shardBy(1L))).isTrue();
      own.getMapper(Shop.class).createUnguarded(new Order(1, "a"));
      own.getMapper(Shop.class).save(new Account(3, 0, 0));
      own.commit();
      own.getMapper(Shop.class).save(new Account(0, 0, 0));
      own.commit();
    }

    assertOrdersWithKeys(0, 1);
    assertThat(cluster.count("account WHERE balance = 0")).containsExactly(1L, 1L);
  }
}
