package io.github.mybatisidempotent.sharding;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.VersionGuarded;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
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

  private void saveOn(String shard, SqlSession in) {
    try (HintManager hint = HintManager.getInstance()) {
      hint.setDataSourceName(shard);
      in.getMapper(Rows.class).save(row);
    }
  }
}
