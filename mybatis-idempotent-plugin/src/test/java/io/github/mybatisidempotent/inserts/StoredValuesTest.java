package io.github.mybatisidempotent.inserts;

import static io.github.mybatisidempotent.OnDuplicate.SKIP;
import static io.github.mybatisidempotent.OnDuplicate.UPDATE;
import static io.github.mybatisidempotent.fixtures.Vendor.H2;
import static io.github.mybatisidempotent.fixtures.Vendor.POSTGRESQL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.InsertIfAbsent;
import io.github.mybatisidempotent.UniqueInsert;
import io.github.mybatisidempotent.fixtures.Race;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.math.BigDecimal;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CyclicBarrier;
import java.util.stream.Stream;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.SelectKey;
import org.apache.ibatis.type.JdbcType;
import org.apache.ibatis.type.StringTypeHandler;
import org.junit.jupiter.api.Test;

/** A resend finds what the first call stored, or that call is refused. */
class StoredValuesTest extends OnEachDatabase {
  interface Rules {
    /** Dynamic, since MyBatis 3.6 may find no type handler for an Object in static SQL. */
    String INSERT = "<script>INSERT INTO t (v) VALUES (#{v})<if test='false'>,</if></script>";

    String LIST =
        "<script>INSERT INTO t (v, w) VALUES <foreach collection='all' item='x' separator=','>(#{x}, #{w})</foreach></script>";

    @InsertIfAbsent(where = "v = #{v}", onDuplicate = SKIP)
    @Insert(INSERT)
    int offer(@Param("v") Object v);

    @InsertIfAbsent(where = "w = 1 OR v = #{v}", onDuplicate = SKIP)
    @Insert(INSERT)
    int offerUnderOr(@Param("v") Object v);

    @InsertIfAbsent(where = "v >= #{v} AND v <= #{v}", onDuplicate = SKIP)
    @Insert(INSERT)
    int offerInRange(@Param("v") Object v);

    @InsertIfAbsent(where = "#{v} <= v AND #{v} >= v", onDuplicate = SKIP)
    @Insert(INSERT)
    int offerInReversedRange(@Param("v") Object v);

    @InsertIfAbsent(where = "v BETWEEN #{v} AND #{v} AND #{v} BETWEEN v AND v", onDuplicate = SKIP)
    @Insert(INSERT)
    int offerBetween(@Param("v") Object v);

    @InsertIfAbsent(where = "v IN (#{v}, #{v})", onDuplicate = SKIP)
    @Insert(INSERT)
    int offerAmong(@Param("v") Object v);

    @InsertIfAbsent(where = "v = #{v}", onDuplicate = SKIP)
    @Insert("INSERT INTO t (v) VALUES (LOWER(#{v}))")
    int offerLowered(String v);

    @InsertIfAbsent(where = "v = #{v} AND w > #{since}", onDuplicate = SKIP)
    @Insert("INSERT INTO t (v, w) VALUES (#{v}, 5)")
    int offerSince(@Param("v") int v, @Param("since") Integer since);

    @InsertIfAbsent(where = "v = #{v} OR w = #{w}", onDuplicate = SKIP)
    @Insert("INSERT INTO t (v, w) VALUES (#{v}, #{w})")
    int offerEither(@Param("v") Integer v, @Param("w") Integer w);

    @InsertIfAbsent(where = "w = #{w}", onDuplicate = SKIP)
    @Insert(LIST)
    int offerGroup(@Param("all") List<Integer> all, @Param("w") int w);

    @InsertIfAbsent(where = "v = #{all[0]}", onDuplicate = SKIP)
    @Insert(LIST)
    int offerByFirst(@Param("all") List<Integer> all, @Param("w") int w);

    @InsertIfAbsent(where = "v = #{v}", onDuplicate = SKIP)
    @Insert("INSERT INTO t (v) SELECT w FROM t")
    int offerCopies(int v);

