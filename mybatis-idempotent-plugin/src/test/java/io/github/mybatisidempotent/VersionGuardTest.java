package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.sql.SQLException;
import java.util.List;
import org.apache.ibatis.annotations.Delete;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.SelectKey;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.cursor.Cursor;
import org.apache.ibatis.mapping.StatementType;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#drivers")
class VersionGuardTest extends Contract {
  interface Unsafe {
    @VersionGuarded
    @Update("UPDATE account SET point = #{point}")
    int noWhere(Account account);

    @VersionGuarded
    @Update("UPDATE account SET name = 'open WHERE id = #{id}")
    int unclosed(Account account);

    @VersionGuarded
    @Update("UPDATE account SET point = 0 /* was #{point} */ WHERE id = #{id}")
    int valueInComment(Account account);

    @VersionGuarded
    @DedupInsert(scope = "s", key = "id")
    @Update("UPDATE account SET point = #{point}")
    int noWhereWithKey(Account account);
  }

  interface Unprepared {
    @VersionGuarded
    @Update("UPDATE account SET point = ${point} WHERE id = ${id}")
    @Options(statementType = StatementType.STATEMENT)
    int save(Account account);
  }

  interface Returning {
    @VersionGuarded
    @Update("UPDATE account SET point = #{point} WHERE id = #{id} RETURNING id")
    int asUpdate(Account account);

    @VersionGuarded
    @Select("UPDATE account SET point = point + 1 WHERE id = #{id} RETURNING point")
    Integer asSelect(Account account);

    @VersionGuarded
    @Select("UPDATE account SET point = point + 1 WHERE id = #{id} RETURNING point")
    Cursor<Integer> asCursor(Account account);

    @VersionGuarded
    @Select("UPDATE account SET point = point + 1 WHERE id = #{id}")
    Integer selectWithoutRows(Account account);

    @VersionGuarded
    @Delete("DELETE FROM account WHERE id = #{id} RETURNING id")
    int delete(Account account);
  }

  interface Stamped {
    @VersionGuarded
    @SelectKey(
        statement = "SELECT 555",
        keyProperty = "point",
        before = true,
        resultType = int.class)
    @Update(
        "<script>UPDATE account SET point = #{point} <if test='point == 555'>, name = 'seen'</if> WHERE id = #{id}</script>")
    int save(Account account);
  }

  @Test
  void freshWriteIsOneStatement() {
    write(Accounts.class, m -> m.addPoints(2, 1, 7));
    spy.seen.clear();
    assertThat(write(Accounts.class, m -> m.addPoints(1, 20, 7))).isEqualTo(1);
    assertThat(spy.seen)
        .containsExactly(
            "UPDATE account SET point = point + ?, version = version + 1 WHERE (id = ?) AND version = ?");
    assertAccount(1, 120, 8);
  }

  @Test
  void unannotatedMethodOfTheTableRaisesTheVersionInItsOneStatement() {
    write(Accounts.class, m -> m.renameUnguarded(1, "x"));
    spy.seen.clear();
    write(Accounts.class, m -> m.renameUnguarded(1, "y"));
    assertThat(spy.seen)
        .containsExactly("UPDATE account SET name = ?, version = version + 1 WHERE id = ?");
    assertAccount(1, 100, 9);
  }

  @ParameterizedTest
  @EnumSource(names = {"SIMPLE", "REUSE"})
  void objectFollowsItsRowUntilARivalWrites(ExecutorType type) {
    try (SqlSession session = factory.openSession(type, true)) {
      Accounts accounts = mapper(session, Accounts.class);
      Account account = accounts.find(1);
      accounts.save(account);
      accounts.save(account);
      assertThat(account.version).isEqualTo(9);
      rivalWrites(1);

      StaleVersionException e = stale(() -> accounts.save(account));

      assertThat(e.expectedVersion()).isEqualTo(9);
      assertThat(e.actualVersion()).hasValue(10);
      assertThat(e.conflicts()).singleElement().returns(0, StaleVersionException.Conflict::index);
      assertThat(e)
          .hasMessageContainingAll("Accounts.save", "changed", "Expected version 9, but found 10");
      assertThat(account.version).isEqualTo(9);
      assertAccount(1, -1, 10);
    }
  }

  @Test
  void staleDeleteLeavesTheRow() {
    assertThat(
            stale(() -> write(Accounts.class, m -> m.delete(new Account(1, 0, 6L))))
                .actualVersion())
        .hasValue(7);
    Account fresh = new Account(1, 0, 7L);
    assertThat(write(Accounts.class, m -> m.delete(fresh))).isEqualTo(1);
    assertThat(fresh.version).isEqualTo(7);
    assertThat(stale(() -> write(Accounts.class, m -> m.delete(fresh))).actualVersion()).isEmpty();
  }

