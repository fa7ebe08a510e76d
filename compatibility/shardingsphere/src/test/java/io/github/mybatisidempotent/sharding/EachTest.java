package io.github.mybatisidempotent.sharding;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.StaleVersionException;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EachTest extends OnShards {
  @Test
  void eachElementGoesToItsShardAndIsReplayed() {
    List<Order> first = orders(60);
    List<Order> again = orders(70);

    assertThat(shop.createAll(first)).isEqualTo(60);
    assertThat(shop.createAll(again)).isEqualTo(10);

    assertThat(again).map(o -> o.id).startsWith(first.stream().map(o -> o.id).toArray(Long[]::new));
    assertThat(again).map(o -> o.id).doesNotContainNull().doesNotHaveDuplicates();
    assertOrdersWithKeys(35, 35);
  }

  @Test
  void guardedElementsAreSavedOnBothShards() {
    List<Account> accounts = accounts(-1);

    assertThat(shop.saveAll(accounts)).isEqualTo(6);

    assertThat(accounts).allMatch(account -> account.version == 1);
    assertThat(cluster.count("account WHERE balance = user_id")).containsExactly(3L, 3L);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void oneStaleElementUndoesEveryShard(boolean autocommit) {
    try (SqlSession own = factory.openSession(autocommit)) {
      own.getMapper(Shop.class).create(new Order(0, "kept"));

      assertThatExceptionOfType(StaleVersionException.class)
          .isThrownBy(() -> own.getMapper(Shop.class).saveAll(accounts(4)))
          .satisfies(stale -> assertThat(stale.conflicts()).map(c -> c.index()).containsExactly(4));
      own.commit();
    }

    assertThat(cluster.count("account WHERE version > 0")).containsExactly(0L, 0L);
    assertOrdersWithKeys(1, 0);
  }

  @Test
  void theCallersSavepointCoversAShardThatTheCallTouchedFirst() throws SQLException {
    try (SqlSession own = factory.openSession()) {
      own.getMapper(Shop.class).create(new Order(0, "kept"));
      Savepoint savepoint = own.getConnection().setSavepoint();
      own.getMapper(Shop.class).createAll(orders(4));
      own.getConnection().rollback(savepoint);
      own.commit();
    }

    assertOrdersWithKeys(1, 0);
  }

  @Test
  void aForeachStatementWorksWithinOneShard() {
    shop.create(new Order(1, "a"));

    assertThat(shop.createInOne(List.of(new Order(1, "a"), new Order(3, "b"), new Order(5, "c"))))
        .isEqualTo(2);

    assertOrdersWithKeys(0, 3);
  }

  @Test
  void aResendFinishesACallWhoseCommitReachedOneShard() throws Exception {
    try (SqlSession own = factory.openSession()) {
      own.getMapper(Shop.class).createAll(orders(6));
      cluster.servers.get(1).kill();
      assertThatThrownBy(own::commit).hasCauseInstanceOf(SQLException.class);
    } finally {
      cluster.servers.get(1).restart();
    }
    assertOrdersWithKeys(3, 0);

    assertThat(shop.createAll(orders(6))).isEqualTo(3);

    assertOrdersWithKeys(3, 3);
  }

  private static List<Account> accounts(int stale) {
    return IntStream.range(0, 6).mapToObj(i -> new Account(i, i, i == stale ? 9 : 0)).toList();
  }
}