    @InsertIfAbsent(where = "v = #{team}", onDuplicate = SKIP)
    @SelectKey(statement = "SELECT 7", keyProperty = "team", before = true, resultType = long.class)
    @Insert("INSERT INTO t (v) VALUES (#{team})")
    int offerSelected(Member member);
  }

  interface Computed {
    @InsertIfAbsent(where = "LOWER(v) = #{v}", onDuplicate = SKIP)
    @Insert("INSERT INTO t (v) VALUES (#{v})")
    int byLowerCase(String v);

    @InsertIfAbsent(where = "v = REPLACE(#{v}, '-', '') AND w IS NULL", onDuplicate = SKIP)
    @Insert("INSERT INTO t (v) VALUES (#{v})")
    int byDigits(String v);

    @InsertIfAbsent(where = "w = 1 AND CAST(v AS DATE) = #{v}", onDuplicate = SKIP)
    @Insert("INSERT INTO t (v, w) VALUES (#{v}, 1)")
    int byDay(LocalDateTime v);

    @InsertIfAbsent(where = "v = #{v} OR w = #{w}", onDuplicate = SKIP)
    @Insert("INSERT INTO t (v, w) VALUES (REPLACE(#{v}, '-', ''), #{w})")
    int byEither(@Param("v") String v, @Param("w") int w);

    @InsertIfAbsent(where = "v = #{v} AND w = 0", onDuplicate = SKIP)
    @Insert("INSERT INTO t (v, w) VALUES (#{v}, #{w,jdbcType=INTEGER})")
    int withFlag(@Param("v") int v, @Param("w") Integer w);

    @InsertIfAbsent(where = "v = #{v} AND w = 0", onDuplicate = SKIP)
    @Insert("INSERT INTO t (v) VALUES (#{v})")
    int withoutFlag(int v);
  }

  /** Stands for encryption with a random IV. */
  public static final class Salting extends StringTypeHandler {
    @Override
    public void setNonNullParameter(
        PreparedStatement target, int index, String value, JdbcType type) throws SQLException {
      target.setString(index, UUID.randomUUID() + value);
    }
  }

  interface Salted {
    String VALUE = "#{v,typeHandler=io.github.mybatisidempotent.inserts.StoredValuesTest$Salting}";

    @InsertIfAbsent(where = "v = " + VALUE)
    @Insert("INSERT INTO t (v) VALUES (" + VALUE + ")")
    int byWhere(String v);

    @UniqueInsert(columns = "v")
    @Insert("INSERT INTO t (v) VALUES (" + VALUE + ")")
    int byIndex(@Param("v") String v);

    @InsertIfAbsent(where = "v = #{v}")
    @Insert("INSERT INTO t (v) VALUES (" + VALUE + ")")
    int byPlainWhere(@Param("v") String v);

    @UniqueInsert(columns = "v")
    @Insert("INSERT INTO t (v) VALUES (#{v})")
    int byRegistered(@Param("v") String v, @Param("unused") int unused);
  }

  interface Counting {
    @InsertIfAbsent(where = "v = #{v} AND (SELECT COUNT(*) FROM t x WHERE x.v = #{v}) >= 2")
    @Insert(Rules.INSERT)
    int atMostTwo(int v);

    @InsertIfAbsent(where = "v IN (select v FROM other WHERE w = #{v})")
    @Insert(Rules.INSERT)
    int byOtherTable(int v);
  }

  interface Indexed {
    @UniqueInsert(columns = "v")
    @Insert(Rules.INSERT)
    int add(int v);

    @UniqueInsert(columns = "v", onDuplicate = SKIP)
    @Insert(Rules.LIST)
    int offerAll(@Param("all") List<Integer> all, @Param("w") int w);

    @UniqueInsert(columns = "v", onDuplicate = UPDATE)
    @Insert("INSERT INTO t (v, w, b) VALUES (1, 1, #{bytes})")
    int saveBytes(@Param("bytes") InputStream bytes);

    @UniqueInsert(columns = "v", onDuplicate = UPDATE)
    @Insert(
        "INSERT INTO t (v, w, b) VALUES (1, 1, #{all,typeHandler=org.apache.ibatis.type.ArrayTypeHandler})")
    int saveArray(@Param("all") Integer[] all);

