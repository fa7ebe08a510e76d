package io.github.mybatisidempotent;

import static io.github.mybatisidempotent.internal.transaction.Framework.Event.CONFLICT;
import static io.github.mybatisidempotent.internal.transaction.Framework.Event.DUPLICATE;
import static io.github.mybatisidempotent.internal.transaction.Framework.Event.RETRY;
import static io.github.mybatisidempotent.internal.transaction.Framework.Event.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.Consumer;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** The transaction that the plugin opens under autocommit, with failures put in by the spy. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class OwnTransactionTest extends Contract {
  private FakeFramework framework;

  @BeforeEach
  void useFramework() {
    framework = new FakeFramework(factory);
  }

  private int create() {
    return write(Orders.class, m -> m.createOrSkip(new Order("a", 1)));
  }

  private void loseNextWrite() {
    spy.failNext("INSERT INTO orders", setup.deadlock());
  }

  @Test
  void lostRaceIsRunAgainAndEachOutcomeIsCounted() {
    loseNextWrite();

    assertThat(create()).isEqualTo(1);
    assertThat(create()).isZero();
    stale(() -> write(Accounts.class, m -> m.addPoints(1, 1, 6)));

    assertThat(framework.events).containsExactly(RETRY, WRITE, DUPLICATE, CONFLICT);
    assertOrdersAndKeys(1, 1);
  }

  @Test
  void twentiethLostRaceIsThrown() {
    loseNextWrite();
    framework.onRetry = this::loseNextWrite;

    assertThatThrownBy(this::create).hasRootCauseMessage("deadlock");

    assertThat(framework.events).hasSize(19).containsOnly(RETRY);
    assertOrdersAndKeys(0, 0);
  }

  @Test
  void otherFailureIsNotRunAgain() {
    spy.failNext("INSERT INTO orders", new SQLException("write"));

    assertThatThrownBy(this::create).hasRootCauseMessage("write");

    assertThat(framework.events).isEmpty();
    assertThat(spy.seen).noneMatch(sql -> sql.startsWith("DELETE"));
    assertOrdersAndKeys(0, 0);
  }

  @Test
  void duplicateEndsWithARollbackAndNoCommit() {
    create();
    spy.seen.clear();

    create();

    assertThat(spy.seen).endsWith("rollback", "setAutoCommit true").doesNotContain("commit");
  }

  @Test
  void connectionThatCannotRollBackIsClosedAndTheFailureSaysWhy() throws SQLException {
    SQLException write = new SQLException("write");
    SQLException undo = new SQLException("undo");
    spy.failNext("INSERT INTO orders", write);
    spy.failNext("rollback", undo);

    assertConnectionIsClosedBy(
        orders -> assertThatThrownBy(() -> orders.create(new Order("a", 1))).hasRootCause(write));

    assertThat(write.getSuppressed()).contains(undo);
    assertOrdersAndKeys(0, 0);
  }

  @Test
  void committedCallSucceedsThoughItsConnectionCannotReturnToAutocommit() throws SQLException {
    spy.failNext("setAutoCommit true", new SQLException("cut"));

    assertConnectionIsClosedBy(orders -> assertThat(orders.create(new Order("a", 1))).isOne());

    assertOrdersAndKeys(1, 1);
  }

  private void assertConnectionIsClosedBy(Consumer<Orders> work) throws SQLException {
    try (SqlSession session = factory.openSession(true)) {
      Connection physical = session.getConnection().unwrap(Connection.class);
      work.accept(mapper(session, Orders.class));
      assertThat(physical.isClosed()).isTrue();
    } finally {
      db.dataSource().getHikariPoolMXBean().softEvictConnections();
    }
  }
}
