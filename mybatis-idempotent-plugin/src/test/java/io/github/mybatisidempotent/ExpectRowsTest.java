package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.Points.Take;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.Vendor;
import io.github.mybatisidempotent.internal.plugin.Plans;
import io.github.mybatisidempotent.internal.plugin.Upkeep;
import io.github.mybatisidempotent.internal.transaction.Framework.Event;
import java.io.Reader;
import java.io.StringReader;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import org.apache.ibatis.annotations.CacheNamespace;
import org.apache.ibatis.annotations.Delete;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.executor.statement.StatementHandler;
import org.apache.ibatis.mapping.StatementType;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Intercepts;
import org.apache.ibatis.plugin.Invocation;
import org.apache.ibatis.plugin.Signature;
import org.apache.ibatis.reflection.SystemMetaObject;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** The accounts 1, 2 and 3 start with 100, 200 and 300 points. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#countModes")
class ExpectRowsTest extends Contract {
  interface Versioned {
    String SET = "UPDATE account SET point = #{point} WHERE id = #{id} AND point >= #{point}";

    @ExpectRows
    @VersionGuarded
    @Update(SET)
    int lower(Row row);

    @ExpectRows(1)
    @VersionGuarded
    @Update(SET)
    int lowerAll(@Each List<Row> rows);

    @ExpectRows(2)
    @VersionGuarded
    @Update("UPDATE account SET name = 'x' WHERE point >= #{point}")
    int nameTwo(Row row);

    @ExpectRows(sizeOf = "ids")
    @VersionBumped
    @Update(Points.CLEAR)
    int clear(@Param("ids") Set<Long> ids);
  }

  static final class Row {
    long id;
    int point;
    long version;

    Row(long id, int point, long version) {
      this.id = id;
      this.point = point;
      this.version = version;
    }
  }

  interface Odd {
    @ExpectRows(1)
    @Select("DELETE FROM account WHERE point >= #{least} RETURNING id")
    List<Long> remove(int least);

    @ExpectRows(1)
    @Update("UPDATE account SET name = #{text} WHERE id = #{id}")
    int name(@Param("id") long id, @Param("text") Reader text);

    @ExpectRows(1)
    @Update("UPDATE account SET point = 200 WHERE point >= ${least}")
    @Options(statementType = StatementType.STATEMENT)
    int unprepared(@Param("least") int least);

    @ExpectRows(sizeOf = "list")
    @Delete(
        "<script>DELETE FROM account WHERE id IN <foreach collection='list' item='id' open='(' separator=',' close=')'>#{id}</foreach></script>")
    int removeAll(List<Long> ids);

    @ExpectRows(0)
    @Delete("DELETE FROM account WHERE point >= #{least}")
    int none(int least);

    @ExpectRows(1)
    @Insert("INSERT INTO orders (request_id, amount) VALUES (#{request}, #{amount})")
    int insertAll(@Each List<Take> takes);
  }

  interface Redeclared extends Points {
    @Override
    int take(Take take);
  }

  @CacheNamespace
  interface Cached {
    @Select("SELECT point FROM account WHERE id = #{id}")
    int point(long id);

    @ExpectRows
    @Update(Points.TAKE)
    int take(Take take);
  }

  /** Sends the writes of a table that does not exist to the real one. */
  @Intercepts(
      @Signature(
          type = StatementHandler.class,
          method = "prepare",
          args = {Connection.class, Integer.class}))
  static final class Renaming implements Interceptor {
    @Override
    public Object intercept(Invocation call) throws Throwable {
      var bound = ((StatementHandler) call.getTarget()).getBoundSql();
      SystemMetaObject.forObject(bound)
          .setValue("sql", bound.getSql().replace("logical", "account"));
      return call.proceed();
    }
  }

  @Test
  void missThrowsAndNamesTheMethod() {
    assertThat(write(Points.class, m -> m.take(new Take(1, 60)))).isOne();

    RowCountException miss = missed(m -> m.take(new Take(1, 60)));

    assertThat(miss.actual()).isZero();
    assertThat(miss.positions()).containsExactly(0);
    assertThat(miss).hasMessageContainingAll("Points.take", "at least 1 row", "0 matched");
    assertPoints(40, 200, 300);
  }

