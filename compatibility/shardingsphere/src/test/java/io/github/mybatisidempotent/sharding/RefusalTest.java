package io.github.mybatisidempotent.sharding;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.DedupKey;
import io.github.mybatisidempotent.DedupKeys;
import io.github.mybatisidempotent.InsertIfAbsent;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.UniqueInsert;
import java.time.LocalDate;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Set-ups in which a key and its row could part. */
class RefusalTest extends OnShards {
  private static final List<String> TABLES =
      List.of(
          "broadcast_key", "reversed_key", "by_id_key", "dated_key", "split_key_0", "split_key_1");

  interface Accounts {
    @UniqueInsert(columns = "user_id")
    @Insert("INSERT INTO account (user_id) VALUES (#{userId})")
    int openUnique(long userId);

    @InsertIfAbsent(where = "user_id = #{userId}")
    @Insert("INSERT INTO account (user_id) VALUES (#{userId})")
    int openIfAbsent(long userId);
  }

  @BeforeAll
  static void createOtherDedupTables(Cluster cluster) {
    TABLES.forEach(table -> cluster.onEach("CREATE TABLE " + table + " LIKE " + KEYS));
    cluster.shards.get(0).execute("CREATE TABLE single_key LIKE " + KEYS);
  }

  @Override
  String yaml() {
    String tables =
        """
        reversed_key:
          actualDataNodes: ds_${0..1}.reversed_key
          databaseStrategy:
            standard: {shardingColumn: shard_value, shardingAlgorithmName: reversed}
        by_id_key:
          actualDataNodes: ds_${0..1}.by_id_key
          databaseStrategy:
            standard: {shardingColumn: claim_id, shardingAlgorithmName: by_id}
        dated_key:
          actualDataNodes: ds_${0..1}.dated_key
          databaseStrategy:
            standard: {shardingColumn: shard_value, shardingAlgorithmName: by_year}
        split_key:
          actualDataNodes: ds_${0..1}.split_key_${0..1}
          databaseStrategy:
            standard: {shardingColumn: shard_value, shardingAlgorithmName: key_by_user}
          tableStrategy:
            standard: {shardingColumn: shard_value, shardingAlgorithmName: split}
        """;
    String algorithms =
        """
        reversed: {type: INLINE, props: {algorithm-expression: "ds_${(shard_value + 1) % 2}"}}
        by_year: {type: INLINE, props: {algorithm-expression: "ds_${shard_value.year % 2}"}}
        by_id: {type: INLINE, props: {algorithm-expression: "ds_${claim_id % 2}"}}
        split: {type: INLINE, props: {algorithm-expression: "split_key_${shard_value.intdiv(2) % 2}"}}
        """;
    String rules =
        """
        - !BROADCAST
          tables: [broadcast_key]
        - !SINGLE
          tables: [ds_0.single_key]
        """;
    return Cluster.SHARDED
            .replace("tables:\n", "tables:\n" + tables.indent(6))
            .replace("shardingAlgorithms:\n", "shardingAlgorithms:\n" + algorithms.indent(6))
        + rules.indent(2);
  }

  @ParameterizedTest
  @CsvSource({
    "single_key, is not sharded",
    "broadcast_key, is not sharded",
    "missing_key, is not sharded",
    "by_id_key, has 2 places for one shardBy value",
    "reversed_key, another shard than its key's"
  })
  void aDedupTableThatDoesNotFollowTheRows(String table, String message) throws Exception {
    try (SqlSession own = Cluster.factory(cluster.start(yaml()), table).openSession(true)) {
      for (Order order : orders(2)) {
        assertThatExceptionOfType(InvalidGuardException.class)
            .isThrownBy(() -> own.getMapper(Shop.class).create(order))
            .withMessageContainingAll("Shop.create", message);
        assertThat(order.id).isNull();
      }
    }

    assertOrdersWithKeys(0, 0);
    assertThat(cluster.count("reversed_key")).containsExactly(0L, 0L);
  }

  @Test
  void aDedupTableInSeveralPartsOnEachShardIsSound() throws Exception {
    try (SqlSession own = Cluster.factory(cluster.start(yaml()), "split_key").openSession(true)) {
      assertThat(own.getMapper(Shop.class).createAll(orders(4))).isEqualTo(4);
      assertThat(own.getMapper(Shop.class).createAll(orders(4))).isZero();
      assertThat(cluster.count("split_key_1")).containsExactly(1L, 1L);

      cluster.onEach(
          "UPDATE split_key_0 SET expires_at = 1", "UPDATE split_key_1 SET expires_at = 1");
      assertThat(DedupKeys.of(own).purge()).isEqualTo(4);
    }
  }