  @Test
  void failedConditionIsNotAChangedRow() {
    StaleVersionException e =
        stale(() -> write(Accounts.class, m -> m.spend(new Account(1, 0, 7L), 101)));
    assertThat(e.actualVersion()).isEmpty();
    assertThat(e).hasMessageContaining("own WHERE");
    assertThat(
            stale(() -> write(Accounts.class, m -> m.spend(new Account(1, 0, 6L), 100)))
                .actualVersion())
        .hasValue(7);
  }

  @Test
  void checkWrittenByHandRaisesOnceAndStillShowsTheActualVersion() {
    write(Accounts.class, m -> m.saveCheckedByHand(new Account(1, 5, 7L)));
    assertAccount(1, 5, 8);
    assertThat(
            stale(() -> write(Accounts.class, m -> m.saveCheckedByHand(new Account(1, 6, 7L))))
                .actualVersion())
        .hasValue(8);
  }

  @Test
  void nullVersionInTheRowIsExplained() {
    db.execute("UPDATE account SET version = NULL");
    assertThat(stale(() -> write(Accounts.class, m -> m.addPoints(1, 1, 0))))
        .hasMessageContaining("NULL")
        .returns(StaleVersionException.Reason.UNKNOWN, StaleVersionException::reason);
  }

  @Test
  void writeIsStaleEvenIfTheRowCannotBeRead() {
    write(Accounts.class, m -> m.addPoints(2, 1, 7));
    SQLException denied = new SQLException("SELECT denied");
    spy.failNext("SELECT", denied);
    assertThat(stale(() -> write(Accounts.class, m -> m.addPoints(1, 1, 6))))
        .hasMessageContaining("could not be read")
        .hasSuppressedException(denied)
        .returns(StaleVersionException.Reason.UNKNOWN, StaleVersionException::reason);
  }

  @Test
  void bumpMakesGuardedWritersNotice() {
    assertThat(write(Accounts.class, Accounts::rewardEveryone)).isEqualTo(3);
    assertAccount(2, 201, 8);
    stale(() -> write(Accounts.class, m -> m.save(new Account(2, 0, 7L))));
    db.execute("DELETE FROM account");
    assertThat(write(Accounts.class, Accounts::rewardEveryone)).isZero();
  }

  @Test
  void generatedAssignmentOfTheVersionIsReplaced() {
    Account account = new Account(1, 5, 7L);
    write(AccountXml.class, m -> m.saveSelective(account));
    account.name = "z";
    account.point = 6;
    write(AccountXml.class, m -> m.saveSelective(account));
    assertAccount(1, 6, 9);
    assertThat(call(Accounts.class, m -> m.find(1)).name).isEqualTo("z");
  }

  @Test
  void loopsAndBindsKeepTheirValues() {
    assertThat(
            stale(() -> write(AccountXml.class, m -> m.renameAll(List.of(1L, 3L), "x", 6)))
                .actualVersion())
        .hasValue(7);
    assertThat(write(AccountXml.class, m -> m.renameAll(List.of(1L, 3L), "x", 7))).isEqualTo(2);
    assertThat(db.rows("SELECT name FROM account ORDER BY id"))
        .containsExactly(List.of("X"), List.of("b"), List.of("X"));
  }

  @Test
  void theVerbCountsAndNotTheTag() {
    Account account = new Account(1, 0, 7L);
    write(AccountXml.class, m -> m.softDelete(account));
    assertAccount(1, 100, 8);
    assertThat(write(AccountXml.class, m -> m.hardDelete(account))).isEqualTo(1);
    assertThat(account.version).isEqualTo(8);
  }

  @Test
  void selectKeyRunsBeforeTheSqlIsRendered() {
    write(Stamped.class, m -> m.save(new Account(1, 0, 7L)));
    assertThat(db.number("SELECT point FROM account WHERE name = 'seen'")).isEqualTo(555);
  }

  @Test
  void unpreparedStatementIsGuardedToo() {
    stale(() -> write(Unprepared.class, m -> m.save(new Account(1, 5, 6L))));
    write(Unprepared.class, m -> m.save(new Account(1, 5, 7L)));
    assertAccount(1, 5, 8);
  }

