package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.Vendor;
import io.github.mybatisidempotent.internal.dialect.Failure;
import java.io.ByteArrayInputStream;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CyclicBarrier;
import org.apache.ibatis.annotations.CacheNamespace;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.builder.xml.XMLMapperBuilder;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.executor.BatchExecutor;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.TransactionIsolationLevel;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#drivers")
class VersionStateTest extends Contract {
  @CacheNamespace
  interface Cached {
    @Select("SELECT id, name, point, version FROM account WHERE id = #{id}")
    Account find(long id);

    @VersionGuarded
    @Update("UPDATE account SET point = #{point} WHERE id = #{id}")
    @Options(flushCache = Options.FlushCachePolicy.FALSE)
    int save(Account account);
  }

  @Test
  void rolledBackObjectCannotMatchARivalsLaterWrite() {
    Account account = new Account(1, 5, 7L);
    try (SqlSession session = factory.openSession()) {
      Accounts accounts = mapper(session, Accounts.class);
      accounts.save(account);
      accounts.save(account);
      session.rollback();
      assertThat(account.version).isEqualTo(7);
      rivalWrites(1);
      stale(() -> accounts.save(account));
    }
    assertAccount(1, -1, 8);
  }

  @Test
  void closeWithoutCommitRestoresOnlyWhatWasNotCommitted() {
    Account account = new Account(1, 5, 7L);
    try (SqlSession session = factory.openSession()) {
      mapper(session, Accounts.class).save(account);
      session.commit();
      mapper(session, Accounts.class).save(account);
      assertThat(account.version).isEqualTo(9);
    }
    assertThat(account.version).isEqualTo(8);
    assertAccount(1, 5, 8);
  }

  @Test
  void rollbackUnderAutocommitRestoresNothing() {
    Account account = new Account(1, 5, 7L);
    try (SqlSession session = factory.openSession(true)) {
      mapper(session, Accounts.class).save(account);
      session.rollback(true);
    }
    assertThat(account.version).isEqualTo(8);
  }

  @Test
  void failedCommitRestoresVersions() {
    Account account = new Account(1, 5, 7L);
    try (SqlSession session = factory.openSession()) {
      mapper(session, Accounts.class).save(account);
      spy.failNext("commit", new SQLException("cut"));
      assertThatThrownBy(session::commit).hasRootCauseMessage("cut");
      assertThat(account.version).isEqualTo(7);
    }
    assertAccount(1, 100, 7);
  }

  @Test
  void transactionGoesOnAfterAPlainConflict() {
    try (SqlSession session = factory.openSession()) {
      Accounts accounts = mapper(session, Accounts.class);
      accounts.addPoints(1, 1, 7);
      stale(() -> accounts.addPoints(2, 1, 6));
      session.commit();
    }
    assertAccount(1, 101, 8);
  }

  @Test
  void readAfterAConflictComesFromTheDatabase() {
    Account cached = call(Cached.class, m -> m.find(1));
    rivalWrites(1);
    assertThat(call(Cached.class, m -> m.find(1)).version).isEqualTo(7);
    try (SqlSession session = factory.openSession(TransactionIsolationLevel.READ_COMMITTED)) {
      Cached mapper = mapper(session, Cached.class);
      stale(() -> mapper.save(cached));
      assertThat(mapper.find(1).version).isEqualTo(8);
      assertThat(call(Cached.class, m -> m.find(1)).version).isEqualTo(8);
      session.rollback();
    }
    assertThat(call(Cached.class, m -> m.find(1)).version).isEqualTo(8);
  }

  @Test
  void oldSnapshotDoesNotReturnToTheCacheAtCommit() {
    assumeTrue(!setup.failsOnOldSnapshot());
    try (SqlSession session = factory.openSession(TransactionIsolationLevel.REPEATABLE_READ)) {
      Cached mapper = mapper(session, Cached.class);
      Account account = mapper.find(1);
      rivalWrites(1);
      stale(() -> mapper.save(account));
      assertThat(mapper.find(1).version).isEqualTo(7);
      session.commit();
    }
    assertThat(call(Cached.class, m -> m.find(1)).version).isEqualTo(8);
  }

  @Test
  void conflictUnderRepeatableReadShowsTheRealVersion() {
    try (SqlSession session = factory.openSession(TransactionIsolationLevel.REPEATABLE_READ)) {
      Accounts accounts = mapper(session, Accounts.class);
      Account changed = accounts.find(1);
      rivalWrites(1);
      assertThat(stale(() -> accounts.save(changed)).actualVersion()).hasValue(8);
      session.rollback();

      Account gone = accounts.find(2);
      db.execute("DELETE FROM account WHERE id = 2");
      assertThat(stale(() -> accounts.save(gone)).actualVersion()).isEmpty();
    }
  }