    @UniqueInsert(columns = "v")
    @Insert("INSERT INTO t (w) VALUES (1)")
    int addDefault();

    @UniqueInsert(columns = "email", onDuplicate = UPDATE)
    @Insert("INSERT INTO t (id, email, name) VALUES (#{id}, #{email}, #{name})")
    @Options(useGeneratedKeys = true, keyProperty = "id")
    int save(Member member);

    @UniqueInsert(columns = "email", onDuplicate = UPDATE)
    @Insert("INSERT INTO t (id, email) VALUES (#{id}, #{email})")
    @Options(keyProperty = "id")
    int saveWithoutGenerator(Member member);

    @UniqueInsert(columns = "email", onDuplicate = UPDATE)
    @Insert(
        "<script>INSERT INTO t (id, email, name) VALUES <foreach collection='list' item='m' separator=','>"
            + "(#{m.id}, #{m.email}, #{m.name})</foreach></script>")
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int saveAll(List<Member> members);

    @UniqueInsert(columns = "email", onDuplicate = SKIP)
    @Insert(
        "<script>INSERT INTO t (email) VALUES <foreach collection='list' item='m' separator=','>"
            + "(#{m.email})</foreach></script>")
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int offerNumbered(List<Member> members);

    @UniqueInsert(columns = "email")
    @Insert(
        "<script>INSERT INTO t (id, email) VALUES <foreach collection='list' item='m' separator=','>"
            + "(#{m.id}, #{m.email})</foreach></script>")
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int addAll(List<Member> members);

    @UniqueInsert(columns = "email", onDuplicate = UPDATE)
    @Insert(
        "<script>INSERT INTO t (email) VALUES <foreach collection='all' item='m' separator=','>"
            + "<if test='m.email != null'>(#{m.email})</if></foreach></script>")
    @Options(useGeneratedKeys = true, keyProperty = "all.id", keyColumn = "id")
    int saveThoseWithEmail(@Param("all") List<Member> members);
  }

  @Test
  void valueThatTheColumnRoundsIsFoundAgain() {
    String seconds = vendor.isMySqlFamily() ? "DATETIME" : "TIMESTAMP(0)";
    for (String time : List.of("10:00:00.123", "10:00:00.789", "23:59:59.789")) {
      Timestamp at = Timestamp.valueOf("2024-02-29 " + time);
      assertStoredOnce(seconds, at.toLocalDateTime());
      assertStoredOnce("DATE", java.util.Date.from(at.toInstant()));
    }
    assertStoredOnce("TIMESTAMP(2)", Timestamp.valueOf("2024-02-29 10:00:00.126"));
    assertStoredOnce("DECIMAL(10,2)", new BigDecimal("1.005"));
    assertStoredOnce("DECIMAL(10,2)", 1.005d);
  }

  @Test
  void valuesThatRoundAlikeTakeTurns() {
    create("t", "v DECIMAL(10,2)");
    Mappers app = new Mappers(db, Rules.class);
    CyclicBarrier together = new CyclicBarrier(4);
    Race.run(
        4,
        thread -> {
          for (int key = 0; key < 8; key++) {
            BigDecimal value = new BigDecimal(key + ".00" + thread);
            together.await();
            app.call(Rules.class, m -> m.offer(value));
            Race.progress();
          }
        });
    assertThat(count("t")).isEqualTo(8);
  }

  @Test
  void valueThatIsStoredAsAnotherIsRefusedAndTheTransactionGoesOn() {
    create("t", "v VARCHAR(9)");
    new Mappers(db, Rules.class)
        .commit(
            Rules.class,
            m -> {
              assertThat(m.offerLowered("bob") + m.offerLowered("bob")).isOne();
              if (!vendor.isMySqlFamily()) { // Their collations ignore case.
                assertRefused(() -> m.offerLowered("Ann"), "Rules.offerLowered", "does not keep");
              }
            });
    assertThat(count("t")).isOne();
    create("t", "v INT");
    assertRefused(
        () -> new Mappers(db, Rules.class).call(Rules.class, m -> m.offer(1.4d)), "does not keep");
    assertThat(count("t")).isZero();
  }