  @Test
  void successByUniqueKeySendsNothingElse() {
    write(Points.class, m -> m.takeOne(new Take(1, 1)));
    spy.seen.clear();

    write(Points.class, m -> m.takeOne(new Take(1, 1)) + m.take(new Take(1, 1)));
    inTransaction(ExecutorType.SIMPLE, m -> m.takeOne(new Take(1, 1)));

    assertThat(spy.seen)
        .filteredOn(sql -> !sql.startsWith("setAutoCommit"))
        .map(sql -> sql.substring(0, 6))
        .containsExactly("UPDATE", "UPDATE", "UPDATE", "commit");
  }

  @Test
  void missSendsNothingElseWhereTheDriverCountsMatches() {
    assumeTrue(!setup.countsChangedRows());
    write(Points.class, m -> m.takeOne(new Take(1, 1)));
    spy.seen.clear();

    missed(m -> m.takeOne(new Take(1, 999)));

    assertThat(spy.seen).hasSize(1);
  }

  @Test
  void wrongNumberOfRowsIsTakenBackUnderAutocommit() {
    assertThat(missed(m -> m.levelTwo(0)).actual()).isEqualTo(3);
    assertThat(missed(m -> m.levelTwo(300)).actual()).isOne();
    assertPoints(100, 200, 300);
  }

  @Test
  void transactionGoesOnAfterAWrongCount() {
    inTransaction(
        ExecutorType.SIMPLE,
        m -> {
          m.take(new Take(1, 1));
          wrong(() -> m.levelTwo(0));
          wrong(() -> m.takeOne(new Take(2, 999)));
          m.take(new Take(3, 3));
        });

    assertPoints(99, 200, 297);
  }

  @Test
  void rowThatMatchesAndDoesNotChangeCounts() {
    assertThat(write(Points.class, m -> m.take(new Take(1, 0)))).isOne();
    assertThat(write(Points.class, m -> m.levelTwo(200))).isEqualTo(2);
    for (ExecutorType type : ExecutorType.values()) {
      inTransaction(
          type,
          m -> {
            m.take(new Take(1, 1));
            m.takeOne(new Take(1, 0));
            m.levelTwo(200);
          });
    }
    assertPoints(97, 200, 200);
  }

  @Test
  void unchangedRowDoesNotHideThatTooManyMatch() {
    // Of the three rows, just two would change.
    assertThat(missed(m -> m.levelTwo(100)).actual()).isEqualTo(3);
  }

  @Test
  void rowThatARivalMakesMatchJustAfterAMissIsNotTakenForWritten() {
    assumeTrue(setup.countsChangedRows());
    spy.rewrite =
        sql -> {
          if (sql.startsWith("SELECT 1 FROM account")) {
            db.update("UPDATE account SET point = 1000 WHERE id = 1");
          }
          return sql;
        };

    assertThat(write(Points.class, m -> m.take(new Take(1, 999)))).isOne();

    assertPoints(1, 200, 300);
  }

  @Test
  void streamIsWrittenOnceAndWhole() {
    assumeTrue(setup.vendor() != Vendor.POSTGRESQL, "Its driver takes no Reader as a CLOB");
    for (int i = 0; i < 2; i++) {
      assertThat(write(Odd.class, m -> m.name(1, new StringReader("text")))).isOne();
    }
    wrong(() -> write(Odd.class, m -> m.name(9, new StringReader("text"))));
    assertThat(db.number("SELECT COUNT(*) FROM account WHERE name = 'text'")).isOne();
  }

  @Test
  void sizeOfCountsDifferentElements() {
    assertThat(missed(m -> m.clear(List.of(1, 2, 9))).actual()).isEqualTo(2);
    wrong(() -> write(Odd.class, m -> m.removeAll(List.of(1L, 9L))));
    assertPoints(100, 200, 300);

    assertThat(write(Points.class, m -> m.clear(List.of(1, 1L, 2)))).isEqualTo(2);
    assertThat(write(Odd.class, m -> m.removeAll(List.of(3L, 3L)))).isOne();
    assertPoints(0, 0);
  }

