package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.Points.Take;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.io.Reader;
import java.io.StringReader;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.One;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Result;
import org.apache.ibatis.annotations.Results;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.SelectKey;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.RowBounds;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.TransactionIsolationLevel;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Counts that do not show by themselves what matched, at READ COMMITTED, where no gap is locked.
 */
@ParameterizedClass
@MethodSource("setups")
class ExpectRowsDoubtsTest extends Contract {
  static Stream<Setup> setups() {
    return Stream.concat(
            Setup.countModes(),
            Setup.databases()
                .filter(plain -> plain.vendor() == Vendor.POSTGRESQL)
                .map(plain -> new Setup(plain.vendor(), "reWriteBatchedInserts=true", null)))
        .map(
            mode ->
                new Setup(mode.vendor(), mode.option(), TransactionIsolationLevel.READ_COMMITTED));
  }

  interface Doubts {
    @VersionBumped
    @DedupInsert(scope = "take", key = "request")
    @Update(Points.TAKE)
    int bump(Take take);

    @DedupInsert(scope = "take", key = "request")
    @Update(
        "<script><foreach collection='list' item='t'>UPDATE account SET point = point - 1 WHERE id = #{t.id};</foreach></script>")
    int script(List<Take> takes);

    @ExpectRows(2)
    @Update("${sql}")
    int two(@Param("sql") String sql);

    @ExpectRows
    @Update(Points.TAKE)
    @SelectKey(
        statement = "SELECT point FROM account WHERE id = #{id}",
        keyProperty = "left",
        before = false,
        resultType = int.class)
    int takeAndRead(Map<String, Object> take);

    @ExpectRows(1)
    @Select("DELETE FROM account RETURNING id")
    List<Long> remove(RowBounds bounds);

    @DedupInsert(scope = "take", key = "request")
    @Insert("INSERT ${ignore} INTO account (id, point) VALUES (#{take.id}, 0) ${tail}")
    int open(
        @Param("request") String request,
        @Param("take") Take take,
        @Param("ignore") String ignore,
        @Param("tail") String tail);

    @DedupInsert(scope = "take", key = "request")
    @Update("UPDATE account SET name = #{text} WHERE id = 1 AND point > 100")
    int name(@Param("request") String request, @Param("text") Reader text);
  }

  @Test
  void unchangedRowDoesNotHideARowThatARivalAdds() {
    assumeTrue(setup.countsChangedRows());
    for (String where : List.of("point >= 200", "point > 200 OR id = 2")) {
      db.update("DELETE FROM account WHERE id = 4");
      before("UPDATE account", "INSERT INTO account (id, point) VALUES (4, 400)");

      RowCountException miss =
          thrown(
              RowCountException.class,
              () ->
                  write(Doubts.class, m -> m.two("UPDATE account SET point = 200 WHERE " + where)));

      assertThat(miss.actual()).isEqualTo(3);
      assertThat(db.number("SELECT SUM(point) FROM account")).isEqualTo(1000);
    }
  }

  @Test
  void conditionThatEndsBetweenTheLockAndTheWriteIsAMiss() {
    assumeTrue(setup.countsChangedRows());
    // Stands for a deadline that passes: it holds only for the first SELECT.
    String open = "@open = 1";
    for (String where : List.of("id = 1", "point = 100")) {
      AtomicInteger selects = new AtomicInteger();
      spy.rewrite =
          sql ->
              sql.replace(
                  open,
                  sql.startsWith("SELECT") && sql.contains(open) && selects.incrementAndGet() == 1
                      ? "TRUE"
                      : "FALSE");

      thrown(
          RowCountException.class,
          () ->
              write(
                  Points.class,
                  m -> m.one("UPDATE account SET point = 5 WHERE " + where + " AND " + open)));
    }
  }

  @Test
  void rowsThatDifferOnlyInTheirBytesAreNotTakenForUnchanged() {
    assumeTrue(setup.countsChangedRows());
    db.execute(
        "CREATE TABLE raw (b VARBINARY(4), n INT, d DATETIME(6))",
        "INSERT INTO raw VALUES (x'FE', 1, NOW()), (x'FF', NULL, NULL)");

    assertThat(write(Doubts.class, m -> m.two("UPDATE raw SET b = x'FF'"))).isEqualTo(2);
  }

