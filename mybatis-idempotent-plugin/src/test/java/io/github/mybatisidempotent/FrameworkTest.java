package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.internal.jdbc.Causes;
import io.github.mybatisidempotent.internal.transaction.Framework;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransactionRollbackException;
import java.sql.Savepoint;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.transaction.Transaction;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** The test plays a framework that owns the connection and ends its transactions. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class FrameworkTest extends Contract {
  private FakeFramework framework;
  private Connection connection;
  private Account account;

  /** Leaves the commit, the rollback and the close to the framework. */
  private record Held(Connection getConnection) implements Transaction {
    @Override
    public void commit() {}

    @Override
    public void rollback() {}

    @Override
    public void close() {}

    @Override
    public Integer getTimeout() {
      return null;
    }
  }

  @BeforeEach
  void beginTransaction() throws SQLException {
    account = new Account(1, 5, 7L);
    framework = new FakeFramework(factory);
    framework.joins = true;
    connection = db.dataSource().getConnection();
    connection.setAutoCommit(false);
    JdbcTransactionFactory held =
        new JdbcTransactionFactory() {
          @Override
          public Transaction newTransaction(Connection given) {
            return new Held(given);
          }
        };
    factory.getConfiguration().setEnvironment(new Environment("held", held, db.dataSource()));
  }

  @AfterEach
  void closeConnection() throws SQLException {
    connection.close();
  }

  private SqlSession open(ExecutorType type) {
    return factory.openSession(type, connection);
  }

  private Framework.Listener listener() {
    return framework.listeners.get(0);
  }

  private void commit() throws SQLException {
    listener().beforeCommit();
    connection.commit();
    framework.listeners.remove(0).completed(true);
  }

  @Test
  void versionFollowsTheFrameworksOutcomeAndNotTheSessions() throws SQLException {
    try (SqlSession session = open(ExecutorType.SIMPLE)) {
      mapper(session, Accounts.class).save(account);
      session.rollback();
      commit();
      mapper(session, Accounts.class).save(account);
      session.commit();
    }
    assertThat(account.version).isEqualTo(9);

    connection.rollback();
    listener().completed(false);

    assertThat(account.version).isEqualTo(8);
    assertAccount(1, 5, 8);
  }

  @Test
  void raisesOfTwoSessionsAreUndoneLatestFirst() {
    try (SqlSession first = open(ExecutorType.SIMPLE);
        SqlSession second = open(ExecutorType.SIMPLE)) {
      mapper(first, Accounts.class).save(account);
      stale(() -> mapper(second, Accounts.class).addPoints(2, 1, 6));
      framework.listeners.get(1).shareVersionsWith(listener());
      mapper(second, Accounts.class).save(account);
    }
    framework.listeners.forEach(listener -> listener.completed(false));

    assertThat(account.version).isEqualTo(7);
  }

  @Test
  void rollbackToASavepointUndoesOnlyLaterRaisesAndFailures() throws SQLException {
    try (SqlSession session = open(ExecutorType.BATCH)) {
      Accounts accounts = mapper(session, Accounts.class);
      accounts.save(account);
      session.flushStatements();
      Savepoint savepoint = connection.setSavepoint();
      Object mark = listener().savepoint();
      accounts.save(account);
      session.flushStatements();
      accounts.addPoints(2, 1, 7);
      accounts.addPoints(3, 1, 6);

      listener().beforeRollbackTo(mark);
      connection.rollback(savepoint);
      commit();
    }
    assertThat(account.version).isEqualTo(8);
    assertAccount(1, 5, 8);
    assertAccount(2, 200, 7);
  }

  @Test
  void rollbackToASavepointThatABatchCrossedStopsTheCommit() {
    try (SqlSession session = open(ExecutorType.BATCH)) {
      mapper(session, Accounts.class).save(account);

      listener().beforeRollbackTo(listener().savepoint());

      assertRefused(this::commit, "cannot commit", "Flush before a nested transaction");
    }
  }

  @Test
  void batchIsSentBeforeTheCommitAndLaterCallsAtOnce() throws SQLException {
    try (SqlSession session = open(ExecutorType.BATCH)) {
      mapper(session, Accounts.class).save(account);
      assertThat(account.version).isEqualTo(7);

      listener().beforeCommit();
      assertThat(account.version).isEqualTo(8);

      mapper(session, Accounts.class).save(account);
      assertThat(account.version).isEqualTo(9);
    }
  }

  @Test
  void closedSessionSendsTheRowsOfItsKeys() throws SQLException {
    try (SqlSession session = open(ExecutorType.BATCH)) {
      mapper(session, Orders.class).create(new Order("a", 1));
    }
    commit();

    assertOrdersAndKeys(1, 1);
  }

  @Test
  void sessionThatDropsItsBatchStopsTheCommitOfItsKeys() {
    try (SqlSession session = open(ExecutorType.BATCH)) {
      mapper(session, Orders.class).create(new Order("a", 1));
      session.rollback();
    }
    assertRefused(this::commit, "cannot commit", "waiting in its batch");
  }

  @Test
  void refusedCommitHasTheCodesOfTheFailureBehindIt() {
    try (SqlSession session = open(ExecutorType.BATCH)) {
      mapper(session, Orders.class).create(new Order("a", null));
      SQLException cause =
          Causes.find(
              thrown(PersistenceException.class, session::flushStatements), SQLException.class);

      SQLException refusal = thrown(SQLTransactionRollbackException.class, this::commit);

      assertThat(refusal.getSQLState()).isEqualTo(cause.getSQLState());
      assertThat(refusal.getErrorCode()).isEqualTo(cause.getErrorCode());
    }
  }

  @Test
  void failedTransactionThatNoFrameworkJoinedIsRolledBackOnTheConnection() throws SQLException {
    framework.joins = false;
    for (boolean rollBack : new boolean[] {true, false}) {
      try (SqlSession session = open(ExecutorType.BATCH)) {
        mapper(session, Accounts.class).save(account);
        mapper(session, Accounts.class).addPoints(2, 1, 6);
        stale(session::flushStatements);
        if (rollBack) {
          session.rollback();
        }
      }
      connection.commit();
      assertAccount(1, 100, 7);
    }
  }

  @Test
  void callAfterTheFrameworksCommitCommitsItself() throws SQLException {
    framework.ended = true;
    try (SqlSession session = open(ExecutorType.SIMPLE)) {
      mapper(session, Accounts.class).save(account);
      assertAccount(1, 5, 8);
      mapper(session, Orders.class).create(new Order("a", 1));
      assertOrdersAndKeys(1, 1);
    }
    assertThat(connection.getAutoCommit()).isFalse();
  }

  @Test
  void underAutocommitABatchThatTheFrameworkHoldsIsSentAtOnce() throws SQLException {
    connection.setAutoCommit(true);
    framework.holds = true;
    try (SqlSession session = open(ExecutorType.BATCH)) {
      mapper(session, Accounts.class).save(account);
    }
    assertAccount(1, 5, 8);
  }
}