  @Test
  void emptyCollectionSendsNothingAndNullIsRefused() {
    assertThat(write(Points.class, m -> m.clear(List.of()))).isZero();
    assertRefused(() -> write(Points.class, m -> m.clear(null)), "Points.clear", "'ids'", "null");
    assertThat(spy.seen).isEmpty();
  }

  @Test
  void zeroExpectsNoRow() {
    assertThat(write(Odd.class, m -> m.none(301))).isZero();
    wrong(() -> write(Odd.class, m -> m.none(300)));
    assertPoints(100, 200, 300);
  }

  @Test
  void batchWithAMissWritesNothing() {
    assumeTrue(setup.countsBatches());
    for (boolean autoCommit : new boolean[] {true, false}) {
      try (SqlSession session = factory.openSession(ExecutorType.BATCH, autoCommit)) {
        Points points = mapper(session, Points.class);
        points.takeOne(new Take(1, 1));
        points.takeOne(new Take(2, 999));
        points.take(new Take(9, 1));

        assertThat(wrong(session::flushStatements).positions()).containsExactly(1, 2);
        if (!autoCommit) {
          assertThat(wrong(session::commit)).hasMessageContaining("cannot commit");
        }
      }
      assertPoints(100, 200, 300);
    }
  }

  @Test
  void callThatABatchCouldNotCountOrUndoIsSentAtOnce() {
    inTransaction(
        ExecutorType.BATCH,
        m -> {
          m.take(new Take(1, 1));
          wrong(() -> m.levelTwo(0));
          wrong(() -> m.some("INSERT INTO orders (amount) SELECT point FROM account WHERE id = 9"));
          if (!setup.countsBatches()) {
            wrong(() -> m.take(new Take(2, 999)));
          }
        });
    assertPoints(99, 200, 300);
  }

  @Test
  void eachListsTheElementsThatMissedAndWritesNone() {
    List<Take> takes = List.of(new Take(1, 101), new Take(2, 2), new Take(9, 1), new Take(3, 0));

    assertThat(missed(m -> m.takeAll(takes)).positions()).containsExactly(0, 2);
    inTransaction(
        ExecutorType.BATCH,
        m -> {
          m.take(new Take(3, 3));
          assertThat(wrong(() -> m.takeAll(takes)))
              .hasMessageContaining("Missed: 2, at index 0, 2.");
        });

    assertPoints(100, 200, 297);
  }

  @Test
  void eachFoldsIntoOneStatement() {
    List<Take> takes = List.of(new Take(1, 1), new Take(2, 2), new Take(3, 3));

    assertThat(write(Points.class, m -> m.takeAll(takes))).isEqualTo(3);
    assertThat(write(Odd.class, m -> m.insertAll(takes))).isEqualTo(3);

    assertPoints(99, 198, 297);
    assertThat(spy.seen).anyMatch(sql -> sql.endsWith("VALUES (?, ?),(?, ?),(?, ?)"));
    assertOrdersAndKeys(3, 0);
    if (setup.vendor() != Vendor.H2) {
      assertThat(spy.seen).anyMatch(sql -> sql.matches("UPDATE.*(VALUES|CASE).*"));
    }
    assertThat(spy.seen).doesNotContain("rollback");
  }

  @Test
  void eachJudgesAnElementByTheRowsAsItFindsThem() {
    assertThat(missed(m -> m.takeAll(List.of(new Take(1, 150), new Take(1, -100)))).positions())
        .containsExactly(0);
    assertThat(missed(m -> m.takeAll(List.of(new Take(1, 60), new Take(1, 60)))).positions())
        .containsExactly(1);
    assertThat(missed(m -> m.levelTwoEach(List.of(200, 100, 200))).positions()).startsWith(1);
    assertPoints(100, 200, 300);

    List<Take> withUnchanged =
        List.of(new Take(1, 1), new Take(2, 0), new Take(3, 3), new Take(1, 0));
    assertThat(write(Points.class, m -> m.takeAll(withUnchanged))).isEqualTo(4);
    assertThat(write(Points.class, m -> m.levelTwoEach(List.of(200, 200)))).isEqualTo(4);
    assertPoints(99, 200, 200);
  }

