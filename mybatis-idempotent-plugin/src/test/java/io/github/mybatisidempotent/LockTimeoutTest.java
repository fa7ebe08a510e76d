package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.mybatisidempotent.internal.dialect.Failure;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class LockTimeoutTest extends Contract {
  private SqlSession impatient(boolean autoCommit) throws SQLException {
    SqlSession session = factory.openSession(autoCommit);
    try (Statement statement = session.getConnection().createStatement()) {
      statement.execute(
          switch (setup.vendor()) {
            case MYSQL -> "SET innodb_lock_wait_timeout = 1";
            case MARIADB -> "SET innodb_lock_wait_timeout = 0";
            case POSTGRESQL -> "SET lock_timeout = 50";
            case H2 -> "SET LOCK_TIMEOUT 50";
          });
    }
    return session;
  }

  @Test
  void timeoutInTheCallersTransactionIsNotADuplicateAndLeavesNoOtherKey() throws SQLException {
    try (SqlSession holder = factory.openSession();
        SqlSession waiter = impatient(false)) {
      mapper(holder, Orders.class).create(new Order("z", 1));
      List<DedupKey> keys =
          Stream.concat(IntStream.range(0, 600).mapToObj(i -> "k" + i), Stream.of("z"))
              .map(key -> DedupKey.of("create-order", key))
              .toList();

      assertThat(failureOf(catchThrowable(() -> DedupKeys.of(waiter).claimAll(keys))))
          .isEqualTo(Failure.LOCK_TIMEOUT);

      waiter.commit();
    }
    assertOrdersAndKeys(0, 0);
  }

  @Test
  void timeoutInThePluginsOwnTransactionIsTriedThreeTimes() throws SQLException {
    try (SqlSession holder = factory.openSession();
        SqlSession waiter = impatient(true)) {
      mapper(holder, Orders.class).create(new Order("a", 1));
      spy.seen.clear();

      assertThat(
              failureOf(
                  catchThrowable(
                      () -> mapper(waiter, Orders.class).createOrSkip(new Order("a", 1)))))
          .isEqualTo(Failure.LOCK_TIMEOUT);

      assertThat(spy.seen).filteredOn("rollback"::equals).hasSize(3);
      assertThat(waiter.getConnection().getAutoCommit()).isTrue();
    }
  }

  @Test
  void connectionThatCannotRollBackIsDiscardedAndNotCommitted() {
    spy.failNext("INSERT INTO orders", new SQLException("write"));
    spy.failNext("rollback", new SQLException("undo"));
    try (SqlSession session = factory.openSession(true)) {
      thrown(
          PersistenceException.class,
          () -> mapper(session, Orders.class).create(new Order("a", 1)));
      assertThat(spy.seen).endsWith("rollback");
    }
    db.dataSource().getHikariPoolMXBean().softEvictConnections();
    assertOrdersAndKeys(0, 0);
  }
}