  @Test
  void transactionThatLostItsSnapshotCannotCommitTheRemainder() {
    assumeTrue(setup.failsOnOldSnapshot());
    try (SqlSession session = factory.openSession(TransactionIsolationLevel.REPEATABLE_READ)) {
      Accounts accounts = mapper(session, Accounts.class);
      Account first = accounts.find(1);
      Account second = accounts.find(2);
      accounts.save(first);
      rivalWrites(2);

      assertThat(stale(() -> accounts.save(second))).hasCauseInstanceOf(SQLException.class);

      assertThat(first.version).isEqualTo(7);
      accounts.addPoints(3, 1, 7);
      assertThat(stale(session::commit)).hasMessageContaining("cannot commit");
      session.rollback();
      accounts.save(first);
      session.commit();
    }
    assertAccount(1, 100, 8);
    assertAccount(3, 300, 7);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void deadlockVictimCannotCommitTheRemainder(boolean guardedFirst) {
    CyclicBarrier bothHoldOne = new CyclicBarrier(2);
    List<Throwable> refusedCommits = new CopyOnWriteArrayList<>();
    Race.run(
        2,
        thread -> {
          try (SqlSession session = factory.openSession(TransactionIsolationLevel.READ_COMMITTED)) {
            Accounts accounts = mapper(session, Accounts.class);
            Account own = new Account(1 + thread, 0, 7L);
            if (guardedFirst) {
              accounts.save(own);
            } else {
              accounts.renameUnguarded(own.id, "own");
            }
            bothHoldOne.await();
            // The deadlock strikes a statement with no annotation, and the caller swallows it.
            Throwable deadlock = catchThrowable(() -> accounts.renameUnguarded(2 - thread, "x"));
            if (deadlock == null) {
              session.commit();
            } else {
              Throwable unused = catchThrowable(() -> accounts.addPoints(3, 1, 7));
              refusedCommits.add(catchThrowable(session::commit));
              assertThat(own.version).isEqualTo(7);
            }
          }
        });
    assertThat(refusedCommits).singleElement().returns(Failure.DEADLOCK, Contract::failureOf);
    assertThat(db.number("SELECT SUM(version) FROM account")).isEqualTo(23);
  }

  @Test
  void abortedTransactionDoesNotPretendToCommit() throws SQLException {
    assumeTrue(setup.vendor() == Vendor.POSTGRESQL);
    Account account = new Account(1, 5, 7L);
    try (SqlSession session = factory.openSession()) {
      Orders orders = mapper(session, Orders.class);
      mapper(session, Accounts.class).save(account);
      Savepoint savepoint = session.getConnection().setSavepoint();
      thrown(PersistenceException.class, () -> orders.createUnguarded(new Order("a", null)));
      session.getConnection().rollback(savepoint);
      session.commit();

      mapper(session, Accounts.class).save(account);
      thrown(PersistenceException.class, () -> orders.createUnguarded(new Order("a", null)));
      assertThatThrownBy(session::commit).hasMessageContaining("cannot commit");
    }
    assertThat(account.version).isEqualTo(8);
    assertAccount(1, 5, 8);
  }

  @Test
  @Tag("race")
  void sixteenThreadsLoseNoIncrement() {
    assumeTrue(setup.option().isEmpty() || setup.option().equals(Setup.SNAPSHOT_ISOLATION));
    StaleRetry retry =
        StaleRetry.defaults()
            .maxAttempts(10_000)
            .backoff(Duration.ofMillis(2), Duration.ofMillis(50));
    Race.run(
        16,
        thread -> {
          for (int i = 0; i < 100; i++) {
            retry.inTransaction(
                factory,
                session -> {
                  Accounts accounts = mapper(session, Accounts.class);
                  Account account = accounts.find(1);
                  account.point++;
                  return accounts.save(account);
                });
            Race.progress();
          }
        });
    assertAccount(1, 100 + 1_600, 7 + 1_600);
  }

  @CacheNamespace(readWrite = false)
  interface Shared {
    @Select("SELECT id, name, point, version FROM account WHERE id = #{id}")
    Account find(long id);

    @VersionGuarded
    @Update("UPDATE account SET point = #{point} WHERE id = #{a.id}")
    int set(@Param("a") Account account, @Param("point") int point);
  }

  interface CachedInXml {
    Account find(long id);

    @VersionGuarded
    @Update("UPDATE account SET point = #{point} WHERE id = #{id}")
    int save(Account account);
  }

  @Test
  void objectThatAReadOnlyCacheSharesIsNotRaisedForItsOtherReaders() {
    Account mine = call(Shared.class, m -> m.find(1));
    Account theirs = call(Shared.class, m -> m.find(1));
    assertThat(theirs).isSameAs(mine);
    write(Shared.class, m -> m.set(mine, mine.point + 10));
    stale(() -> write(Shared.class, m -> m.set(theirs, theirs.point + 1)));
    assertAccount(1, 110, 8);
  }

  @Test
  void cacheDeclaredInXmlIsClearedForAnAnnotatedStatement() {
    String xml =
        """
        <!DOCTYPE mapper PUBLIC "-//mybatis.org//DTD Mapper 3.0//EN" "https://mybatis.org/dtd/mybatis-3-mapper.dtd">
        <mapper namespace="%s">
          <cache/>
          <select id="find" resultType="%s">SELECT id, point, version FROM account WHERE id = #{id}</select>
        </mapper>
        """
            .formatted(CachedInXml.class.getName(), Account.class.getName());
    Configuration configuration = factory.getConfiguration();
    new XMLMapperBuilder(
            new ByteArrayInputStream(xml.getBytes(StandardCharsets.UTF_8)),
            configuration,
            "cached",
            configuration.getSqlFragments())
        .parse();
    Account cached = call(CachedInXml.class, m -> m.find(1));
    rivalWrites(1);
    stale(() -> write(CachedInXml.class, m -> m.save(cached)));
    Account fresh = call(CachedInXml.class, m -> m.find(1));
    write(CachedInXml.class, m -> m.save(fresh));
    assertThat(fresh.version).isEqualTo(9);
    assertThat(call(CachedInXml.class, m -> m.find(1)).version).isEqualTo(9);
  }

  @Test
  void saveInABatchClearsTheCacheThatHoldsTheOldVersion() {
    assumeTrue(!setup.option().equals(Setup.BULK));
    Account account = call(Cached.class, m -> m.find(1));
    try (SqlSession session = factory.openSession(ExecutorType.BATCH)) {
      assertThat(mapper(session, Cached.class).save(account))
          .isEqualTo(BatchExecutor.BATCH_UPDATE_RETURN_VALUE);
      session.commit();
    }
    assertThat(call(Cached.class, m -> m.find(1)).version).isEqualTo(8);
  }
}
