package io.github.mybatisidempotent.sharding;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.DedupKey;
import io.github.mybatisidempotent.DedupKeys;
import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.StaleVersionException;
import javax.sql.DataSource;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.apache.shardingsphere.infra.hint.HintManager;
import org.junit.jupiter.api.Test;

/** The replicas have the tables and never any row, so a read that goes to one finds nothing. */
class ReplicaTest extends OnShards {
  private static final String SPLITTING = Cluster.PAGE.block("yaml", "!READWRITE_SPLITTING");

  @Override
  String yaml() {
    return SPLITTING + Cluster.SHARDED.substring(Cluster.SHARDED.indexOf("  - !SHARDING"));
  }

  @Test
  void aStaleWriteLearnsThePrimarysVersion() {
    shop.save(new Account(1, 5, 0));

    assertThat(shop.version(1)).as("the application's own read").isNull();
    assertThatExceptionOfType(StaleVersionException.class)
        .isThrownBy(() -> shop.save(new Account(1, 6, 0)))
        .satisfies(stale -> assertThat(stale.actualVersion()).hasValue(1));
  }

  @Test
  void objectThatABatchHasRaisedCanBeSavedAgain() {
    factory.getConfiguration().addMapper(BatchedObjectsTest.Rows.class);
    BatchedObjectsTest.Row row = new BatchedObjectsTest.Row();
    try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
      try (HintManager hint = HintManager.getInstance()) {
        hint.setDataSourceName("primary_0");
        batch.getMapper(BatchedObjectsTest.Rows.class).save(row);
      }
      batch.getMapper(BatchedObjectsTest.Rows.class).save(row);
      row.balance++;
      batch.commit();
    }

    session.getMapper(BatchedObjectsTest.Rows.class).save(row);

    assertThat(row.version).isEqualTo(3);
  }

  @Test
  void replayFindAndPurgeReadThePrimary() {
    Order first = new Order(1, "a");
    Order again = new Order(1, "a");
    shop.create(first);

    assertThat(shop.create(again)).isZero();
    assertThat(again.id).isNotNull().isEqualTo(first.id);
    assertThat(keys.find(DedupKey.of("order", "a"))).isPresent();
    assertThat(keys.find(DedupKey.of("order", "a").shardBy(1L))).isPresent();

    cluster.onEach("UPDATE " + KEYS + " SET expires_at = 1");
    assertThat(keys.purge()).isOne();
  }

  @Test
  void withoutShardsAKeyNeedsNoShardBy() throws Exception {
    String single = "  - !SINGLE\n    tables: [ds_0.orders, ds_0.idempotent_key]\n";
    DataSource dataSource = cluster.start(SPLITTING + single);
    try (SqlSession own = Cluster.factory(dataSource, KEYS).openSession(true)) {
      Shop mapper = own.getMapper(Shop.class);

      assertThat(mapper.withoutShardBy(new Order(1, "a"))).isOne();
      assertThatThrownBy(() -> mapper.withoutShardBy(new Order(1, "a")))
          .isInstanceOf(DuplicateRequestException.class);
      assertThat(DedupKeys.of(own).find(DedupKey.of("order", "a"))).isPresent();
    }
    try (SqlSession own = Cluster.factory(dataSource, "missing_key").openSession(true)) {
      assertThatExceptionOfType(InvalidGuardException.class)
          .isThrownBy(() -> own.getMapper(Shop.class).withoutShardBy(new Order(1, "b")))
          .withMessageContaining("must exist");
    }

    assertOrdersWithKeys(1, 0);
  }
}