  @Test
  void missInAnEarlyChunkOfALongListTakesBackTheLaterOnes() {
    assumeTrue(setup.vendor() == Vendor.H2);
    List<Take> takes =
        IntStream.range(0, 5002).mapToObj(i -> new Take(i == 7 || i == 5001 ? 9 : 1, -1)).toList();

    assertThat(missed(m -> m.takeAll(takes)).positions()).containsExactly(7, 5001);

    assertPoints(100, 200, 300);
  }

  @Test
  void missFreesTheKey() {
    Consumer<Points> misses =
        m -> {
          wrong(() -> m.takeOnce(new Take(1, 101)));
          wrong(() -> m.clearOnce("c", new long[] {2, 9}));
          wrong(() -> m.takeAllOnce(List.of(new Take(2, 1), new Take(3, 301))));
        };
    try (SqlSession session = factory.openSession(true)) {
      misses.accept(mapper(session, Points.class));
    }
    inTransaction(ExecutorType.SIMPLE, misses.andThen(m -> m.take(new Take(1, -1))));
    assertOrdersAndKeys(0, 0);

    assertThat(write(Points.class, m -> m.takeOnce(new Take(1, 101)))).isOne();
    duplicate(m -> m.takeOnce(new Take(1, 101)));
    inTransaction(ExecutorType.SIMPLE, m -> m.clearOnce("c", new long[] {2}));
    duplicate(m -> m.clearOnce("c", new long[] {2}));
    assertPoints(0, 0, 300);
  }

  @Test
  void resendOfAWriteThatMatchedNoRowIsNotToldThatItWasApplied() {
    assertThat(write(Points.class, m -> m.tryOnce(new Take(1, 101)))).isZero();
    db.update("UPDATE account SET point = 101 WHERE id = 1");

    for (int i = 0; i < 2; i++) {
      assertThat(missed(m -> m.tryOnce(new Take(1, 101))))
          .hasMessageContaining("came before")
          .hasNoCause();
    }
    assertThat(write(Points.class, m -> m.tryOrSkip(new Take(1, 101)))).isZero();
    assertPoints(101, 200, 300);
    // Stored data: the reference names this number.
    assertThat(db.number("SELECT claim_id FROM idempotent_key")).isEqualTo(-7777777777777777777L);

    age(Duration.ofMinutes(2));
    assertThat(write(Points.class, m -> m.tryOnce(new Take(1, 101)))).isOne();
    duplicate(m -> m.tryOnce(new Take(1, 101)));
  }

  @Test
  void resendOfAWriteThatChangedNothingIsADuplicate() {
    write(Points.class, m -> m.tryOnce(new Take(1, 0)));
    inTransaction(ExecutorType.BATCH, m -> m.tryOnce(new Take(2, 0)));

    duplicate(m -> m.tryOnce(new Take(1, 0)));
    duplicate(m -> m.tryOnce(new Take(2, 0)));
  }

  @Test
  void resendOfAnUpsertThatChangedNothingIsADuplicate() {
    assumeTrue(setup.vendor().isMySqlFamily());
    String sql =
        "INSERT INTO account (id, point) VALUES (1, 100) ON DUPLICATE KEY UPDATE point = 100";
    write(Points.class, m -> m.tryGiven("u", sql));

    duplicate(m -> m.tryGiven("u", sql));
  }

  @Test
  void resendLearnsOfAMissInABatch() {
    inTransaction(
        ExecutorType.BATCH,
        m -> {
          m.tryOnce(new Take(1, 101));
          wrong(() -> m.tryOnce(new Take(1, 101)));
          m.tryToOrder(new Take(1, 101));
          wrong(() -> m.tryToOrder(new Take(1, 101)));
          m.tryOnce(new Take(2, 201));
        });
    try (SqlSession session = factory.openSession(ExecutorType.BATCH, true)) {
      mapper(session, Points.class).tryOnce(new Take(3, 301));
    }

    for (int id = 1; id <= 3; id++) {
      Take again = new Take(id, 1);
      missed(m -> m.tryOnce(again));
    }
  }

  @Test
  void resendLearnsOfAnInsertThatFoundNoRowAmongOthersInABatch() {
    inTransaction(
        ExecutorType.BATCH,
        m -> IntStream.rangeClosed(1, 3).forEach(id -> m.tryToOrder(new Take(id, 200))));

    missed(m -> m.tryToOrder(new Take(1, 200)));
    duplicate(m -> m.tryToOrder(new Take(2, 200)));
    assertOrdersAndKeys(2, 3);
  }

