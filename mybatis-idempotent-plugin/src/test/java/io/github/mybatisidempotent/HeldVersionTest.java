package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.github.pagehelper.Page;
import com.github.pagehelper.PageHelper;
import com.github.pagehelper.PageInterceptor;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.function.ToIntBiFunction;
import java.util.function.ToIntFunction;
import java.util.stream.LongStream;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Result;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.SelectKey;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.mapping.StatementType;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Finds the version of a declared table's row, and no other, however the mapper passes its key. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class HeldVersionTest extends Contract {
  static class Row {
    Long id;
    int point = 9;
    Long version;
    int found;

    Row(long id, Long version) {
      this.id = id;
      this.version = version;
    }
  }

  record Key(long id) {}

  record Keyed(Key key, long version) {}

  record Family(List<Row> rows) {}

  /** Another entity, which lists accounts. */
  record Club(long id, long version, List<Long> members) {}

  /** Another entity, which refers to an account. */
  static class Payment {
    long id = 2;
    long accountId = 10;
    Key account = new Key(1);
    Long version;
  }

  static final String INSERT = "INSERT INTO account (id, point) VALUES (#{id}, #{point})";
  static final String UPDATE = "UPDATE account SET point = #{point} WHERE id = #{id}";
  static final String COUNT = "SELECT COUNT(*) FROM account WHERE id = #{id}";
  static final String EITHER =
      "<script><if test='found == 0'>"
          + INSERT
          + "</if><if test='found > 0'>"
          + UPDATE
          + "</if></script>";

  interface Rows {
    @Update(
        "<script><choose><when test='version == null'>"
            + INSERT
            + "</when><otherwise>"
            + UPDATE
            + "</otherwise></choose></script>")
    int put(Row row);

    @SelectKey(statement = COUNT, keyProperty = "found", before = true, resultType = int.class)
    @Update(EITHER)
    int countAndUpdate(Row row);

    @SelectKey(statement = COUNT, keyProperty = "found", before = true, resultType = int.class)
    @Insert(EITHER)
    int countAndInsert(Row row);

    @Update("UPDATE account SET point = 9 WHERE id = ${id}")
    int saveByText(Row row);

    @Update("UPDATE account SET point = 9 WHERE `id`='${ row.id }'")
    int saveByQuotedText(@Param("row") Row row);

    @Update("UPDATE account SET point = 9 WHERE name = 'a' AND version = ${version}")
    @Options(statementType = StatementType.STATEMENT)
    int checkByText(Row row);

    @Update(
        "<script><bind name='key' value='row.id'/>UPDATE account SET point = 9 WHERE id = #{key}</script>")
    int saveByBoundKey(@Param("row") Row row);

    @Update(
        "<script><bind name='it' value='_parameter'/>UPDATE account SET point = 9 WHERE id = #{it.id}</script>")
    int saveBoundObject(Row row);

    @Update("UPDATE account SET point = 9 WHERE (tenant_id, id) = (1, #{id})")
    int saveByPair(Row row);

    @Update("UPDATE account SET point = 9 WHERE id = #{key.id}")
    int saveKeyed(Keyed row);

    @Update("UPDATE account SET point = 9 WHERE id = #{key.id}")
    int saveKey(@Param("key") Key key, @Param("version") long version);

    @Update("UPDATE account SET id = #{id} WHERE id = #{oldId}")
    int move(Map<String, Object> row);

    @Update("UPDATE account SET point = 9 WHERE id = #{account.id}")
    int pay(Payment payment);

    @Update("UPDATE account SET point = 9 WHERE id = #{accountId}")
    int payByMap(Map<String, Object> payment);

    @Update(
        "<script>UPDATE account SET point = 9 WHERE id IN <foreach collection='rows' item='row' open='(' separator=',' close=')'>#{row.id}</foreach></script>")
    int saveFamily(Family family);

    @Update(
        "<script>UPDATE account SET point = 9 WHERE id IN <foreach collection='keys' item='key' open='(' separator=',' close=')'>#{key.id}</foreach></script>")
    int saveKeys(@Param("keys") List<Key> keys, @Param("others") List<Row> others);

    @Insert(
        "<script>INSERT INTO account (id, point) VALUES <foreach collection='rows' item='row' separator=','>(#{row.id}, #{row.point})</foreach></script>")
    int insertFamily(Family family);

    @Insert("INSERT INTO account (id, point, version) VALUES (#{id}, #{point}, 1)")
    int insertAtOne(Row row);

    @Insert("INSERT INTO account (id, point) VALUES (${id}, ${point})")
    int insertByText(Row row);

    @Insert("INSERT INTO account (id, point, version) VALUES (#{accountId}, 0, 1)")
    int openFor(Payment payment);

    @Update(
        "<script>UPDATE account SET point = 9 WHERE id IN <foreach collection='members' item='id' open='(' separator=',' close=')'>#{id}</foreach></script>")
    int reward(Club club);

    @Update(
        "<script>UPDATE account SET point = 9 WHERE id IN (0 <foreach collection='list' item='family'><foreach collection='family.rows' item='row'>, #{ row.id }</foreach></foreach>)</script>")
    int saveFamilies(List<Family> families);

    @Update("${sql}")
    int run(Map<String, Object> row);
  }

  @BeforeEach
  void declare() {
    factory =
        factory(
            new Configuration(),
            IdempotentInterceptor.builder().versionedTables("account").build());
    factory.getConfiguration().addMapper(Rows.class);
  }

  private int rows(ToIntFunction<Rows> work) {
    return write(Rows.class, work);
  }

  private void assertChecked(ToIntBiFunction<Rows, Row> save) {
    long read = db.number("SELECT version FROM account WHERE id = 1");
    Row row = new Row(1, read);
    assertThat(rows(m -> save.applyAsInt(m, row))).isOne();
    assertThat(row.version).isEqualTo(read + 1);
    stale(() -> rows(m -> save.applyAsInt(m, new Row(1, read))));
    assertAccount(1, 9, read + 1);
  }

  @Test
  void updateInAnotherBranchThanAnInsertIsChecked() {
    assertChecked(Rows::put);
  }

  @Test
  void updateThatASelectKeyChoosesIsChecked() {
    assertChecked(Rows::countAndUpdate);
    assertChecked(Rows::countAndInsert);

    Row fresh = new Row(10, null);
    try (SqlSession session = factory.openSession(ExecutorType.BATCH)) {
      session.getMapper(Rows.class).countAndInsert(fresh);
      session.getMapper(Rows.class).countAndInsert(new Row(11, null));
      assertThat(session.flushStatements()).hasSize(1);
      session.getMapper(Rows.class).countAndInsert(fresh);
      session.commit();
    }
    assertAccount(10, 9, 1);
  }

  @Test
  void annotatedMethodStillInsertsBesideABranchThatUpdates() {
    interface Counted {
      @ExpectRows
      @Update(EITHER)
      int put(Row row);
    }
    assertThat(write(Counted.class, m -> m.put(new Row(10, null)))).isOne();
    Row stored = new Row(1, 6L);
    stored.found = 1;
    assertRefused(() -> write(Counted.class, m -> m.put(stored)), "@VersionGuarded");
  }

  @Test
  void coverageHasTheUpdateOfEachBranch() {
    String rows = Rows.class.getName();
    assertThat(VersionCoverage.of(factory).tables().get(0).writers())
        .containsEntry(rows + ".put", VersionCoverage.Treatment.CHECKED)
        .containsEntry(rows + ".countAndInsert", VersionCoverage.Treatment.CHECKED);
  }

  @Test
  void keyOrVersionThatIsPutInAsTextIsChecked() {
    assertChecked(Rows::saveByText);
    assertChecked(Rows::checkByText);
    if (setup.vendor().isMySqlFamily()) {
      assertChecked(Rows::saveByQuotedText);
    }
  }

  @Test
  void keyUnderANameOfBindIsChecked() {
    assertChecked(Rows::saveByBoundKey);
    assertChecked(Rows::saveBoundObject);
  }

  @Test
  void keyInARowOfValuesIsChecked() {
    assertChecked(Rows::saveByPair);
  }

  @Test
  void keyInAnObjectOfItsOwnIsChecked() {
    rows(m -> m.saveKeyed(new Keyed(new Key(1), 7)) + m.saveKey(new Key(1), 8));
    stale(() -> rows(m -> m.saveKeyed(new Keyed(new Key(1), 8))));
    stale(() -> rows(m -> m.saveKey(new Key(1), 8)));
    assertAccount(1, 9, 9);
  }

  @Test
  void rowThatGetsANewKeyIsChecked() {
    stale(() -> rows(m -> m.move(Map.of("id", 10, "oldId", 1, "version", 6))));
  }

  @Test
  void versionOfAnObjectThatRefersToTheRowIsLeftAlone() {
    Payment payment = new Payment();
    payment.version = 7L;
    Map<String, Object> map = row("", "id", 2, "accountId", 1, "version", 8);

    rows(m -> m.pay(payment) + m.payByMap(map));

    assertAccount(1, 9, 9);
    assertThat(payment.version).isEqualTo(7);
    assertThat(map).containsEntry("version", 8);
  }

  static class CartLineDO {
    long lineId = 5;
    long cartId = 1;
    long version = 7;
  }

  @Test
  void rowOfAnotherDeclaredTableIsKnownByItsNameAndKey() {
    interface Carts {
      @Update("UPDATE cart SET total = total + 1 WHERE cart_id = #{cartId}")
      int add(CartLineDO line);

      @Update("UPDATE t_cart_lines SET cart_id = #{cartId} WHERE line_id = #{lineId}")
      int save(CartLineDO line);
    }
    db.execute(
        "CREATE TABLE cart (cart_id INT PRIMARY KEY, total INT, version INT)",
        "CREATE TABLE t_cart_lines (line_id INT PRIMARY KEY, cart_id INT, version INT)",
        "INSERT INTO cart VALUES (1, 0, 7)",
        "INSERT INTO t_cart_lines VALUES (5, 1, 7)");
    factory =
        factory(
            new Configuration(),
            IdempotentInterceptor.builder().versionedTables("cart, t_cart_lines").build());
    CartLineDO line = new CartLineDO();

    write(Carts.class, m -> m.add(line) + m.add(line) + m.save(line));

    assertThat(line.version).isEqualTo(8);
    assertThat(db.number("SELECT version FROM cart")).isEqualTo(9);
  }

  @Test
  void objectThatRefersToANewRowGetsNoVersion() {
    Payment payment = new Payment();
    rows(m -> m.openFor(payment));
    assertThat(payment.version).isNull();
  }

  @Test
  void loopIsJudgedByItsOwnCollection() {
    List<Row> stale = List.of(new Row(1, 6L));
    assertRefused(() -> rows(m -> m.saveFamily(new Family(stale))), "@Each");
    assertRefused(() -> rows(m -> m.saveFamilies(List.of(new Family(stale)))), "@Each");
    assertThat(rows(m -> m.reward(new Club(5, 3, List.of(1L, 2L))))).isEqualTo(2);
    assertThat(rows(m -> m.saveKeys(List.of(new Key(1)), stale))).isOne();

    Family family = new Family(List.of(new Row(10, null), new Row(11, 4L)));
    rows(m -> m.insertFamily(family));
    assertThat(family.rows).map(row -> row.version).containsExactly(0L, 4L);
    assertAccount(11, 9, 4);
  }

  @Test
  void insertedCopyIsNotAheadOfItsRow() {
    Row copy = new Row(10, 5L);
    rows(m -> m.insertAtOne(copy));
    assertThat(copy.version).isOne();
  }

  @Test
  void versionThatIsTextIsNotTheRows() {
    Map<String, Object> release = row(INSERT, "id", 10, "point", 9, "version", "1.2");
    assertThat(rows(m -> m.run(release))).isOne();
    assertThat(release).containsEntry("version", "1.2");
  }

  @Test
  void objectThatIsInsertedAsTextCanBeSavedAtOnce() {
    Row row = new Row(10, null);
    rows(m -> m.insertByText(row) + m.saveByText(row));
    assertAccount(10, 9, 1);
  }

  @Test
  void rollbackOnTheConnectionGivesTheObjectItsVersionBack() throws SQLException {
    Row row = new Row(1, 7L);
    try (SqlSession session = factory.openSession()) {
      session.getMapper(Rows.class).saveByPair(row);
      session.getConnection().rollback();
      session.commit();
    }
    assertAccount(1, 100, 7);
    assertThat(row.version).isEqualTo(7);
  }

  @Test
  void firstStatementMayCreateATableAfterAComment() {
    interface Schema {
      @Update("-- once\r\n/* for all */ CREATE TABLE later (id INT, version INT)")
      int create();
    }
    factory =
        factory(
            new Configuration(), IdempotentInterceptor.builder().versionedTables("later").build());
    write(Schema.class, Schema::create);
    assertThat(db.number("SELECT COUNT(*) FROM later")).isZero();
  }

  @Test
  void pageHelperPagesAQueryThatMightHaveBeenAWrite() {
    interface Pages {
      @Select("/* all */ SELECT id FROM account ORDER BY ${order}")
      List<Long> ids(@Param("order") String order);
    }
    PageInterceptor paging = new PageInterceptor();
    paging.setProperties(new Properties());
    factory.getConfiguration().addInterceptor(paging);

    Page<Long> page = PageHelper.startPage(2, 1);
    try {
      assertThat(this.<Pages, List<Long>>call(Pages.class, m -> m.ids("id"))).containsExactly(2L);
    } finally {
      PageHelper.clearPage();
    }
    assertThat(page.getTotal()).isEqualTo(3);
  }

  @Test
  void longListIsInserted() {
    assumeTrue(setup.vendor() == Vendor.H2);
    List<Row> many = LongStream.range(10, 20_010).mapToObj(id -> new Row(id, id % 2)).toList();
    rows(m -> m.insertFamily(new Family(many)));
    assertThat(db.number("SELECT COUNT(*) FROM account WHERE version = MOD(id, 2)"))
        .isEqualTo(20_000);
  }

  /** At this size, quadratic work would take many minutes. */
  @Test
  void longStringOfStatementsIsRead() {
    assumeTrue(setup.vendor() == Vendor.POSTGRESQL);
    String sql = String.join(";", Collections.nCopies(30_000, UPDATE));
    try (SqlSession session = factory.openSession(ExecutorType.BATCH)) {
      session.getMapper(Rows.class).run(row(sql, "id", 1, "point", 9));
      session.rollback();
    }
    assertThat(spy.seen).anyMatch(sent -> sent.endsWith("version = version + 1 WHERE id = ?"));
  }

  @Test
  void valueThatIsCalledNewIsNotTakenForTheOneThatWasRead() {
    String set = "UPDATE account SET point = 9, version = #{newVersion} WHERE id = #{id}";
    rivalWrites(1);
    assertRefused(() -> rows(m -> m.run(row(set, "id", 1, "newVersion", 8))), "or the next");
    stale(() -> rows(m -> m.run(row(set, "id", 1, "version", 7, "newVersion", 8))));
    String checked = set + " AND version = #{old}";
    assertThat(rows(m -> m.run(row(checked, "id", 1, "old", 8, "newVersion", 9)))).isOne();
    assertAccount(1, 9, 9);
  }

  @Test
  void callerWhoAddsOneIsToldNotTo() {
    assertThat(stale(() -> rows(m -> m.saveByPair(new Row(1, 8L)))))
        .hasMessageContaining("Pass the version as it was read");
  }

  static class Account {
    long id = 1;
    long revision = 7;
  }

  interface Accounts {
    @Result(column = "version", property = "revision")
    @Select("SELECT id, version FROM account WHERE id = 1")
    Account read();

    @Update("UPDATE account SET point = 9 WHERE id = #{id}")
    int save(Account account);
  }

  @Test
  void resultMapTellsWhatAClassCallsItsVersion() {
    Account account = new Account();
    write(Accounts.class, m -> m.save(account));
    assertThat(account.revision).isEqualTo(8);
    stale(() -> write(Accounts.class, m -> m.save(new Account())));
  }
}