  @Test
  void valueThatATriggerChangesIsRefused() {
    assumeTrue(vendor != H2);
    create("t", "v INT");
    beforeInsert("NEW.v = ABS(NEW.v)", "");
    new Mappers(db, Rules.class)
        .commit(
            Rules.class,
            m -> {
              assertRefused(() -> m.offer(-2), "does not keep");
              assertThat(m.offer(1) + m.offer(1)).isOne();
            });
    assertThat(count("t")).isOne();
  }

  @Test
  void nullIsRefusedOnlyIfNothingCouldMatch() {
    create("t", "v INT, w INT");
    new Mappers(db, Rules.class)
        .commit(
            Rules.class,
            m -> {
              assertRefused(() -> m.offerSince(1, null), "with NULL");
              assertRefused(() -> m.offerEither(null, null), "with NULL");
              assertThat(m.offerSince(1, 4) + m.offerSince(1, 4)).isOne();
              assertThat(m.offerEither(2, null) + m.offerEither(2, null)).isOne();
            });
    assertThat(count("t")).isEqualTo(2);
  }

  @Test
  void valueThatDiffersEachTimeIsRefused() {
    create("t", "v VARCHAR(50) NOT NULL UNIQUE");
    Mappers app = new Mappers(db, Salted.class);
    assertRefused(() -> app.call(Salted.class, m -> m.byWhere("a")), "another value each time");
    assertRefused(() -> app.call(Salted.class, m -> m.byIndex("a")), "another value each time");
    assertThat(count("t")).isZero();
  }

  @Test
  void handlerThatOnlyTheInsertNamesMustGiveTheSameValueEachTime() {
    create("t", "v VARCHAR(50) NOT NULL");
    assertRefused(
        () -> new Mappers(db, Salted.class).call(Salted.class, m -> m.byPlainWhere("a")),
        "another value each time");
  }

  @Test
  void handlerThatIsRegisteredForTheTypeMustGiveTheSameValueEachTime() {
    create("t", "v VARCHAR(50) NOT NULL UNIQUE");
    Mappers app = new Mappers(db);
    app.configuration.getTypeHandlerRegistry().register(String.class, new Salting());
    app.configuration.addMapper(Salted.class);
    assertRefused(
        () -> app.call(Salted.class, m -> m.byRegistered("a", 0)), "another value each time");
  }

  @Test
  void valueThatAFunctionInTheWhereWouldMissIsRefused() {
    create("t", "v VARCHAR(9), w INT");
    new Mappers(db, Computed.class)
        .commit(
            Computed.class,
            m -> {
              assertThat(m.byLowerCase("bob") + m.byLowerCase("bob")).isOne();
              assertThat(m.byDigits("12") + m.byDigits("1-2")).isOne();
              assertRefused(() -> m.byDigits("3-4"), "Computed.byDigits", "does not keep");
              if (!vendor.isMySqlFamily()) { // Their collations ignore case.
                assertRefused(() -> m.byLowerCase("Ann"), "does not keep");
              }
            });
    assertThat(count("t")).isEqualTo(2);
    create("t", "v TIMESTAMP NULL, w INT");
    LocalDateTime midnight = LocalDateTime.of(2024, 2, 29, 0, 0);
    new Mappers(db, Computed.class)
        .commit(
            Computed.class,
            m -> {
              assertRefused(() -> m.byDay(midnight.plusHours(9)), "does not keep");
              assertThat(m.byDay(midnight) + m.byDay(midnight)).isOne();
            });
  }

  @Test
  void changedValueIsAcceptedIfAnotherTermFindsTheRow() {
    create("t", "v VARCHAR(9), w INT");
    new Mappers(db, Computed.class)
        .commit(
            Computed.class, m -> assertThat(m.byEither("1-2", 5) + m.byEither("1-2", 5)).isOne());
  }

