package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.HeldVersionTest.Row;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.cursor.Cursor;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.RowBounds;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The rarer forms of statement on a declared table: queries that write, several rows, odd values.
 */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class DeclaredStatementsTest extends Contract {
  static final String RETURNING = HeldVersionTest.UPDATE + " RETURNING version";

  interface Rows {
    @Update(HeldVersionTest.UPDATE)
    int save(Row row);

    @Select(RETURNING)
    List<Long> saveReturning(Row row);

    @Select(RETURNING)
    List<Long> saveReturningSome(Row row, RowBounds bounds);

    @Select(RETURNING)
    Cursor<Long> saveIntoCursor(Row row);

    @Update(
        "UPDATE account SET point = 9 WHERE id = #{one.id}; UPDATE account SET point = 9 WHERE id = #{other.id}")
    int saveBoth(@Param("one") Row one, @Param("other") Row other);

    @Update(
        "<script>UPDATE account SET point = 9 WHERE id IN (SELECT k.id FROM (<foreach collection='list' item='row' separator=' UNION ALL '>"
            + "SELECT #{row.point} + 0 AS point, #{row.id} + 0 AS id</foreach>) k)</script>")
    int saveJoined(List<Row> rows);

    @Update(
        "<script>UPDATE account SET point = 9 WHERE point IN (SELECT k.point FROM (<foreach collection='list' item='row' separator=' UNION ALL '>"
            + "SELECT #{row.point} + 91 AS point</foreach>) k)</script>")
    int saveByPoints(List<Row> rows);

    @Update(
        "<script>UPDATE account SET point = 9 WHERE id IN (<foreach collection='list' item='row' separator=','>#{row.id}</foreach>)</script>")
    int saveAll(List<Row> rows);

    @Update("UPDATE account SET point = 9, version = #{version} WHERE name = 'a'")
    int assignVersion(Row row);

    @Update("UPDATE account SET point = 9 /* #{point} */ WHERE id = #{id}")
    int valueInAComment(Row row);

    @Insert("INSERT INTO account (id, point, version) VALUES (#{id}, 9, NULL)")
    int insertNull(Row row);

    @Insert("INSERT INTO account (id, point, version) VALUES (#{id}, 9, DEFAULT)")
    int insertDefault(Row row);

    @Insert("INSERT INTO account (id, point, version) VALUES (#{id}, 9, #{at} + 1)")
    int insertComputed(@Param("id") long id, @Param("at") Long at);

    @Insert("INSERT INTO account (id, point) VALUES (#{id}, 9)")
    int insertBare(long id);

    @Insert(
        "<script>INSERT INTO account (id, point) VALUES <foreach collection='list' item='row' separator=','>"
            + "<if test='row != null and row.id > 0'>(#{row.id}, #{row.point})</if></foreach></script>")
    int insertSome(List<Row> rows);

    @Update(HeldVersionTest.UPDATE)
    int saveEach(@Each List<Row> rows);

    @DedupInsert(scope = "save", key = "request")
    @Update("UPDATE account SET point = 9 WHERE id = #{row.id}")
    int saveEachOnce(@Param("request") String request, @Each @Param("row") Row[] rows);
  }

  interface Guards {
    @VersionGuarded
    @Update("UPDATE ACCOUNT SET point = 0 WHERE id = #{id}")
    int save(Row row);

    @VersionGuarded(column = "amount", property = "point")
    @Update("UPDATE orders SET tenant_id = 0 WHERE id = #{id}")
    int other(Row row);
  }

  @BeforeEach
  void declare() {
    use(IdempotentInterceptor.builder());
  }

  private void use(IdempotentInterceptor.Builder settings) {
    factory = factory(new Configuration(), settings.versionedTables("account").build());
    factory.getConfiguration().addMapper(Rows.class);
  }

  @Test
  void updateThatReturnsRowsIsChecked() {
    assumeTrue(setup.vendor() == Vendor.POSTGRESQL);
    Row row = new Row(1, 7L);
    assertThat(this.<Rows, List<Long>>call(Rows.class, m -> m.saveReturning(row)))
        .containsExactly(8L);
    assertThat(row.version).isEqualTo(8);
    stale(() -> call(Rows.class, m -> m.saveReturning(new Row(1, 7L))));
  }

  @Test
  void checkedUpdateWhoseCountWouldBeHiddenIsRefused() {
    assertRefused(() -> call(Rows.class, m -> m.saveIntoCursor(new Row(1, 7L))), "cursor");
    assertRefused(
        () -> call(Rows.class, m -> m.saveReturningSome(new Row(1, 7L), new RowBounds(0, 1))),
        "RowBounds");
    assertAccount(1, 100, 7);
  }

  @Test
  void versionsOfTwoRowsInOneStringAreRefused() {
    assertRefused(
        () -> write(Rows.class, m -> m.saveBoth(new Row(1, 7L), new Row(2, 6L))), "several rows");
    assertAccount(1, 100, 7);
  }

  @Test
  void listThatBringsItsKeysAsADerivedTableIsRefused() {
    List<Row> rows = List.of(new Row(1, 6L), new Row(2, 7L));
    assertRefused(() -> write(Rows.class, m -> m.saveJoined(rows)), "@Each");
    assertThat(write(Rows.class, m -> m.saveByPoints(rows))).isOne();
    assertAccount(1, 9, 8);
  }

  @Test
  void listIsRaisedUncheckedOnlyIfAllItsVersionsAreNull() {
    use(IdempotentInterceptor.builder().raiseOnNullVersion("account"));
    assertRefused(
        () -> write(Rows.class, m -> m.saveAll(List.of(new Row(1, null), new Row(2, 6L)))),
        "@Each");
    assertThat(write(Rows.class, m -> m.saveAll(List.of(new Row(1, null), new Row(2, null)))))
        .isEqualTo(2);
    assertAccount(2, 9, 8);
  }

  @Test
  void eachIsRaisedUncheckedOnlyIfAllItsVersionsAreNull() {
    List<Row> fresh = List.of(new Row(1, null), new Row(2, null));
    assertRefused(() -> write(Rows.class, m -> m.saveEach(fresh)), "null");

    use(IdempotentInterceptor.builder().raiseOnNullVersion("account"));
    assertRefused(
        () -> write(Rows.class, m -> m.saveEach(List.of(new Row(1, null), new Row(2, 6L)))),
        "index 0");
    stale(() -> write(Rows.class, m -> m.saveEach(List.of(new Row(1, 7L), new Row(2, 6L)))));
    assertThat(write(Rows.class, m -> m.saveEach(fresh))).isEqualTo(2);
    assertThat(write(Rows.class, m -> m.saveEachOnce("r", fresh.toArray(Row[]::new)))).isEqualTo(2);
    assertAccount(1, 9, 9);
    assertAccount(2, 9, 9);
    assertThat(fresh).allMatch(row -> row.version == null);
  }

  @Test
  void loopThatLeavesElementsOutGivesEachRowItsOwnObjectsVersion() {
    List<Row> rows =
        Arrays.asList(
            null, new Row(10, null), new Row(0, null), new Row(11, 4L), new Row(12, null));
    assertThat(write(Rows.class, m -> m.insertSome(rows))).isEqualTo(3);
    assertThat(rows.subList(1, 5)).map(row -> row.version).containsExactly(0L, null, 4L, 0L);
    assertThat(db.number("SELECT version FROM account WHERE id = 11")).isEqualTo(4);
    assertThat(write(Rows.class, m -> m.save(rows.get(4)))).isOne();
  }

  @Test
  void listThatStartsWithNullStillShowsItsVersions() {
    assertRefused(
        () -> write(Rows.class, m -> m.saveAll(Arrays.asList(null, new Row(2, 6L)))), "@Each");
  }

  @Test
  void versionThatIsOnlyAssignedIsChecked() {
    stale(() -> write(Rows.class, m -> m.assignVersion(new Row(1, 6L))));
    Row row = new Row(1, 7L);
    assertThat(write(Rows.class, m -> m.assignVersion(row))).isOne();
    assertThat(row.version).isEqualTo(8);
  }

  @Test
  void valueInACommentIsRefused() {
    assertRefused(() -> write(Rows.class, m -> m.valueInAComment(new Row(1, 7L))), "placeholders");
  }

  @Test
  void versionIsCheckedAsTheCallerPassedItThoughAPluginRaisesItFirst() {
    factory.getConfiguration().addInterceptor(new RaisesEarly());
    Row row = new Row(1, 7L);
    assertThat(write(Rows.class, m -> m.save(row))).isOne();
    assertThat(row.version).isEqualTo(8);
    stale(() -> write(Rows.class, m -> m.save(new Row(1, 7L))));
    assertAccount(1, 9, 8);
  }

  @Test
  void newRowWithNullOrDefaultForItsVersionGetsItsObjects() {
    write(
        Rows.class,
        m ->
            m.insertNull(new Row(10, 3L))
                + m.insertDefault(new Row(11, 4L))
                + m.insertComputed(12, 4L)
                + m.insertBare(13));
    assertAccount(10, 9, 3);
    assertAccount(11, 9, 4);
    assertAccount(12, 9, 5);
    assertThat(db.number("SELECT COUNT(*) FROM account WHERE id = 13 AND version IS NULL")).isOne();
  }

  @Test
  void coverageListsATableOnceHoweverItIsSpelled() {
    factory.getConfiguration().addMapper(Guards.class);
    assertThat(VersionCoverage.of(factory).tables())
        .map(VersionCoverage.Table::name)
        .containsExactly("account", "orders");
  }

  @Test
  void coverageLearnsFromACallThatAStatementIsChecked() {
    String id = HeldVersionTest.Rows.class.getName() + ".run";
    factory.getConfiguration().addMapper(HeldVersionTest.Rows.class);
    assertThat(VersionCoverage.of(factory).tables().get(0).writers()).doesNotContainKey(id);
    Map<String, Object> row = row(HeldVersionTest.UPDATE, "id", 1, "point", 9, "version", 7);
    write(HeldVersionTest.Rows.class, m -> m.run(row));
    assertThat(VersionCoverage.of(factory).tables().get(0).writers())
        .containsEntry(id, VersionCoverage.Treatment.CHECKED);
  }

  @Test
  void catalogIsReadOnlyForTheFirstCalls() {
    factory.getConfiguration().addMapper(OtherNamesTest.Any.class);
    Row row = new Row(1, 7L);
    for (int amount = 1; amount <= 2; amount++) {
      String sql = "UPDATE orders SET amount = " + amount;
      spy.seen.clear();
      write(Rows.class, m -> m.save(row));
      write(OtherNamesTest.Any.class, m -> m.run(row(sql)));
    }
    assertThat(spy.seen).hasSize(2).allMatch(sql -> sql.startsWith("UPDATE"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      PRIMARY KEY (tenant_id, seat_no) | seat_no = #{seatNo}                     | true
      PRIMARY KEY (hall, seat_no)      | hall = 'a' AND seat_no = #{seatNo}      | true
      PRIMARY KEY (hall, seat_no)      | hall = #{hall} AND seat_no = #{seatNo}  | true
      PRIMARY KEY (hall, seat_no)      | seat_no = #{seatNo}                     | false
      PRIMARY KEY (hall, seat_no)      | hall = #{hall} AND seat_no > 0          | false
      PRIMARY KEY (id, hall)           | id = #{id}                              | true
      UNIQUE (id, hall)                | id = #{id}                              | false
      PRIMARY KEY (id), UNIQUE (code)  | code = #{code}                          | true
      PRIMARY KEY (id)                 | code = #{code}                          | false
      CHECK (id > 0)                   | code = #{code}                          | true
      """)
  void objectHoldsTheVersionIfItGivesAKeyOfTheTable(String keys, String where, boolean checked) {
    db.execute(
        "DROP TABLE IF EXISTS seat",
        "CREATE TABLE seat (tenant_id INT, hall VARCHAR(9), seat_no INT, id INT, code VARCHAR(9), taken INT, version INT, "
            + keys
            + ")",
        "INSERT INTO seat VALUES (1, 'a', 2, 3, 'c', 0, 7)");
    factory =
        factory(
            new Configuration(), IdempotentInterceptor.builder().versionedTables("seat").build());
    Map<String, Object> seat =
        row(
            "UPDATE seat SET taken = 1 WHERE " + where,
            "hall",
            "a",
            "seatNo",
            2,
            "id",
            3,
            "code",
            "c",
            "version",
            6);
    if (checked) {
      stale(() -> write(OtherNamesTest.Any.class, m -> m.run(seat)));
    } else {
      write(OtherNamesTest.Any.class, m -> m.run(seat));
    }
    assertThat(db.number("SELECT version FROM seat")).isEqualTo(checked ? 7 : 8);
  }
}