  @Test
  void resendOfAListNamesTheElementsThatMatchedNoRow() {
    List<Take> takes = List.of(new Take(1, 1), new Take(2, 201), new Take(3, 0), new Take(9, 1));
    write(Points.class, m -> m.tryAllOnce(takes));

    RowCountException resend = missed(m -> m.tryAllOnce(takes));

    assertThat(resend.positions()).containsExactly(1, 3);
    assertThat(resend.getSuppressed())
        .singleElement()
        .isInstanceOf(DuplicateRequestException.class);
    assertPoints(99, 200, 300);
  }

  @Test
  void oneKeyOrOneStatementForAListHasMissedOnlyIfEveryElementHas() {
    List<Take> none = List.of(new Take(8, 1), new Take(9, 1));
    List<Take> some = List.of(new Take(7, 1), new Take(1, 1));
    write(Points.class, m -> m.tryOrder("none", none) + m.tryOrder("some", some));
    List<Take> all = List.of(new Take(2, 1), new Take(3, 1));
    write(Points.class, m -> m.tryInALoop(none) + m.tryInALoop(all));

    missed(m -> m.tryOrder("none", none));
    duplicate(m -> m.tryOrder("some", some));
    missed(m -> m.tryInALoop(none));
    duplicate(m -> m.tryInALoop(all));
  }

  @Test
  void changedRowIsStaleAndFailedConditionIsAWrongCount() {
    Row row = new Row(1, 50, 7);
    stale(() -> write(Versioned.class, m -> m.lower(new Row(1, 50, 6))));
    wrong(() -> write(Versioned.class, m -> m.lower(new Row(1, 101, 7))));
    stale(() -> write(Versioned.class, m -> m.nameTwo(new Row(0, 200, 6))));
    wrong(() -> write(Versioned.class, m -> m.nameTwo(new Row(0, 999, 7))));
    assertThat(wrong(() -> write(Versioned.class, m -> m.nameTwo(row))).actual()).isEqualTo(3);
    assertThat(row.version).isEqualTo(7);

    assertThat(write(Versioned.class, m -> m.lower(row))).isOne();
    assertThat(write(Versioned.class, m -> m.nameTwo(new Row(0, 200, 7)))).isEqualTo(2);

    assertThat(row.version).isEqualTo(8);
    assertAccount(1, 50, 8);
    assertAccount(3, 300, 8);
  }

  @Test
  void wrongCountInAListComesBeforeAStaleVersion() {
    List<Row> rows = List.of(new Row(1, 1, 7), new Row(2, 1, 6), new Row(3, 301, 7));

    RowCountException miss = wrong(() -> write(Versioned.class, m -> m.lowerAll(rows)));

    assertThat(miss.positions()).containsExactly(2);
    assertThat(miss.getSuppressed()).singleElement().isInstanceOf(StaleVersionException.class);
    assertThat(rows.get(0).version).isEqualTo(7);
    assertAccount(1, 100, 7);
  }

  @Test
  void wrongCountRaisesNoVersion() {
    wrong(() -> write(Versioned.class, m -> m.clear(Set.of(1L, 9L))));
    assertAccount(1, 100, 7);

    assertThat(write(Versioned.class, m -> m.clear(Set.of(1L, 2L)))).isEqualTo(2);
    assertAccount(1, 0, 8);
  }

  @Test
  void insertCountsItsNewRows() {
    String copy = "INSERT INTO orders (amount) SELECT point FROM account WHERE point >= ";

    assertThat(missed(m -> m.one(copy + 200)).actual()).isEqualTo(2);
    missed(m -> m.some(copy + 301));
    missed(m -> m.one("INSERT INTO orders (amount) VALUES (1), (2)"));
    assertThat(write(Points.class, m -> m.one(copy + 300))).isOne();

    assertOrdersAndKeys(1, 0);
  }