  @Test
  void selectKeyReadsTheRowAsTheWriteLeftIt() {
    assumeTrue(setup.countsChangedRows());
    Map<String, Object> take = new HashMap<>(Map.of("id", 1, "amount", 999));
    before("SELECT 1 FROM account", "UPDATE account SET point = 1000 WHERE id = 1");

    assertThat(write(Doubts.class, m -> m.takeAndRead(take))).isOne();

    assertThat(take).containsEntry("left", 1);
  }

  @Test
  void triggerOfAnIgnoredRowIsTakenBack() {
    assumeTrue(setup.vendor().isMySqlFamily());
    db.execute(
        "CREATE TABLE seat (id INT PRIMARY KEY)",
        "INSERT INTO seat VALUES (1)",
        "CREATE TRIGGER bill BEFORE INSERT ON seat FOR EACH ROW INSERT INTO orders (amount) VALUES (1)");

    thrown(
        RowCountException.class,
        () -> write(Points.class, m -> m.one("insert ignore into seat values (1)")));

    assertOrdersAndKeys(0, 0);
  }

  @Test
  void rowBoundsHideNoWrittenRow() {
    assumeTrue(setup.vendor() == Vendor.POSTGRESQL);

    thrown(
        IdempotencyException.class, () -> call(Doubts.class, m -> m.remove(new RowBounds(0, 1))));

    assertThat(db.number("SELECT COUNT(*) FROM account")).isEqualTo(3);
  }

  @Test
  void restockJustAfterAMissDoesNotMakeItLookApplied() {
    assumeTrue(setup.countsChangedRows());
    before("SELECT 1 FROM account", "UPDATE account SET point = 1000 WHERE id = 1");

    assertThat(write(Points.class, m -> m.tryOnce(new Take(1, 999)))).isOne();

    thrown(
        DuplicateRequestException.class,
        () -> write(Points.class, m -> m.tryOnce(new Take(1, 999))));
    assertAccount(1, 1, 7);
  }

  @Test
  void writeThatCannotRunAgainAfterARestockIsRefused() {
    assumeTrue(setup.countsChangedRows());
    before("SELECT 1 FROM account", "UPDATE account SET point = 1000 WHERE id = 1");

    assertRefused(
        () -> write(Doubts.class, m -> m.name("r", new StringReader("x"))),
        "Doubts.name",
        "useAffectedRows");

    assertOrdersAndKeys(0, 0);
  }

  @Test
  void resendLearnsOfAnIgnoredInsertAmongOthersInABatch() {
    assumeTrue(setup.vendor() != Vendor.H2);
    String ignore = setup.vendor().isMySqlFamily() ? "IGNORE" : "";
    String tail = setup.vendor().isMySqlFamily() ? "" : "ON CONFLICT DO NOTHING";
    try (SqlSession session = factory.openSession(ExecutorType.BATCH)) {
      for (int id = 3; id <= 6; id++) {
        mapper(session, Doubts.class).open("r" + id, new Take(id, 0), ignore, tail);
      }
      session.commit();
    }

    thrown(RowCountException.class, () -> write(Points.class, m -> m.tryOnce(new Take(3, 0))));
    thrown(
        DuplicateRequestException.class, () -> write(Points.class, m -> m.tryOnce(new Take(4, 0))));
  }

  @Test
  void resendLearnsOfAnUpsertOrAnUpdateIgnoreThatFoundNoRow() {
    assumeTrue(setup.vendor().isMySqlFamily() && !setup.countsChangedRows());
    String none = " INTO account (id, point) SELECT 9, 1 FROM orders";
    for (String sql :
        List.of(
            "REPLACE" + none,
            "INSERT" + none + " ON DUPLICATE KEY UPDATE point = 1",
            "UPDATE IGNORE account SET point = 1 WHERE id = 9")) {
      try (SqlSession session = factory.openSession(ExecutorType.BATCH)) {
        mapper(session, Points.class).tryGiven(sql, sql);
        session.commit();
      }

      thrown(RowCountException.class, () -> write(Points.class, m -> m.tryGiven(sql, sql)));
    }
  }