  @Test
  void theAlgorithmGetsTheCallersOwnObject() throws Exception {
    try (SqlSession own = Cluster.factory(cluster.start(yaml()), "dated_key").openSession()) {
      DedupKeys.of(own).claim(DedupKey.of("order", "a").shardBy(LocalDate.of(2027, 1, 2)));
      own.commit();
    }

    assertThat(cluster.count("dated_key WHERE shard_value = '2027-01-02'")).containsExactly(0L, 1L);
  }

  @Test
  void noShardByLeavesTheTransactionUsable() {
    try (SqlSession own = factory.openSession()) {
      own.getMapper(Shop.class).create(new Order(0, "kept"));

      assertThatExceptionOfType(InvalidGuardException.class)
          .isThrownBy(() -> own.getMapper(Shop.class).withoutShardBy(new Order(0, "a")))
          .withMessageContaining("no shardBy");
      assertThatExceptionOfType(InvalidGuardException.class)
          .isThrownBy(() -> DedupKeys.of(own).claim(DedupKey.of("order", "a")))
          .withMessageContaining("no shardBy");
      own.commit();
    }

    assertOrdersWithKeys(1, 0);
  }

  @Test
  void aShardValueThatTheAlgorithmCannotTake() {
    assertThatExceptionOfType(InvalidGuardException.class)
        .isThrownBy(() -> keys.find(DedupKey.of("order", "a").shardBy("private")))
        .withMessageContaining("cannot be routed")
        .withMessageNotContaining("private");
  }

  @ParameterizedTest
  @EnumSource
  void aShardValueThatIsNotTheRows(ExecutorType executor) {
    assertCannotCommit(
        executor, "another shard", (s, mapper) -> mapper.shardedByAmount(new Order(1, "a")));
  }

  @Test
  void oneElementWhoseShardValueIsNotItsRows() {
    assertCannotCommit(
        ExecutorType.SIMPLE, "another shard", (s, mapper) -> mapper.allShardedByAmount(orders(4)));
  }

  @Test
  void aWriteOnEveryShard() {
    assertCannotCommit(
        ExecutorType.SIMPLE, "2 connections", (s, mapper) -> mapper.onEveryShard("a", 1));
  }

  @Test
  void aHintThatMovesTheWrite() {
    assertCannotCommit(
        ExecutorType.SIMPLE, "another shard", (s, mapper) -> mapper.hintedToShardOne("a", 0));
  }

  @Test
  void aForeachStatementOverBothShards() {
    assertCannotCommit(
        ExecutorType.SIMPLE, "2 connections", (s, mapper) -> mapper.createInOne(orders(2)));
  }

  @ParameterizedTest
  @EnumSource
  void aWriteThatLeavesTheShardOfAClaim(ExecutorType executor) {
    List<Consumer<Shop>> writes =
        List.of(
            mapper -> mapper.createUnguarded(new Order(1, "a")),
            mapper -> mapper.save(new Account(1, 0, 0)),
            mapper -> mapper.saveAll(List.of(new Account(0, 0, 0), new Account(1, 0, 0))));
    for (Consumer<Shop> write : writes) {
      assertCannotCommit(
          executor,
          "another shard",
          (own, mapper) -> {
            DedupKeys.of(own).claim(DedupKey.of("order", "a").shardBy(0L));
            write.accept(mapper);
          });
    }
  }

  @Test
  void aWriteThatFailsOnOneShardCannotCommitOnTheOther() {
    try (SqlSession own = factory.openSession()) {
      assertThatThrownBy(() -> own.getMapper(Shop.class).failingOnOneShard("a", 1))
          .hasMessageContaining("Division by 0");
      assertThatThrownBy(own::commit).hasMessageContaining("cannot commit");
    }

    assertNothingChanged();
  }

  @Test
  void insertsThatRestOnAnIndexOrALock() {
    factory.getConfiguration().addMapper(Accounts.class);
    Accounts accounts = session.getMapper(Accounts.class);

    assertThatExceptionOfType(InvalidGuardException.class)
        .isThrownBy(() -> accounts.openUnique(9))
        .withMessageContaining("ShardingSphere");
    assertThatExceptionOfType(InvalidGuardException.class)
        .isThrownBy(() -> accounts.openIfAbsent(9))
        .withMessageContaining("ShardingSphere");
    assertNothingChanged();
  }

  private void assertCannotCommit(
      ExecutorType executor, String message, BiConsumer<SqlSession, Shop> work) {
    try (SqlSession own = factory.openSession(executor)) {
      assertThatExceptionOfType(InvalidGuardException.class)
          .isThrownBy(() -> work.accept(own, own.getMapper(Shop.class)))
          .withMessageContaining(message);
      assertThatExceptionOfType(InvalidGuardException.class).isThrownBy(own::commit);
    }
    assertNothingChanged();
  }

  private void assertNothingChanged() {
    assertOrdersWithKeys(0, 0);
    assertThat(cluster.count("account WHERE balance = 100")).containsExactly(3L, 3L);
  }
}