  @Test
  void rowThatLeavesAColumnOfTheWhereNullIsRefused() {
    create("t", "v INT, w INT");
    new Mappers(db, Computed.class)
        .commit(
            Computed.class,
            m -> {
              assertThat(m.withFlag(1, 0) + m.withFlag(1, 0) + m.withFlag(2, 1)).isEqualTo(2);
              assertRefused(() -> m.withFlag(3, null), "Computed.withFlag", "has NULL in");
              assertRefused(() -> m.withoutFlag(3), "has NULL in");
            });
    assertThat(count("t")).isEqualTo(2);
    create("t", "v INT, w INT DEFAULT 0");
    new Mappers(db, Computed.class)
        .commit(Computed.class, m -> assertThat(m.withoutFlag(3) + m.withoutFlag(3)).isOne());
  }

  @Test
  void setThatTheColumnReordersIsRefused() {
    assumeTrue(vendor.isMySqlFamily());
    create("t", "v SET('a', 'b')");
    assertRefused(
        () -> new Mappers(db, Rules.class).call(Rules.class, m -> m.offer("b,a")), "does not keep");
  }

  @Test
  void everyNewRowOfAListGivesItsElementItsId() {
    create("t", "id " + vendor.identity() + ", email VARCHAR(9) NOT NULL UNIQUE");
    List<Member> members = members("a", "b", "c");
    new Mappers(db, Indexed.class).commit(Indexed.class, m -> m.offerNumbered(members));
    assertThat(members).extracting(member -> member.id).containsExactly(1L, 2L, 3L);
  }

  @Test
  void listThatBringsIdsForAnIdentityColumnKeepsThem() {
    create("t", "id " + vendor.identity() + ", email VARCHAR(9) NOT NULL UNIQUE, name VARCHAR(9)");
    List<Member> members = members("a", "b");
    members.get(0).id = 100L;
    members.get(1).id = 200L;
    new Mappers(db, Indexed.class).commit(Indexed.class, m -> m.saveAll(members));
    assertThat(members).extracting(member -> member.id).containsExactly(100L, 200L);
  }

  @Test
  void listWithSomeIdsIsWrittenWithTheRightOnesOrNotAtAll() {
    assumeTrue(vendor.isMySqlFamily());
    create("t", "id " + vendor.identity() + ", email VARCHAR(9) NOT NULL UNIQUE");
    List<Member> first = members("a", "b", "c");
    first.get(1).id = 50L;
    List<Member> second = members("d", "a");
    second.get(1).id = 90L;
    new Mappers(db, Indexed.class)
        .commit(
            Indexed.class,
            m -> {
              assertThat(m.addAll(first)).isEqualTo(3);
              assertThatThrownBy(() -> m.addAll(second))
                  .isInstanceOf(DuplicateRequestException.class);
            });
    assertThat(first).extracting(member -> member.id).containsExactly(1L, 50L, 51L);
    assertThat(second).extracting(member -> member.id).containsExactly(null, 90L);
    assertThat(count("t")).isEqualTo(3);
  }

  @Test
  void listThatLeavesAnElementOutGivesNoneAnothersId() {
    create("t", "id " + vendor.identity() + ", email VARCHAR(9) NOT NULL UNIQUE");
    List<Member> members = members(null, "a", "b");
    new Mappers(db, Indexed.class)
        .commit(
            Indexed.class,
            m -> {
              Throwable refusal = catchThrowable(() -> m.saveThoseWithEmail(members));
              assertThat(members).extracting(member -> member.id).containsOnlyNulls();
              assertThat(refusal).hasMessageContaining("2 rows for 3 elements");
              assertThat(m.saveThoseWithEmail(members.subList(1, 3))).isEqualTo(2);
            });
    assertThat(members).extracting(member -> member.id).containsExactly(null, 1L, 2L);
  }