  @Test
  void returnedRowsAreCounted() {
    assumeTrue(setup.vendor() == Vendor.POSTGRESQL || setup.vendor() == Vendor.MARIADB);

    assertThat(wrong(() -> call(Odd.class, m -> m.remove(200))).actual()).isEqualTo(2);
    missed(m -> m.some("DELETE FROM account WHERE id = 9 RETURNING id"));
    assertThat(write(Points.class, m -> m.one("DELETE FROM account WHERE id = 1 RETURNING id")))
        .isOne();
    List<Long> removed = call(Odd.class, m -> m.remove(300));

    assertThat(removed).containsExactly(3L);
    assertPoints(200);
  }

  @Test
  void writeInsideTheStatementIsTakenBackAtAMiss() {
    assumeTrue(setup.vendor() == Vendor.POSTGRESQL);

    missed(
        m ->
            m.some(
                "WITH o AS (INSERT INTO orders (amount) VALUES (1)) DELETE FROM account WHERE id = 9"));

    assertOrdersAndKeys(0, 0);
  }

  @Test
  void joinCountsTheRowsOfTheOneTableThatItWrites() {
    assumeTrue(setup.vendor().isMySqlFamily());
    db.update("INSERT INTO orders (amount) VALUES (1), (1)");
    String join = "UPDATE account a JOIN orders o ON o.amount = a.id SET ";

    assertThat(write(Points.class, m -> m.one(join + "a.point = 100 WHERE a.id = 1"))).isOne();
    missed(m -> m.one(join + "a.point = 5 WHERE a.id = 2"));
    assertRefused(
        () -> write(Points.class, m -> m.one(join + "a.point = 5, o.tenant_id = 1")),
        "several tables");
    assertThat(write(Points.class, m -> m.some(join + "a.point = 6, o.tenant_id = 1")))
        .isEqualTo(3);
    assertPoints(6, 200, 300);
  }

  @Test
  void sqlWhoseCountIsNotOneOfMatchedRowsIsRefused() {
    Map<String, String> refused = new HashMap<>();
    refused.put("DELETE FROM orders; DELETE FROM account", "second statement");
    refused.put("INSERT INTO orders (amount) VALUES (1); DELETE FROM account", "second statement");
    refused.put("replace into account (id, point) values (1, 1)", "0, 1 or 2");
    refused.put(
        "INSERT INTO account (id, point) VALUES (1, 1) on duplicate key update point = 1",
        "0, 1 or 2");
    refused.put("TRUNCATE TABLE account", "TRUNCATE");
    if (setup.vendor().isMySqlFamily()) {
      refused.put("UPDATE IGNORE account SET id = 2 WHERE id = 1", "IGNORE");
    }

    refused.forEach(
        (sql, words) ->
            assertRefused(() -> write(Points.class, m -> m.some(sql)), "Points.some", words));

    assertPoints(100, 200, 300);
  }

  interface Heap {
    @ExpectRows(2)
    @Update("UPDATE heap SET n = n + 1")
    int two();
  }

  @Test
  void tableThatCannotRollBackTakesOnlyWritesWhoseMissWritesNothing() throws SQLException {
    assumeTrue(setup.vendor().isMySqlFamily());
    db.execute(
        "CREATE TABLE heap (id INT PRIMARY KEY, n INT) ENGINE = MyISAM",
        "INSERT INTO heap VALUES (1, 0)");

    assertThat(write(Points.class, m -> m.one("UPDATE heap SET n = 5 WHERE id = 1"))).isOne();
    missed(m -> m.one("UPDATE heap SET n = 6 WHERE id = 2"));
    assertRefused(() -> write(Heap.class, Heap::two), "cannot roll back");

    assertThat(db.number("SELECT n FROM heap")).isEqualTo(5);
    try (Connection connection = db.dataSource().getConnection()) {
      assertThat(
              new Upkeep(Plans.of(factory.getConfiguration()), connection)
                  .faultsOfWrittenTables(true))
          .singleElement()
          .asString()
          .contains("Heap.two", "cannot roll back");
    }
  }

