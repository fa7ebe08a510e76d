package io.github.mybatisidempotent.sharding;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.Each;
import io.github.mybatisidempotent.ExpectRows;
import io.github.mybatisidempotent.RowCountException;
import io.github.mybatisidempotent.VersionGuarded;
import java.util.List;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The users 0 to 5 have 100 each. The even ones are on the first shard. */
class ExpectRowsTest extends OnShards {
  interface Balances {
    String TAKE =
        "UPDATE account SET balance = balance - #{amount} WHERE user_id = #{user} AND balance >= #{amount}";

    @ExpectRows(3)
    @Update("UPDATE account SET balance = 7 WHERE user_id + 1 <= #{below}")
    int setThree(int below);

    @ExpectRows(1)
    @Update(TAKE)
    int takeAll(@Each @Param("user") List<Long> users, @Param("amount") int amount);

    @ExpectRows(1)
    @DedupInsert(scope = "take", key = "user", shardBy = "user")
    @Update(TAKE)
    int take(@Param("user") long user, @Param("amount") int amount);

    @ExpectRows(1)
    @VersionGuarded
    @Update(Shop.SAVE)
    int save(Account account);

    @DedupInsert(scope = "try", key = "user", shardBy = "user")
    @Update(TAKE)
    int tryToTake(@Param("user") long user, @Param("amount") int amount);
  }

  private Balances balances;

  @BeforeEach
  void addMapper() {
    factory.getConfiguration().addMapper(Balances.class);
    balances = session.getMapper(Balances.class);
  }

  @Test
  void aWrongCountIsTakenBackOnEveryShard() {
    assertMisses(() -> balances.setThree(4));
    try (SqlSession own = factory.openSession()) {
      Balances inTransaction = own.getMapper(Balances.class);
      inTransaction.take(1, 1);
      assertMisses(() -> inTransaction.setThree(4));
      assertMisses(() -> inTransaction.takeAll(List.of(0L, 1L, 9L), 1));
      own.commit();
    }
    assertThat(cluster.each("SELECT SUM(balance) FROM account")).containsExactly(300L, 299L);

    assertThat(balances.setThree(3)).isEqualTo(3);
    assertThat(balances.takeAll(List.of(0L, 1L), 0)).isEqualTo(2);
    assertThat(cluster.count("account WHERE balance = 7")).containsExactly(2L, 1L);
  }

  @Test
  void aMissFreesOrMarksItsKeyOnItsShard() {
    assertMisses(() -> balances.take(0, 101));
    assertThat(balances.tryToTake(1, 101)).isZero();

    assertMisses(() -> balances.tryToTake(1, 1));
    assertThat(cluster.count(KEYS)).containsExactly(0L, 1L);
  }

  @Test
  void aGuardedSaveOfARowThatIsGoneMisses() {
    assertThat(balances.save(new Account(1, 5, 0))).isOne();
    assertMisses(() -> balances.save(new Account(9, 5, 0)));
  }

  private static void assertMisses(Runnable call) {
    assertThatExceptionOfType(RowCountException.class).isThrownBy(call::run);
  }
}
