package io.github.mybatisidempotent.sharding;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.VersionGuarded;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.shardingsphere.infra.hint.HintManager;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Both shards have a row with the object's key, and a rival has saved the second. */
class BatchedObjectsTest extends OnShards {
  static class Row {
    long userId;
    long balance = 1;
    long version;
  }

  interface Rows {
    @VersionGuarded
    @Update(Shop.SAVE)
    int save(Row row);

    @VersionGuarded
    @Update("UPDATE account SET balance = #{balance} WHERE user_id = #{userId} OR balance < 0")
    int saveOnAll(Row row);
  }

  private final Row row = new Row();

  @BeforeEach
  void addTheRival() {
    if (!factory.getConfiguration().hasMapper(Rows.class)) {
      factory.getConfiguration().addMapper(Rows.class);
    }
    cluster.shards.get(1).execute("INSERT INTO account VALUES (0, 50, 1)");
  }

  @Test
  void changedObjectsNewVersionHoldsOnItsOwnShard() {
    try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
      saveOn("ds_0", batch);
      row.balance = 2;
      batch.commit();
    }

    assertThatThrownBy(() -> saveOn("ds_1", session))
        .isInstanceOf(InvalidGuardException.class)
        .hasMessageContaining("shard");
    session.getMapper(Rows.class).save(row);

    assertThat(cluster.each("SELECT balance FROM account WHERE user_id = 0"))
        .containsExactly(2L, 50L);
  }

  @Test
  void saveOnAnotherShardExpectsItsOwnVersion() {
    try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
      saveOn("ds_0", batch);
      assertThatThrownBy(
              () -> {
                saveOn("ds_1", batch);
                batch.commit();
              })
          .isInstanceOf(StaleVersionException.class);
    }
    assertThat(cluster.each("SELECT balance FROM account WHERE user_id = 0")).endsWith(50L);
  }

  @Test
  void saveThatGoesToAllShardsIsRefusedOnlyIfTheShardHasChanged() {
    cluster.shards.get(1).execute("DELETE FROM account WHERE user_id = 0");
    try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
      batch.getMapper(Rows.class).save(row);
      row.balance = 2;
      batch.commit();
    }
    session.getMapper(Rows.class).saveOnAll(row);
    assertThat(row.version).isEqualTo(2);

    try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
      batch.getMapper(Rows.class).save(row);
      try (HintManager hint = HintManager.getInstance()) {
        hint.setDataSourceName("ds_1");
        batch.commit();
      }
    }
    assertThatThrownBy(() -> session.getMapper(Rows.class).saveOnAll(row))
        .isInstanceOf(InvalidGuardException.class);
  }

  @Test
  void copiesOfABroadcastTableAreOneTable() throws Exception {
    cluster.onEach("DELETE FROM account", "INSERT INTO account VALUES (0, 0, 0)");
    String sources = Cluster.SHARDED.substring(0, Cluster.SHARDED.indexOf("  - !SHARDING"));
    SqlSessionFactory copies =
        Cluster.factory(cluster.start(sources + "  - !BROADCAST\n    tables: [account]\n"), KEYS);
    copies.getConfiguration().addMapper(Rows.class);

    // Each query picks a copy at random.
    for (int i = 0; i < 20; i++) {
      try (SqlSession batch = copies.openSession(ExecutorType.BATCH)) {
        batch.getMapper(Rows.class).save(row);
        batch.getMapper(Rows.class).save(row);
        row.balance++;
        batch.commit();
      }
    }

    assertThat(row.version).isEqualTo(40);
    assertThat(cluster.each("SELECT version FROM account")).containsExactly(40L, 40L);
  }

  private void saveOn(String shard, SqlSession in) {
    try (HintManager hint = HintManager.getInstance()) {
      hint.setDataSourceName(shard);
      in.getMapper(Rows.class).save(row);
    }
  }
}
