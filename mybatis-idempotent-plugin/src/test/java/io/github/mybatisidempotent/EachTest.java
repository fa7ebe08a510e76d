package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.github.mybatisidempotent.StaleVersionException.Conflict;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.internal.jdbc.JdbcCall;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.ibatis.annotations.CacheNamespace;
import org.apache.ibatis.annotations.Delete;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.TransactionIsolationLevel;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code @Each} with versions and alone. Accounts 1 to 12 exist, at version 7. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#drivers")
class EachTest extends Contract {
  interface Bulk {
    @VersionGuarded
    @Update("UPDATE account SET point = #{point} WHERE id = #{id}")
    int saveAll(@Each List<Account> accounts);

    @VersionGuarded
    @Update("UPDATE account SET point = ABS(#{point}) WHERE id = #{id}")
    int saveAllUnfolded(@Each List<Account> accounts);

    @VersionGuarded
    @Update("UPDATE account SET point = point - #{point} WHERE id = #{id} AND point >= #{point}")
    int takeAll(@Each List<Account> accounts);

    @VersionGuarded
    @Delete("DELETE FROM account WHERE id = #{id}")
    int deleteAll(@Each List<Account> accounts);

    @VersionGuarded
    @Update("UPDATE account SET point = #{point} WHERE tenant_id = #{id}")
    int saveTenants(@Each List<Account> tenants);

    @VersionGuarded
    @Delete("DELETE FROM account WHERE tenant_id = #{id}")
    int deleteTenants(@Each List<Account> tenants);

    @VersionBumped
    @Update("UPDATE account SET point = point + #{delta} WHERE id = #{id}")
    int addAll(@Each @Param("id") List<Long> ids, @Param("delta") int delta);

    @Insert("INSERT INTO account (id, point, version) VALUES (#{id}, #{point}, 0)")
    int insertAll(@Each List<Account> accounts);

    @VersionGuarded
    @Update("UPDATE account SET point = #{point} WHERE id = #{id}")
    int save(Account account);

    @Select("SELECT point FROM account WHERE id = #{id}")
    int point(long id);
  }

  @CacheNamespace
  interface Cached {
    @Select("SELECT point FROM account WHERE id = #{id}")
    int point(long id);

    @Update("UPDATE account SET point = #{point} WHERE id = #{id}")
    int saveAll(@Each List<Account> accounts);
  }

  private List<Account> accounts;

  @BeforeEach
  void addAccounts() {
    db.execute(
        LongStream.rangeClosed(4, 12)
            .mapToObj(id -> "(" + id + ", " + 100 * id + ", 7)")
            .collect(
                Collectors.joining(",", "INSERT INTO account (id, point, version) VALUES ", "")));
    accounts = accounts(1, 12);
  }

  private static List<Account> accounts(int from, int to) {
    return IntStream.rangeClosed(from, to).mapToObj(id -> new Account(id, id, 7L)).toList();
  }

  private void assertVersions(long version) {
    assertThat(accounts).extracting(account -> account.version).containsOnly(version);
  }

  private long changedRows() {
    return db.number("SELECT COUNT(*) FROM account WHERE point = id");
  }

  @Test
  void writesEveryRowAndRaisesEveryVersion() {
    assertThat(write(Bulk.class, bulk -> bulk.saveAll(accounts))).isEqualTo(12);
    assertThat(write(Bulk.class, bulk -> bulk.saveAllUnfolded(accounts))).isEqualTo(12);

    assertVersions(9);
    assertThat(db.number("SELECT COUNT(*) FROM account WHERE point = id AND version = 9"))
        .isEqualTo(12);
  }