  @Test
  void upsertGivesTheKeyOfARowWhoseUpdateATriggerSuppresses() {
    assumeTrue(vendor == POSTGRESQL);
    create("t", "id BIGINT, email VARCHAR(9) NOT NULL UNIQUE, name VARCHAR(9)");
    db.execute(
        "CREATE TRIGGER quiet BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()",
        "INSERT INTO t VALUES (1, 'a', NULL)");
    List<Member> members = members("a", "b");
    members.get(0).id = 1L;
    members.get(1).id = 2L;
    new Mappers(db, Indexed.class).commit(Indexed.class, m -> m.saveAll(members));
    assertThat(members).extracting(member -> member.id).containsExactly(1L, 2L);
  }

  @Test
  void upsertOnAPartialIndexGivesTheKeyOfTheRowThatItWrote() {
    assumeTrue(vendor == POSTGRESQL);
    create("t", "id BIGINT PRIMARY KEY, email VARCHAR(9) NOT NULL");
    db.execute(
        "CREATE UNIQUE INDEX live ON t (email) WHERE id > 0", "INSERT INTO t VALUES (-1, 'a')");
    Mappers app = new Mappers(db, Indexed.class);
    List<Long> ids = new ArrayList<>();
    for (long id : new long[] {1, 2, -2}) {
      Member member = new Member("a", null, null).withId(id);
      app.call(Indexed.class, m -> m.saveWithoutGenerator(member));
      ids.add(member.id);
    }
    assertThat(ids).containsExactly(1L, 1L, -2L);
  }

  @Test
  void subqueryIsRefused() {
    assertRefused(
        () -> new Mappers(db, Counting.class).call(Counting.class, m -> m.atMostTwo(1)),
        "Counting.atMostTwo: The where has a subquery",
        "Counting.byOtherTable: The where has a subquery");
  }

  @Test
  void everyRowOfAnInsertHasToMatchTheWhere() {
    create("t", "v INT, w INT");
    new Mappers(db, Rules.class)
        .commit(
            Rules.class,
            m -> {
              assertThat(m.offerGroup(List.of(1, 2), 9)).isEqualTo(2);
              assertThat(m.offerGroup(List.of(1, 2), 9)).isZero();
              assertRefused(() -> m.offerByFirst(List.of(3, 1), 8), "covers only 1");
              assertRefused(() -> m.offerCopies(4), "covers only 0");
            });
    assertThat(count("t")).isEqualTo(2);
  }

  @Test
  void whereSeesWhatASelectKeyGives() {
    create("t", "v BIGINT");
    Member first = new Member("a", null, null);
    Member again = new Member("a", null, null);
    again.team = 1L;
    new Mappers(db, Rules.class)
        .commit(
            Rules.class, m -> assertThat(m.offerSelected(first) + m.offerSelected(again)).isOne());
    assertThat(List.of(first.team, again.team)).containsExactly(7L, 1L);
  }

  @Test
  void upsertGivesTheRowsKeyWhereIdsAreAssigned() {
    create("t", "id BIGINT PRIMARY KEY, email VARCHAR(9) NOT NULL UNIQUE, name VARCHAR(9)");
    Mappers app = new Mappers(db, Indexed.class);
    List<Member> saved = new ArrayList<>();
    for (long id : new long[] {100, 200, 300}) {
      Member ann = new Member("ann", null, id == 100 ? "Ann" : "Anna").withId(id);
      app.commit(Indexed.class, m -> assertThat(m.save(ann)).isOne());
      saved.add(ann);
    }
    List<Member> list =
        List.of(new Member("bob", null, "B").withId(400), new Member("ann", null, "A").withId(500));
    app.commit(Indexed.class, m -> assertThat(m.saveAll(list)).isEqualTo(2));
    saved.addAll(list);
    saved.add(new Member("bob", null, null).withId(600));
    app.call(Indexed.class, m -> m.saveWithoutGenerator(saved.get(5)));
    assertThat(saved)
        .extracting(member -> member.id)
        .containsExactly(100L, 100L, 100L, 400L, 100L, 400L);
  }