  @Test
  void triggerFiresOnceForAnUnchangedRow() {
    assumeTrue(setup.vendor().isMySqlFamily());
    db.execute(
        "CREATE TABLE audited (id INT PRIMARY KEY, n INT)",
        "INSERT INTO audited VALUES (1, 0)",
        "CREATE TRIGGER audit AFTER UPDATE ON audited FOR EACH ROW INSERT INTO orders (amount) VALUES (1)");
    String sql = "UPDATE audited SET n = 0 WHERE id = 1";

    assertThat(write(Points.class, m -> m.one(sql))).isOne();
    inTransaction(ExecutorType.SIMPLE, m -> m.one(sql));

    assertOrdersAndKeys(2, 0);
  }

  @Test
  void whatATriggerWritesInThePlaceOfARowIsTakenBackAndARuleIsRefused() {
    assumeTrue(setup.vendor() == Vendor.POSTGRESQL);
    db.execute(
        "CREATE TABLE kept (id INT PRIMARY KEY)",
        "INSERT INTO kept VALUES (1)",
        "CREATE FUNCTION keep() RETURNS trigger AS 'BEGIN INSERT INTO orders (amount) VALUES (1); RETURN NULL; END' LANGUAGE plpgsql",
        "CREATE TRIGGER keep BEFORE DELETE ON kept FOR EACH ROW EXECUTE FUNCTION keep()",
        "CREATE TABLE ruled (id INT PRIMARY KEY)",
        "CREATE RULE other AS ON DELETE TO ruled DO INSTEAD DELETE FROM account");

    missed(m -> m.one("DELETE FROM kept WHERE id = 1"));
    inTransaction(ExecutorType.BATCH, m -> wrong(() -> m.some("DELETE FROM kept WHERE id = 1")));
    assertRefused(() -> write(Points.class, m -> m.some("DELETE FROM ruled")), "INSTEAD OF");

    assertOrdersAndKeys(0, 0);
    assertPoints(100, 200, 300);
  }

  @Test
  void viewIsCountedAsItsTableIs() {
    assumeTrue(setup.vendor() != Vendor.H2, "H2 writes through no view");
    db.execute("CREATE VIEW shown AS SELECT id, point FROM account");

    assertThat(write(Points.class, m -> m.one("UPDATE shown SET point = 100 WHERE id = 1")))
        .isOne();
    missed(m -> m.one("UPDATE shown SET point = 0"));

    assertPoints(100, 200, 300);
  }

  @Test
  void droppedUniqueIndexIsNeverReportedAsNothingWritten() {
    db.execute(
        "CREATE TABLE loose (id INT, n INT)",
        "CREATE UNIQUE INDEX loose_id ON loose (id)",
        "INSERT INTO loose VALUES (1, 0)");
    String sql = "UPDATE loose SET n = n + 1 WHERE id = 1";
    write(Points.class, m -> m.one(sql));
    db.execute(
        "DROP INDEX loose_id" + (setup.vendor().isMySqlFamily() ? " ON loose" : ""),
        "INSERT INTO loose VALUES (1, 1)");

    assertRefused(() -> write(Points.class, m -> m.one(sql)), "outcome is unknown");
    missed(m -> m.one(sql));

    assertThat(db.number("SELECT SUM(n) FROM loose")).isEqualTo(4);
  }

  @Test
  void statementIsJudgedAsOtherPluginsLeaveIt() {
    factory = factory(new Configuration(), new IdempotentInterceptor(), new Renaming());

    assertThat(write(Points.class, m -> m.one("UPDATE logical SET point = 100 WHERE id = 1")))
        .isOne();
    assertThat(missed(m -> m.one("UPDATE logical SET point = 100")).actual()).isEqualTo(3);
    assertThat(wrong(() -> write(Odd.class, m -> m.unprepared(200))).actual()).isEqualTo(2);
    assertThat(write(Points.class, m -> m.takeAll(List.of(new Take(1, 0), new Take(2, 2)))))
        .isEqualTo(2);
    inTransaction(ExecutorType.BATCH, m -> m.takeOne(new Take(3, 3)));
    write(Points.class, m -> m.tryGiven("r", "UPDATE logical SET point = 0 WHERE id = 9"));
    missed(m -> m.tryGiven("r", "UPDATE logical SET point = 0 WHERE id = 9"));

    assertPoints(100, 198, 297);
  }

