package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.ibatis.annotations.CacheNamespace;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.executor.statement.StatementHandler;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Intercepts;
import org.apache.ibatis.plugin.Invocation;
import org.apache.ibatis.plugin.Signature;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** What a write leaves in the session's caches, the caller's objects and the transaction. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class SessionAfterWriteTest extends Contract {
  @CacheNamespace
  interface Cached {
    @Select("SELECT point FROM account WHERE id = 1")
    int points();

    @VersionGuarded
    @Update("UPDATE account SET point = #{point} WHERE id = #{id}")
    int saveAll(@Each List<Account> accounts);

    @Update("UPDATE account SET point = point + 1 WHERE id = #{id}")
    int addToAll(@Each @Param("id") List<Long> ids);

    @VersionGuarded
    @Update("UPDATE account SET point = 0 WHERE id > 1")
    int clearOthers(@Param("version") long version);

    @VersionGuarded
    @Select("UPDATE account SET point = 0 WHERE id = 1 ${end}")
    Long clearAsAQuery(@Param("version") long version, @Param("end") String end);
  }

  /** Runs statements on the driver's own connection, where no other plugin sees them. */
  @Intercepts(
      @Signature(
          type = StatementHandler.class,
          method = "prepare",
          args = {Connection.class, Integer.class}))
  static final class Hides implements Interceptor {
    @Override
    public Object intercept(Invocation invocation) throws Throwable {
      invocation.getArgs()[0] =
          ((Connection) invocation.getArgs()[0]).getMetaData().getConnection();
      return invocation.proceed();
    }
  }

  @Test
  void queryAfterAListSeesItsWrites() {
    assertThat(call(Cached.class, Cached::points)).isEqualTo(100);
    try (SqlSession session = factory.openSession()) {
      Cached cached = mapper(session, Cached.class);
      cached.addToAll(List.of(1L, 2L));
      assertThat(cached.points()).isEqualTo(101);
      cached.saveAll(List.of(new Account(1, 5, 8L)));
      assertThat(cached.points()).isEqualTo(5);
      session.commit();
    }
    assertThat(call(Cached.class, Cached::points)).isEqualTo(5);
  }

  @Test
  void longListThatFailsAtItsEndGivesEveryObjectItsVersionBack() {
    db.execute(
        "INSERT INTO account (id, point, version) VALUES "
            + String.join(
                ",", LongStream.range(10, 5_020).mapToObj(id -> "(" + id + ", 0, 7)").toList()));
    List<Account> accounts =
        new ArrayList<>(
            LongStream.range(10, 5_020).mapToObj(id -> new Account(id, 1, 7L)).toList());
    accounts.add(new Account(1, 1, 6L));
    try (SqlSession session = factory.openSession()) {
      Cached cached = mapper(session, Cached.class);
      assertThat(stale(() -> cached.saveAll(accounts)).conflicts()).hasSize(1);
      accounts.remove(accounts.size() - 1);
      assertThat(accounts).allMatch(account -> account.version == 7);
      assertThat(cached.saveAll(accounts)).isEqualTo(accounts.size());
      session.commit();
    }
    assertThat(accounts).allMatch(account -> account.version == 8);
    assertThat(db.number("SELECT COUNT(*) FROM account WHERE version = 8"))
        .isEqualTo(accounts.size());
  }

  @Test
  void batchThatIsDroppedTakesBackWhatAPluginHasRaised() {
    factory.getConfiguration().addInterceptor(new RaisesEarly());
    Account account = new Account(1, 5, 7L);
    try (SqlSession session = factory.openSession(ExecutorType.BATCH)) {
      mapper(session, Accounts.class).save(account);
    }
    assertThat(account.version).isEqualTo(7);
    assertAccount(1, 100, 7);
  }

  @Test
  void writeOfSeveralRowsThatAPluginHidesCannotCommit() {
    factory.getConfiguration().addInterceptor(new Hides());
    assertThat(write(Accounts.class, m -> m.addPoints(1, 1, 7))).isOne();
    rivalWrites(3);
    try (SqlSession session = factory.openSession()) {
      assertRefused(() -> mapper(session, Cached.class).clearOthers(7), "hid the statement");
      assertThatThrownBy(session::commit).hasMessageContaining("cannot commit");
    }
    assertAccount(2, 200, 7);
  }

  @Test
  void queryThatTurnsOutToReturnNothingIsRefused() {
    assertRefused(() -> call(Cached.class, m -> m.clearAsAQuery(7, "")), "RETURNING");
    assertAccount(1, 100, 7);
  }
}