  @Test
  void loopThatMissesPartlyIsRefusedAndKeepsNoKey() {
    List<Take> takes = List.of(new Take(9, 1), new Take(1, 1));

    assertRefused(
        () -> write(Points.class, m -> m.tryInALoop(takes)), "Points.tryInALoop", "@Each");
    try (SqlSession session = factory.openSession()) {
      assertRefused(() -> mapper(session, Points.class).tryInALoop(takes), "@Each");
      session.commit();
    }

    assertAccount(1, 100, 7);
    assertOrdersAndKeys(0, 0);
  }

  @Test
  void everyCountOfSeveralStatementsInOneTextIsRead() {
    assumeTrue(setup.vendor() == Vendor.POSTGRESQL);
    List<Take> none = List.of(new Take(8, 1), new Take(9, 1));
    List<Take> all = List.of(new Take(1, 1), new Take(2, 1));
    assertRefused(
        () -> write(Doubts.class, m -> m.script(List.of(new Take(1, 1), new Take(9, 1)))), "@Each");

    write(Doubts.class, m -> m.script(none) + m.script(all));

    thrown(RowCountException.class, () -> write(Doubts.class, m -> m.script(none)));
    thrown(DuplicateRequestException.class, () -> write(Doubts.class, m -> m.script(all)));
    assertAccount(1, 99, 7);
  }

  @Test
  void findShowsThatAWriteMatchedNoRow() {
    write(Points.class, m -> m.tryOnce(new Take(1, 1)) + m.tryOnce(new Take(9, 1)));

    try (SqlSession session = factory.openSession(true)) {
      assertThat(Stream.of("r1", "r9"))
          .map(
              key ->
                  DedupKeys.of(session).find(DedupKey.of("take", key)).orElseThrow().matchedNoRow())
          .containsExactly(false, true);
    }
  }

  interface Grouped {
    class Tenant {
      int id;
      Map<String, Object> account;
    }

    @Select("SELECT id FROM account")
    @Results(id = "account", value = @Result(property = "id", column = "id"))
    Map<String, Object> account();

    @ExpectRows(1)
    @Select("DELETE FROM account RETURNING tenant_id, id")
    @Results({
      @Result(property = "id", column = "tenant_id", id = true),
      @Result(property = "account", one = @One(resultMap = "account"))
    })
    List<Tenant> remove();
  }

  @Test
  void resultMapThatJoinsReturnedRowsIsRefused() {
    assumeTrue(setup.vendor() == Vendor.POSTGRESQL);

    assertRefused(
        () -> call(Grouped.class, Grouped::remove), "Grouped.remove", "nested result map");

    assertThat(db.number("SELECT COUNT(*) FROM account")).isEqualTo(3);
  }

  @Test
  void writeThatRunsAgainRaisesTheVersion() {
    assumeTrue(setup.countsChangedRows());
    before("SELECT 1 FROM account", "UPDATE account SET point = 1000 WHERE id = 1");

    assertThat(write(Doubts.class, m -> m.bump(new Take(1, 999)))).isOne();

    assertAccount(1, 1, 8);
  }

  @Test
  void unchangedRowWithANullVersionIsNoMiss() {
    db.update("UPDATE account SET version = NULL");
    write(Doubts.class, m -> m.bump(new Take(1, 0)) + m.bump(new Take(9, 0)));

    thrown(DuplicateRequestException.class, () -> write(Doubts.class, m -> m.bump(new Take(1, 0))));
    thrown(RowCountException.class, () -> write(Doubts.class, m -> m.bump(new Take(9, 0))));
  }

  /** Has a rival write just before the first statement that starts so is prepared. */
  private void before(String start, String rival) {
    AtomicInteger seen = new AtomicInteger();
    spy.rewrite =
        sql -> {
          if (sql.startsWith(start) && seen.incrementAndGet() == 1) {
            db.update(rival);
          }
          return sql;
        };
  }
}