  @Test
  void countThatAPluginHidesIsNoSuccess() {
    factory = factory(new Configuration(), new IdempotentInterceptor(), new Hiding());

    assertRefused(() -> write(Points.class, m -> m.take(new Take(9, 1))), "-2", "unknown");
    try (SqlSession session = factory.openSession()) {
      assertRefused(() -> mapper(session, Points.class).take(new Take(1, 1)), "unknown");
      assertRefused(session::commit, "cannot commit");
    }
    assertRefused(() -> write(Points.class, m -> m.takeAll(List.of(new Take(1, 1)))), "unknown");
    assertPoints(100, 200, 300);
  }

  @Intercepts(@Signature(type = StatementHandler.class, method = "update", args = Statement.class))
  static final class Hiding implements Interceptor {
    @Override
    public Object intercept(Invocation call) throws Throwable {
      call.proceed();
      return -2;
    }
  }

  @Test
  void redeclaredMethodKeepsTheAnnotation() {
    factory.getConfiguration().addMapper(Redeclared.class);

    wrong(() -> write(Redeclared.class, m -> m.take(new Take(1, 101))));
  }

  @Test
  void missClearsTheCacheThatMayHaveMisledTheCaller() {
    assertThat(write(Cached.class, m -> m.point(1))).isEqualTo(100);
    rivalWrites(1);

    try (SqlSession session = factory.openSession()) {
      wrong(() -> mapper(session, Cached.class).take(new Take(1, 1)));
    }

    assertThat(write(Cached.class, m -> m.point(1))).isEqualTo(-1);
  }

  @Test
  void missIsCountedAndNotRetried() {
    FakeFramework framework = new FakeFramework(factory);
    for (ExecutorType type : List.of(ExecutorType.SIMPLE, ExecutorType.BATCH)) {
      factory.getConfiguration().setDefaultExecutorType(type);
      wrong(
          () ->
              StaleRetry.defaults()
                  .inTransaction(
                      factory, session -> mapper(session, Points.class).take(new Take(1, 101))));
    }
    inTransaction(ExecutorType.SIMPLE, m -> m.take(new Take(1, 1)));

    assertThat(framework.events).containsExactly(Event.MISS, Event.MISS, Event.WRITE);
  }

  @Test
  void sixteenThreadsSellExactlyTheStock() {
    AtomicInteger sold = new AtomicInteger();
    AtomicInteger refused = new AtomicInteger();
    AtomicInteger inPairs = new AtomicInteger();
    AtomicInteger keys = new AtomicInteger();
    write(Points.class, m -> m.take(new Take(1, 0)));

    Race.run(
        16,
        thread -> {
          for (int i = 0; i < 10; i++) {
            Take one = new Take(thread + "-" + i, 1, 1);
            try {
              switch (thread % 4) {
                case 0 -> write(Points.class, m -> m.take(one));
                case 1 -> keys.addAndGet(write(Points.class, m -> m.takeOnce(one)));
                case 2 -> inTransaction(ExecutorType.BATCH, m -> m.takeOne(one));
                default ->
                    inPairs.addAndGet(
                        write(Points.class, m -> m.takeAll(List.of(one, new Take(2, 1)))) / 2);
              }
              sold.incrementAndGet();
            } catch (RowCountException soldOut) {
              refused.incrementAndGet();
            }
            Race.progress();
          }
        });

    assertThat(List.of(sold.get(), refused.get())).containsExactly(100, 60);
    assertPoints(0, 200 - inPairs.get(), 300);
    assertOrdersAndKeys(0, keys.get());
  }

  private void inTransaction(ExecutorType type, Consumer<Points> work) {
    try (SqlSession session = factory.openSession(type)) {
      work.accept(mapper(session, Points.class));
      session.commit();
    }
  }

  private RowCountException missed(ToIntFunction<Points> work) {
    return wrong(() -> write(Points.class, work));
  }

  private void duplicate(ToIntFunction<Points> work) {
    thrown(DuplicateRequestException.class, () -> write(Points.class, work));
  }

  private static RowCountException wrong(ThrowingCallable work) {
    return thrown(RowCountException.class, work);
  }

  private void assertPoints(Integer... points) {
    assertThat(db.rows("SELECT point FROM account ORDER BY id"))
        .map(row -> ((Number) row.get(0)).intValue())
        .containsExactly(points);
  }
}