  @Test
  void streamsAndArraysSurviveASecondStatement() {
    String columns = "w INT UNIQUE, v INT NOT NULL UNIQUE, b ";
    create("t", columns + (vendor == POSTGRESQL ? "OID" : "VARBINARY(9)"));
    new Mappers(db, Indexed.class)
        .commit(
            Indexed.class,
            m -> {
              m.saveBytes(new ByteArrayInputStream(new byte[] {1}));
              m.saveBytes(new ByteArrayInputStream(new byte[] {2, 3}));
            });
    assertThat(
            db.rows(vendor == POSTGRESQL ? "SELECT lo_get(b) FROM t" : "SELECT b FROM t")
                .get(0)
                .get(0))
        .isEqualTo(new byte[] {2, 3});
    if (!vendor.isMySqlFamily()) {
      create("t", columns + "INT ARRAY");
      new Mappers(db, Indexed.class)
          .commit(
              Indexed.class,
              m -> {
                m.saveArray(new Integer[] {1});
                m.saveArray(new Integer[] {2, 3});
              });
      assertThat(db.number("SELECT b[2] FROM t")).isEqualTo(3);
    }
  }

  @Test
  void keyLeftToADefaultOfNullIsRefused() {
    create("t", "v VARCHAR(9) DEFAULT NULL UNIQUE, w INT");
    assertRefused(
        () -> new Mappers(db, Indexed.class).call(Indexed.class, Indexed::addDefault), "no value");
  }

  @Test
  void rowThatATriggerSendsElsewhereIsRefusedAndUndone() {
    assumeTrue(vendor == POSTGRESQL);
    create("elsewhere", "v INT");
    create("t", "v INT NOT NULL UNIQUE, w INT");
    beforeInsert(
        "NEW.w = 1",
        "IF NEW.v > 9 THEN INSERT INTO elsewhere VALUES (NEW.v); RETURN NULL; END IF;");
    Mappers app = new Mappers(db, Indexed.class, Rules.class);
    app.commit(
        Indexed.class,
        m -> {
          assertThat(m.add(1)).isOne();
          assertThatThrownBy(() -> m.add(1)).isInstanceOf(DuplicateRequestException.class);
          assertRefused(() -> m.add(10), "Indexed.add", "sent it elsewhere");
          assertRefused(() -> m.offerAll(List.of(2, 1, 10), 0), "sent it elsewhere");
          assertThat(m.offerAll(List.of(1, 3), 0)).isOne();
        });
    assertRefused(() -> app.call(Indexed.class, m -> m.add(10)), "sent it elsewhere");
    app.commit(Rules.class, m -> assertRefused(() -> m.offer(10), "sent it elsewhere"));
    assertThat(List.of(count("t"), count("elsewhere"))).containsExactly(2L, 0L);
  }

  private static List<Member> members(String... emails) {
    return Stream.of(emails).map(email -> new Member(email, null, null)).toList();
  }

  private void beforeInsert(String assignment, String more) {
    String start = "CREATE TRIGGER adjust BEFORE INSERT ON t FOR EACH ROW ";
    if (vendor == POSTGRESQL) {
      db.execute(
          "CREATE OR REPLACE FUNCTION adjust() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
              + assignment
              + "; "
              + more
              + " RETURN NEW; END $$",
          start + "EXECUTE FUNCTION adjust()");
    } else {
      db.execute(start + "SET " + assignment);
    }
  }

  private void assertStoredOnce(String type, Object value) {
    create("t", "v " + type + " NULL, w INT");
    new Mappers(db, Rules.class)
        .commit(
            Rules.class,
            m ->
                assertThat(
                        List.of(
                            m.offer(value),
                            m.offer(value),
                            m.offerUnderOr(value),
                            m.offerInRange(value),
                            m.offerInReversedRange(value),
                            m.offerBetween(value),
                            m.offerAmong(value)))
                    .as("%s in %s", value, type)
                    .containsExactly(1, 0, 0, 0, 0, 0, 0));
  }
}