  @Test
  void listsExactlyTheStaleElementsAndWritesNone() {
    rivalWrites(3);
    db.update("DELETE FROM account WHERE id = 11");

    for (ToIntFunction<Bulk> call :
        List.<ToIntFunction<Bulk>>of(
            bulk -> bulk.saveAll(accounts),
            bulk -> bulk.saveAllUnfolded(accounts),
            bulk -> bulk.deleteAll(accounts))) {
      assertThat(stale(() -> write(Bulk.class, call)).conflicts())
          .extracting(Conflict::index, Conflict::expectedVersion, Conflict::actualVersion)
          .containsExactly(tuple(2, 7L, OptionalLong.of(8)), tuple(10, 7L, OptionalLong.empty()));
      assertVersions(7);
      assertThat(db.number("SELECT COUNT(*) FROM account WHERE version = 7")).isEqualTo(10);
    }
  }

  @Test
  void callersTransactionGoesOnAfterAStaleElement() {
    rivalWrites(12);
    Account before = new Account(1, 55, 7L);
    try (SqlSession session = factory.openSession()) {
      Bulk bulk = mapper(session, Bulk.class);
      bulk.save(before);
      stale(() -> bulk.saveAll(accounts.subList(1, 12)));
      assertThat(bulk.saveAll(accounts.subList(1, 6))).isEqualTo(5);
      session.commit();
    }

    assertAccount(1, 55, 8);
    assertThat(before.version).isEqualTo(8);
    assertThat(changedRows()).isEqualTo(5);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 20})
  void callersTransactionGoesOnAfterAnSqlError(int size) {
    List<Account> clashing = new ArrayList<>(accounts(101, 99 + size));
    clashing.add(new Account(5, 5, 0L));
    try (SqlSession session = factory.openSession()) {
      Bulk bulk = mapper(session, Bulk.class);
      bulk.save(new Account(1, 55, 7L));
      thrown(PersistenceException.class, () -> bulk.insertAll(clashing));
      bulk.save(new Account(2, 66, 7L));
      session.commit();
    }

    assertAccount(1, 55, 8);
    assertAccount(2, 66, 8);
    assertThat(db.number("SELECT COUNT(*) FROM account")).isEqualTo(12);
  }

  @Test
  void rollbackRestoresTheVersions() {
    try (SqlSession session = factory.openSession()) {
      mapper(session, Bulk.class).saveAll(accounts);
      assertVersions(8);
      session.rollback();
    }

    assertVersions(7);
    assertThat(changedRows()).isZero();
  }

  @Test
  void failedCommitRestoresTheVersions() {
    spy.failNext("commit", new SQLException("gone"));

    thrown(PersistenceException.class, () -> write(Bulk.class, bulk -> bulk.saveAll(accounts)));

    assertVersions(7);
    assertThat(changedRows()).isZero();
  }

  @Test
  void rowThatFailsTheMethodsConditionIsAConflictWithNoVersion() {
    accounts.get(4).point = 501;

    assertThat(stale(() -> write(Bulk.class, bulk -> bulk.takeAll(accounts))).conflicts())
        .extracting(Conflict::index, Conflict::actualVersion)
        .containsExactly(tuple(4, OptionalLong.empty()));
    assertAccount(1, 100, 7);
  }

  @Test
  void sameObjectTwiceIsSavedTwice() {
    Account twice = accounts.get(0);

    assertThat(write(Bulk.class, bulk -> bulk.takeAll(List.of(twice, accounts.get(1), twice))))
        .isEqualTo(3);

    assertAccount(1, 98, 9);
    assertThat(twice.version).isEqualTo(9);
  }

  @Test
  void sameObjectTwiceGetsItsVersionBackIfAnotherIsStale() {
    Account twice = accounts.get(0);
    rivalWrites(2);

    stale(
        () ->
            write(Bulk.class, bulk -> bulk.saveAll(List.of(twice, twice, twice, accounts.get(1)))));

    assertVersions(7);
    assertAccount(1, 100, 7);
  }

  @Test
  void secondObjectForOneRowIsStale() {
    List<Account> repeated = new ArrayList<>(accounts);
    repeated.add(new Account(4, 9, 7L));

    assertThat(stale(() -> write(Bulk.class, bulk -> bulk.saveAll(repeated))).conflicts())
        .extracting(Conflict::index)
        .containsExactly(12);
    assertThat(changedRows()).isZero();
  }

  @Test
  void bumpCountsRepeatedIdsAndPassesOverMissingOnes() {
    assertThat(write(Bulk.class, bulk -> bulk.addAll(List.of(1L, 2L, 1L, 99L, 1L), 5)))
        .isEqualTo(4);
    assertThat(write(Bulk.class, bulk -> bulk.addAll(List.of(3L, 98L, 4L, 99L), 5))).isEqualTo(2);

    assertAccount(1, 115, 10);
    assertAccount(2, 205, 8);
    assertAccount(4, 405, 8);
  }

  @Test
  void textStaysTextAfterANumberInTheSamePlaceholder() {
    List<Map<String, Object>> rows =
        List.of(
            Map.of("id", 1, "name", new BigDecimal("1.50")),
            Map.of("id", 2, "name", "05.10"),
            Map.of("id", 3, "name", 3),
            Map.of("id", 4, "name", "007"));

    write(
        GivenSql.class,
        sql -> sql.each("UPDATE account SET name = #{name} WHERE id = #{id}", rows));

    assertThat(db.rows("SELECT name FROM account WHERE id <= 4 ORDER BY id"))
        .containsExactly(List.of("1.50"), List.of("05.10"), List.of("3"), List.of("007"));
  }

  @Test
  void batchSessionFlushesFirstAndAnswersAtOnce() {
    try (SqlSession session = factory.openSession(ExecutorType.BATCH)) {
      Bulk bulk = mapper(session, Bulk.class);
      bulk.save(accounts.get(0));
      assertThat(bulk.saveAll(accounts)).isEqualTo(12);
      session.commit();
    }

    assertAccount(1, 1, 9);
    assertAccount(12, 12, 8);
  }

  @Test
  void clearsTheLocalAndTheSharedCache() {
    assertThat(write(Cached.class, cached -> cached.point(1))).isEqualTo(100);
    try (SqlSession session = factory.openSession()) {
      assertThat(mapper(session, Bulk.class).point(2)).isEqualTo(200);
      mapper(session, Cached.class).saveAll(accounts);
      assertThat(mapper(session, Bulk.class).point(2)).isEqualTo(2);
      assertThat(mapper(session, Cached.class).point(1)).isEqualTo(1);
      session.commit();
    }

    assertThat(write(Cached.class, cached -> cached.point(1))).isEqualTo(1);
  }

  @Test
  void conflictInALateStatementUndoesTheEarlierOnes() {
    List<Account> many = accounts(101, 1300);
    many.forEach(account -> account.version = 0L);
    write(Bulk.class, bulk -> bulk.insertAll(many));
    rivalWrites(150);
    rivalWrites(1290);

    try (SqlSession session = factory.openSession()) {
      assertThat(stale(() -> mapper(session, Bulk.class).saveAll(many)).conflicts())
          .extracting(Conflict::index)
          .containsExactly(49, 1189);
      session.commit();
    }

    assertThat(db.number("SELECT SUM(version) FROM account WHERE id > 100")).isEqualTo(2);
  }

  @Test
  void changeAfterTheSnapshotIsStale() {
    try (SqlSession session = factory.openSession(TransactionIsolationLevel.REPEATABLE_READ)) {
      Bulk bulk = mapper(session, Bulk.class);
      bulk.point(1);
      rivalWrites(4);
      rivalWrites(9);

      assertThat(stale(() -> bulk.saveAll(accounts)).conflicts())
          .extracting(Conflict::index, Conflict::actualVersion)
          .containsExactly(tuple(3, OptionalLong.of(8)), tuple(8, OptionalLong.of(8)));
    }

    assertVersions(7);
    assertThat(changedRows()).isZero();
  }

  @Test
  @Tag("race")
  void racingWritersOfTheSameRowsLoseNothing() {
    AtomicInteger applied = new AtomicInteger();
    write(Bulk.class, bulk -> bulk.saveAll(List.of()));

    Race.run(
        4,
        thread -> {
          for (int round = 0; round < 6; round++) {
            List<Account> read = new ArrayList<>();
            for (List<Object> row : db.rows("SELECT id, version FROM account ORDER BY id")) {
              read.add(
                  new Account(
                      ((Number) row.get(0)).longValue(), 1, ((Number) row.get(1)).longValue()));
            }
            try {
              write(Bulk.class, bulk -> bulk.takeAll(read));
              applied.incrementAndGet();
            } catch (StaleVersionException lost) {
              assertThat(lost.conflicts()).isNotEmpty();
            }
            Race.progress();
          }
        });

    assertThat(applied.get()).isGreaterThanOrEqualTo(6);
    for (int id = 1; id <= 12; id++) {
      assertAccount(id, 100L * id - applied.get(), 7L + applied.get());
    }
  }

  @Test
  void elementThatMatchesSeveralRowsIsStaleIfAnyHasAnotherVersion() {
    db.update("UPDATE account SET tenant_id = 1 + MOD(id, 6)");
    rivalWrites(8);
    List<Account> tenants = accounts(1, 6);

    for (List<Account> some : List.of(tenants, tenants.subList(2, 3))) {
      for (ToIntFunction<Bulk> call :
          List.<ToIntFunction<Bulk>>of(
              bulk -> bulk.saveTenants(some), bulk -> bulk.deleteTenants(some))) {
        try (SqlSession session = factory.openSession()) {
          assertThat(stale(() -> call.applyAsInt(mapper(session, Bulk.class))).conflicts())
              .extracting(Conflict::index, Conflict::actualVersion)
              .containsExactly(tuple(some.indexOf(tenants.get(2)), OptionalLong.of(8)));
          session.commit();
        }
        assertThat(db.number("SELECT COUNT(*) FROM account WHERE version = 7")).isEqualTo(11);
      }
    }
    assertThat(write(Bulk.class, bulk -> bulk.saveTenants(tenants.subList(3, 6)))).isEqualTo(6);
  }

  @Test
  void wrapperThatSwallowsRollbacksToSavepointsChangesNothing() {
    factory =
        Wrappers.factory(
            Wrappers.around(
                db.dataSource(),
                (target, call) ->
                    call.method.getName().equals("rollback") && call.arguments.length == 1
                        ? null
                        : call.on(target)));
    rivalWrites(12);

    try (SqlSession session = factory.openSession()) {
      Bulk bulk = mapper(session, Bulk.class);
      assertThat(stale(() -> bulk.saveAll(accounts)).conflicts())
          .extracting(Conflict::index)
          .containsExactly(11);
      List<Map<String, Object>> rows =
          IntStream.of(1, 2, 3, 99)
              .<Map<String, Object>>mapToObj(
                  id -> Map.of("id", id, "name", id == 99 ? "z" : "" + (char) ('a' + id - 1)))
              .toList();
      assertThat(
              mapper(session, GivenSql.class)
                  .each(
                      "UPDATE account SET point = point + 5 WHERE id = #{id} AND name = #{name}",
                      rows))
          .isEqualTo(3);
      session.commit();
    }

    assertThat(changedRows()).isZero();
    assertAccount(1, 105, 7);
  }

  @Test
  void commitIsRefusedIfNoRollbackToTheSavepointGetsThrough() {
    factory =
        Wrappers.factory(
            Wrappers.around(
                db.dataSource(),
                (target, call) ->
                    call.method.getName().endsWith("Savepoint")
                            && call.method.getName().startsWith("set")
                        ? JdbcCall.proxy(Savepoint.class, (proxy, method, arguments) -> null)
                        : call.arguments.length == 1 && call.arguments[0] instanceof Savepoint
                            ? null
                            : call.on(target)));
    rivalWrites(12);

    try (SqlSession session = factory.openSession()) {
      thrown(RuntimeException.class, () -> mapper(session, Bulk.class).saveAll(accounts));
      assertThat(thrown(RuntimeException.class, session::commit))
          .hasMessageContaining("cannot commit");
    }

    assertThat(changedRows()).isZero();
    assertVersions(7);
  }
}