  @Test
  void whatCannotBeProtectedIsRefusedBeforeAnythingIsSent() {
    Account account = new Account(1, 0, 7L);
    assertRefused(
        () -> write(Accounts.class, m -> m.save(new Account(1, 0, null))), "Accounts.save", "null");
    assertRefused(() -> write(Accounts.class, m -> m.save(null)), "null");
    assertRefused(() -> write(Accounts.class, m -> m.spend(null, 1)), "null");
    assertRefused(() -> write(Unsafe.class, m -> m.noWhere(account)), "Unsafe.noWhere", "WHERE");
    assertRefused(() -> write(Unsafe.class, m -> m.noWhereWithKey(account)), "WHERE");
    assertRefused(() -> write(Unsafe.class, m -> m.unclosed(account)), "column");
    assertRefused(() -> write(Unsafe.class, m -> m.valueInComment(account)), "comments");
    assertRefused(() -> write(AccountXml.class, m -> m.renameAll(List.of(), "x", 7)), "WHERE");
    assertRefused(
        () -> write(AccountXml.class, m -> m.saveTeam(new AccountXml.Team(7, List.of(account)))),
        "@Each");
    assertThat(spy.seen).isEmpty();
    assertThat(account.version).isEqualTo(7);
  }

  @Test
  void deleteWithReturningIsCounted() {
    assumeTrue(setup.vendor() == Vendor.POSTGRESQL || setup.vendor() == Vendor.MARIADB);
    stale(() -> write(Returning.class, m -> m.delete(new Account(1, 0, 6L))));
    assertThat(write(Returning.class, m -> m.delete(new Account(1, 0, 7L)))).isEqualTo(1);
  }

  @Test
  void updateWithReturningWorksAsAnUpdateAndAsASelect() {
    assumeTrue(setup.vendor() == Vendor.POSTGRESQL);
    Account account = new Account(1, 5, 7L);
    try (SqlSession session = factory.openSession()) {
      Returning mapper = mapper(session, Returning.class);
      assertThat(mapper.asSelect(account)).isEqualTo(101);
      assertThat(mapper.asSelect(account)).isEqualTo(102);
      session.commit();
      assertAccount(1, 102, 9);
      assertThat(mapper.asUpdate(account)).isEqualTo(1);
      stale(() -> mapper.asSelect(new Account(1, 0, 7L)));
      stale(() -> mapper.asUpdate(new Account(1, 0, 7L)));
      assertRefused(() -> mapper.asCursor(account), "cursor");
      assertRefused(() -> mapper.selectWithoutRows(account), "RETURNING");
      session.commit();
    }
    assertAccount(1, 5, 10);
  }

  interface Awkward {
    @VersionGuarded
    @SelectKey(
        statement = "SELECT version FROM account WHERE id = #{id}",
        keyProperty = "version",
        before = false,
        resultType = Long.class)
    @Update("UPDATE account SET point = #{point} WHERE id = #{id}")
    int saveAndReadVersion(Account account);

    @VersionGuarded(property = "a.version")
    @Update(
        "<script>UPDATE account SET point = 0 WHERE id = #{a.id} <foreach collection='others' item='o'> AND id != #{o.id}</foreach></script>")
    int besideOthers(@Param("a") Account account, @Param("others") List<Account> others);

    @VersionGuarded
    @Update(
        "UPDATE account SET point = 0 WHERE id = #{id} AND version = ${version} AND CAST(#{version} AS DECIMAL) = version")
    int checkedWithALiteralAndACast(Account account);
  }

  @ParameterizedTest
  @EnumSource(names = {"SIMPLE", "BATCH"})
  void selectKeyCannotGiveAStaleObjectTheRivalsVersion(ExecutorType type) {
    rivalWrites(1);
    rivalWrites(1);
    Account account = new Account(1, 5, 7L);
    try (SqlSession session = factory.openSession(type)) {
      stale(
          () -> {
            mapper(session, Awkward.class).saveAndReadVersion(account);
            session.commit();
          });
    }
    assertThat(account.version).isEqualTo(7);
  }

  @Test
  void listThatIsOnlyReadDoesNotNeedEach() {
    assertThat(
            write(
                Awkward.class,
                m -> m.besideOthers(new Account(1, 0, 7L), List.of(new Account(2, 0, 3L)))))
        .isEqualTo(1);
  }

  @Test
  void checkWithALiteralOrACastDoesNotMakeAChangedRowLookGone() {
    assertThat(
            stale(
                    () ->
                        write(
                            Awkward.class,
                            m -> m.checkedWithALiteralAndACast(new Account(1, 0, 6L))))
                .actualVersion())
        .hasValue(7);
  }
}
