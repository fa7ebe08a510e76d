package io.github.mybatisidempotent.sharding;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.StaleRetry;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.VersionGuarded;
import io.github.mybatisidempotent.fixtures.Race;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.Test;

class VersionTest extends OnShards {
  @Test
  void aSaveRaisesTheVersionAndAStaleOneLearnsIt() {
    Account account = new Account(1, 5, 0);
    shop.save(account);

    assertThat(account.version).isOne();
    assertThatExceptionOfType(StaleVersionException.class)
        .isThrownBy(() -> shop.save(new Account(1, 6, 0)))
        .satisfies(stale -> assertThat(stale.actualVersion()).hasValue(1));
  }

  @Test
  void aDeleteChecksTheVersionThatABumpRaisedOnEveryShard() {
    assertThat(shop.payInterest()).isEqualTo(6);

    assertThatThrownBy(() -> shop.delete(new Account(1, 0, 0)))
        .isInstanceOf(StaleVersionException.class);
    assertThat(shop.delete(new Account(1, 0, 1))).isOne();
    assertThatExceptionOfType(StaleVersionException.class)
        .isThrownBy(() -> shop.delete(new Account(1, 0, 1)))
        .satisfies(stale -> assertThat(stale.actualVersion()).isEmpty())
        .satisfies(stale -> assertThat(stale).hasNoSuppressedExceptions());
  }

  interface ByCode {
    @VersionGuarded
    @Update("UPDATE account SET balance = 9 WHERE code = #{code}")
    int set(@Param("code") String code, @Param("version") long version);
  }

  @Test
  void aKeyThatIsUniqueOnEachShardStillCoversEveryRow() throws Exception {
    cluster.onEach("ALTER TABLE account ADD code VARCHAR(9) UNIQUE");
    cluster.shards.get(0).execute("UPDATE account SET code = 'x' WHERE user_id = 0");
    cluster.shards.get(1).execute("UPDATE account SET code = 'x', version = 3 WHERE user_id = 1");
    SqlSessionFactory altered = Cluster.factory(cluster.start(yaml() + "# with code\n"), KEYS);
    altered.getConfiguration().addMapper(ByCode.class);

    try (SqlSession own = altered.openSession(true)) {
      assertThatThrownBy(() -> own.getMapper(ByCode.class).set("x", 0))
          .isInstanceOf(StaleVersionException.class);
    } finally {
      cluster.onEach("ALTER TABLE account DROP code");
    }
    assertThat(cluster.count("account WHERE balance = 9")).containsExactly(0L, 0L);
  }

  @Test
  void aBatchOverBothShardsNamesItsStaleCall() {
    try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
      for (int user = 0; user < 6; user++) {
        batch.getMapper(Shop.class).save(new Account(user, 0, user == 3 ? 9 : 0));
      }

      assertThatExceptionOfType(StaleVersionException.class)
          .isThrownBy(batch::commit)
          .satisfies(stale -> assertThat(stale.conflicts()).map(c -> c.index()).containsExactly(3));
    }
    assertThat(cluster.count("account WHERE version > 0")).containsExactly(0L, 0L);
  }

  @Test
  void racingWritersLoseNothing() {
    Race.run(
        4,
        thread -> {
          for (int i = 0; i < 10; i++) {
            String request = thread + "-" + i;
            StaleRetry.defaults()
                .inTransaction(
                    factory,
                    own -> {
                      Shop mapper = own.getMapper(Shop.class);
                      return mapper.pay(request, thread % 2, mapper.version(thread % 2));
                    });
            Race.progress();
          }
        });

    assertThat(cluster.each("SELECT MIN(balance) FROM account")).containsExactly(80L, 80L);
    assertThat(cluster.count(KEYS)).containsExactly(20L, 20L);
  }
}
