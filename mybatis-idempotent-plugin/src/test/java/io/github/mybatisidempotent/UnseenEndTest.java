package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.util.Properties;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.datasource.unpooled.UnpooledDataSource;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** An object's version is never ahead of its row's, whoever ends the transaction. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class UnseenEndTest extends Contract {

  private void assertRivalIsNotOverwritten(Account account) {
    rivalWrites(1);
    stale(() -> write(Accounts.class, m -> m.save(account)));
    assertAccount(1, -1, 8);
  }

  @Test
  void rollbackOnTheSessionsConnectionRestoresTheVersion() throws SQLException {
    Account account = new Account(1, 5, 7L);
    try (SqlSession session = factory.openSession()) {
      mapper(session, Accounts.class).save(account);
      assertThat(account.version).isEqualTo(8);
      session.getConnection().rollback();
      session.commit();
    }
    assertRivalIsNotOverwritten(account);
  }

  @ParameterizedTest
  @EnumSource(names = {"SIMPLE", "BATCH"})
  void savepointOnTheSessionsConnectionRestoresOnlyWhatFollowedIt(ExecutorType type)
      throws SQLException {
    Account kept = new Account(2, 5, 7L);
    Account undone = new Account(1, 5, 7L);
    try (SqlSession session = factory.openSession(type)) {
      Accounts accounts = mapper(session, Accounts.class);
      accounts.save(kept);
      Savepoint savepoint = session.getConnection().setSavepoint();
      accounts.save(undone);
      session.getConnection().rollback(savepoint);
      session.commit();
    }
    assertThat(kept.version).isEqualTo(8);
    assertAccount(2, 5, 8);
    assertRivalIsNotOverwritten(undone);
  }

  @Test
  void commitOnTheSessionsConnectionKeepsTheVersion() throws SQLException {
    Account account = new Account(1, 5, 7L);
    try (SqlSession session = factory.openSession()) {
      mapper(session, Accounts.class).save(account);
      session.getConnection().commit();
    }
    assertThat(account.version).isEqualTo(8);
    assertAccount(1, 5, 8);
  }

  @Test
  void objectKeepsItsVersionInATransactionOfTheCallersOwnConnection() throws SQLException {
    Account account = new Account(1, 5, 7L);
    try (Connection own = db.dataSource().getConnection()) {
      own.setAutoCommit(false);
      mapper(factory.openSession(own), Accounts.class).save(account);
      own.rollback();
    }
    assertRivalIsNotOverwritten(account);
  }

  @Test
  void keyAndWriteShareATransactionAfterTheCallerHasReturnedToAutocommit() throws SQLException {
    try (Connection own = spy.watch(db.dataSource()).getConnection()) {
      own.setAutoCommit(false);
      Orders orders = mapper(factory.openSession(own), Orders.class);
      orders.create(new Order("a", 1));
      own.setAutoCommit(true);
      spy.seen.clear();
      orders.create(new Order("b", 1));
    }
    assertThat(spy.seen).startsWith("setAutoCommit false").contains("commit");
  }

  interface Spending {
    @VersionGuarded
    @Update("UPDATE account SET point = point - #{point} WHERE id = #{id} AND point >= #{point}")
    int spend(Account account);
  }

  @Test
  void objectSavedTwiceInABatchMayChangeAValueOfItsWhere() {
    Account account = new Account(1, 5, 7L);
    try (SqlSession session = factory.openSession(ExecutorType.BATCH)) {
      mapper(session, Spending.class).spend(account);
      account.point = 20;
      mapper(session, Spending.class).spend(account);
      session.commit();
    }
    assertThat(account.version).isEqualTo(9);
    assertAccount(1, 75, 9);
  }

  @Test
  void objectThatIsFilledWithAnotherRowInABatchIsRaisedOnlyForThatRow() {
    Account account = new Account(1, 5, 7L);
    try (SqlSession session = factory.openSession(ExecutorType.BATCH)) {
      Accounts accounts = mapper(session, Accounts.class);
      accounts.save(account);
      accounts.save(account);
      account.id = 2;
      accounts.save(account);
      session.commit();
    }
    assertThat(account.version).isEqualTo(8);
    assertAccount(1, 5, 9);
    assertAccount(2, 5, 8);
  }

  interface Forms {
    @VersionGuarded
    @Update("UPDATE account SET point = #{form.point} WHERE id = #{id}")
    int saveAt(@Param("id") long id, @Param("form") Account form);

    @Update("SAVEPOINT ${name}")
    void savepoint(@Param("name") String name);

    @Update("rollback to savepoint ${name}")
    void rollBackTo(@Param("name") String name);
  }

  @Test
  void objectThatIsSavedAsAnotherRowInABatchExpectsItsOwnVersion() {
    rivalWrites(2);
    Account form = new Account(0, 5, 7L);
    try (SqlSession session = factory.openSession(ExecutorType.BATCH)) {
      mapper(session, Forms.class).saveAt(1, form);
      mapper(session, Forms.class).saveAt(2, form);
      stale(session::commit);
    }
    assertAccount(2, -1, 8);
  }

  @Test
  void objectThatIsRefilledBeforeTheFlushIsNotRaised() {
    Account account = new Account(2, 5, 7L);
    try (SqlSession session = factory.openSession(ExecutorType.BATCH)) {
      mapper(session, Accounts.class).save(account);
      account.id = 1;
      session.commit();
    }
    assertRivalIsNotOverwritten(account);
  }

  @Test
  void rollbackToASavepointInSqlRestoresTheVersion() {
    Account account = new Account(1, 5, 7L);
    try (SqlSession session = factory.openSession()) {
      mapper(session, Forms.class).savepoint("p");
      mapper(session, Accounts.class).save(account);
      mapper(session, Forms.class).rollBackTo("p");
      session.commit();
    }
    assertRivalIsNotOverwritten(account);
  }

  @Test
  void transactionThatPlainJdbcHasAbortedCannotCommit() throws SQLException {
    assumeTrue(setup.vendor() == Vendor.POSTGRESQL);
    Account account = new Account(1, 5, 7L);
    try (SqlSession session = factory.openSession();
        Statement plain = session.getConnection().createStatement()) {
      mapper(session, Accounts.class).save(account);
      assertThatThrownBy(() -> plain.execute("SELECT 1 / 0")).isInstanceOf(SQLException.class);
      assertThatThrownBy(session::commit).hasMessageContaining("cannot commit");
    }
    assertRivalIsNotOverwritten(account);
  }

  @Test
  void sessionsConnectionHasTheDriversInterfaces() {
    assumeTrue(setup.vendor() == Vendor.POSTGRESQL);
    factory
        .getConfiguration()
        .setEnvironment(
            new Environment(
                "direct",
                new JdbcTransactionFactory(),
                new UnpooledDataSource("org.postgresql.Driver", db.url(), new Properties())));
    try (SqlSession session = factory.openSession()) {
      mapper(session, Accounts.class);
      assertThat(session.getConnection()).isInstanceOf(org.postgresql.PGConnection.class);
    }
  }
}
