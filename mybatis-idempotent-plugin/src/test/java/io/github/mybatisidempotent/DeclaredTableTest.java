package io.github.mybatisidempotent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.github.mybatisidempotent.fixtures.Race;
import java.io.ByteArrayInputStream;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.function.ToIntBiFunction;
import java.util.function.ToIntFunction;
import org.apache.ibatis.annotations.Delete;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.builder.xml.XMLMapperBuilder;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A declared table's statements are checked with no annotation, wherever they hold its version. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class DeclaredTableTest extends Contract {
  static class Row {
    Long id;
    Integer point = 9;
    Long version;

    Row(long id, Long version) {
      this.id = id;
      this.version = version;
    }
  }

  /** Another entity, which refers to an account. */
  static class Payment {
    long id = 2;
    long accountId = 1;
    Long version = 3L;
  }

  record Form(long accountId, long version) {}

  interface Rows {
    @Update("UPDATE account SET point = #{point} WHERE id = #{id}")
    int save(Row row);

    @Update("UPDATE account SET point = #{point}, version = #{version} WHERE id = #{id}")
    int saveAll(Row row);

    @Update(
        "UPDATE account SET point = #{row.point}, version = version + 1 WHERE id = #{row.id} AND version = #{row.version}")
    int saveByHand(@Param("row") Row row);

    @Update(
        """
        <script>UPDATE account <set><if test="row.point != null">point = #{row.point},</if>
        <if test="row.version != null">version = #{row.version},</if></set> WHERE name = #{name}</script>""")
    int saveByName(@Param("row") Row row, @Param("name") String name);

    @Update("UPDATE account SET point = 9 WHERE id = #{id}")
    int saveValues(@Param("id") long id, @Param("version") long version);

    @Update("UPDATE account SET point = 9 WHERE id = #{accountId}")
    int submit(Form form);

    @Update("UPDATE account SET point = 9 WHERE id = #{accountId}")
    int pay(Payment payment);

    @Update("UPDATE account SET point = #{p.id} WHERE id = #{id}")
    int payInto(@Param("id") long id, @Param("p") Payment payment);

    @Update("UPDATE account SET point = 9 WHERE tenant_id = #{id}")
    int payTenant(Row other);

    @Update("UPDATE account SET point = point + 1 WHERE id = #{id}")
    int add(Map<String, Object> row);

    @Delete("DELETE FROM account WHERE id = #{id}")
    int delete(Object rowOrId);

    @Update(
        "<script>UPDATE account SET point = 9 WHERE id IN <foreach collection='list' item='row' open='(' separator=',' close=')'>#{row.id}</foreach></script>")
    int saveList(List<Row> rows);

    @Update(
        "<script>UPDATE account SET point = 9 WHERE id IN <foreach collection='list' item='id' open='(' separator=',' close=')'>#{id}</foreach></script>")
    int saveIds(List<Long> ids);

    @Update("UPDATE account SET point = #{point} WHERE id = #{id}")
    int saveEach(@Each List<Row> rows);

    @DedupInsert(scope = "save", key = "request")
    @Update("UPDATE account SET point = #{row.point} WHERE id = #{row.id}")
    int saveOnce(@Param("request") String request, @Param("row") Row row);

    @ExpectRows
    @Update("UPDATE account SET point = #{point} WHERE id = #{id} AND point > 0")
    int saveIfOpen(Row row);

    @Insert("INSERT INTO account (id, point) VALUES (#{id}, #{point})")
    int insert(Row row);

    @Insert("INSERT INTO account (id, point, version) VALUES (#{id}, #{point}, #{version})")
    int insertAll(Row row);

    @Insert("INSERT INTO account (id, point, version) VALUES (#{id}, #{point}, 1)")
    int insertAtOne(Row row);

    @Insert("INSERT INTO account VALUES (#{id}, 'x', #{point}, #{version}, 1)")
    int insertByPosition(Row row);

    @Insert(
        "<script>INSERT INTO account (id, point) VALUES <foreach collection='list' item='row' separator=','>(#{row.id}, #{row.point})</foreach></script>")
    int insertList(List<Row> rows);

    @Insert("INSERT INTO account (id, point) VALUES (#{id}, #{point})")
    int insertEach(@Each List<Row> rows);

    @DedupInsert(scope = "insert", key = "row.id", fingerprint = "row")
    @Insert("INSERT INTO account (id, point) VALUES (#{row.id}, #{row.point})")
    int insertOnce(@Param("row") Row row);

    @UniqueInsert(columns = "id", onDuplicate = OnDuplicate.SKIP)
    @Insert("INSERT INTO account (id, point) VALUES (#{id}, #{point})")
    int insertIfNew(Row row);
  }

  @BeforeEach
  void declare() {
    use(IdempotentInterceptor.builder().versionedTables("account"));
  }

  private void use(IdempotentInterceptor.Builder plugin) {
    factory = factory(new Configuration(), plugin.build());
    factory.getConfiguration().addMapper(Rows.class);
  }

  private int rows(ToIntFunction<Rows> work) {
    return write(Rows.class, work);
  }

  private static List<ToIntBiFunction<Rows, Row>> saves() {
    return List.of(
        Rows::save,
        Rows::saveAll,
        Rows::saveByHand,
        (m, row) -> m.saveByName(row, "a"),
        (m, row) -> m.saveEach(List.of(row)),
        (m, row) -> m.saveOnce("r" + row.version, row),
        Rows::saveIfOpen);
  }

  @Test
  void objectThatHasTheRowsVersionIsCheckedAndRaised() {
    Row row = new Row(1, 7L);
    for (ToIntBiFunction<Rows, Row> save : saves()) {
      long read = row.version;
      assertThat(rows(m -> save.applyAsInt(m, row))).isOne();
      assertThat(row.version).isEqualTo(read + 1);
      assertThat(stale(() -> rows(m -> save.applyAsInt(m, new Row(1, 2L)))).actualVersion())
          .hasValue(read + 1);
      assertAccount(1, 9, read + 1);
    }
  }

  @Test
  void versionAsAValueOrInAFormIsChecked() {
    rows(m -> m.saveValues(1, 7) + m.submit(new Form(1, 8)));
    stale(() -> rows(m -> m.saveValues(1, 8)));
    stale(() -> rows(m -> m.submit(new Form(1, 8))));
    assertAccount(1, 9, 9);
  }

  @Test
  void nullVersionIsRefusedUnlessTheTableRaisesIt() {
    for (ToIntBiFunction<Rows, Row> save : saves()) {
      assertRefused(() -> rows(m -> save.applyAsInt(m, new Row(1, null))), "Rows.save", "null");
    }
    assertRefused(() -> rows(m -> m.delete(new Row(1, null))), "raiseOnNullVersion");
    assertAccount(1, 100, 7);

    use(IdempotentInterceptor.builder().versionedTables("account").raiseOnNullVersion("account"));
    Row fresh = new Row(1, null);
    rows(
        m ->
            m.save(fresh)
                + m.saveAll(fresh)
                + m.saveByName(fresh, "a")
                + m.saveOnce("r", fresh)
                + m.saveList(List.of(fresh)));
    assertAccount(1, 9, 12);
    assertThat(fresh.version).isNull();
    stale(() -> rows(m -> m.save(new Row(1, 7L))));
  }

  @Test
  void anotherEntitysVersionIsNeitherCheckedNorRaised() {
    Payment payment = new Payment();
    Row other = new Row(1, 3L);
    assertThat(rows(m -> m.payInto(1, payment) + m.pay(payment) + m.payTenant(other))).isEqualTo(5);
    assertAccount(1, 9, 10);
    assertThat(List.of(payment.version, other.version)).containsOnly(3L);
  }

  @Test
  void deleteIsCheckedOnlyIfItBringsTheVersion() {
    stale(() -> rows(m -> m.delete(new Row(1, 6L))));
    assertThat(rows(m -> m.delete(2L) + m.delete(new Row(1, 7L)) + m.delete(8L))).isEqualTo(2);
    assertThat(db.number("SELECT SUM(id) FROM account")).isEqualTo(3);
  }

  @Test
  void listOfVersionsIsRefusedAndAListOfIdsIsRaised() {
    assertRefused(
        () -> rows(m -> m.saveList(List.of(new Row(1, 7L), new Row(2, 0L)))),
        "Rows.saveList",
        "@Each");
    assertThat(rows(m -> m.saveIds(List.of(1L, 2L)))).isEqualTo(2);
    assertAccount(2, 9, 8);
  }

  @Test
  void batchTellsCheckedCallsFromRaisedOnesOfTheSameStatement() {
    try (SqlSession session = factory.openSession(ExecutorType.BATCH)) {
      Rows rows = session.getMapper(Rows.class);
      rows.add(new HashMap<>(Map.of("id", 1)));
      rows.add(new HashMap<>(Map.of("id", 2, "version", 6)));
      stale(session::commit);
      session.rollback();

      rows.add(new HashMap<>(Map.of("id", 99)));
      rows.add(new HashMap<>(Map.of("id", 2, "version", 7)));
      rows.add(new HashMap<>(Map.of("id", 2)));
      session.commit();
    }
    assertAccount(1, 100, 7);
    assertAccount(2, 202, 9);
  }

  @Test
  void rollbackGivesTheObjectItsVersionBack() {
    Row row = new Row(1, 7L);
    try (SqlSession session = factory.openSession()) {
      session.getMapper(Rows.class).save(row);
    }
    assertThat(row.version).isEqualTo(7);
  }

  @Test
  void insertedObjectCanBeSavedAtOnce() {
    List<ToIntBiFunction<Rows, Row>> inserts =
        List.of(
            Rows::insert,
            Rows::insertAll,
            Rows::insertAtOne,
            Rows::insertByPosition,
            Rows::insertOnce,
            Rows::insertIfNew,
            (m, row) -> m.insertList(List.of(new Row(row.id + 100, 40L), row)),
            (m, row) -> m.insertEach(List.of(new Row(row.id + 100, 40L), row)));
    long id = 10;
    for (ToIntBiFunction<Rows, Row> insert : inserts) {
      for (Long version : Arrays.asList(null, 0L, 1L)) {
        Row row = new Row(id++, version);
        rows(m -> insert.applyAsInt(m, row));
        assertThat(rows(m -> m.save(row))).isOne();
        assertAccount(row.id, 9, row.version);
      }
    }
    assertThat(db.number("SELECT COUNT(*) FROM account WHERE version = 40")).isEqualTo(6);
  }

  @Test
  void objectThatWasNotInsertedGetsNoVersion() {
    db.execute("UPDATE account SET version = 0");
    Row skipped = new Row(1, null);
    Row failed = new Row(1, null);
    assertThat(rows(m -> m.insertIfNew(skipped))).isZero();
    thrown(PersistenceException.class, () -> rows(m -> m.insert(failed)));
    assertThat(Arrays.asList(skipped.version, failed.version)).containsOnlyNulls();
  }

  @Test
  void insertedObjectIsStillTheSameRequest() {
    Row row = new Row(10, null);
    rows(m -> m.insertOnce(row));
    thrown(DuplicateRequestException.class, () -> rows(m -> m.insertOnce(row)));
  }

  @Test
  void missingTableOrColumnStopsTheFirstStatement() {
    use(IdempotentInterceptor.builder().versionedTables("account", "acount"));
    assertRefused(() -> rows(m -> m.delete(1L)), "acount", "does not exist");
    use(IdempotentInterceptor.builder().versionedTables("account, orders"));
    assertRefused(() -> rows(m -> m.delete(1L)), "orders", "no column version");
    use(IdempotentInterceptor.builder().versionedTables("account:name"));
    assertRefused(() -> rows(m -> m.delete(1L)), "its column name is a");
    assertAccount(1, 100, 7);
  }

  @Test
  void tableCanHaveItsOwnColumnAndProperty() {
    Properties properties = new Properties();
    properties.setProperty("versionedTables", "\r\n  account : tenant_id : accountId ,\r\n");
    IdempotentInterceptor plugin = new IdempotentInterceptor();
    plugin.setProperties(properties);
    factory = factory(new Configuration(), new IdempotentInterceptor(), plugin);

    Map<String, Object> row = new HashMap<>(Map.of("id", 1, "accountId", 1));
    rows(m -> m.add(row));
    assertThat(row).containsEntry("accountId", 2);
    stale(() -> rows(m -> m.add(Map.of("id", 1, "accountId", 1))));
    assertAccount(1, 101, 7);
  }

  @ParameterizedTest
  @ValueSource(strings = {"orders account", "a:b:c:d", "a:", "a;b", "a:b c", "*"})
  void unreadableDeclarationIsRefusedAtOnce(String tables) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> IdempotentInterceptor.builder().versionedTables(tables))
        .withMessageContaining(tables);
  }

  @Test
  void sixteenThreadsOfXmlWithNoInterfaceLoseNothing() {
    String xml =
        """
        <!DOCTYPE mapper PUBLIC "-//mybatis.org//DTD Mapper 3.0//EN" "https://mybatis.org/dtd/mybatis-3-mapper.dtd">
        <mapper namespace="dao">
          <sql id="table">account</sql>
          <select id="find" resultType="map">SELECT id AS "id", point AS "point", version AS "version" FROM account WHERE id = 1</select>
          <update id="save">UPDATE <include refid="table"/> <set><if test="point != null">point = #{point},</if></set> WHERE id = #{id}</update>
          <update id="add">UPDATE account SET point = point + 1 WHERE id = #{id}</update>
          <update id="addTo">UPDATE ${table} SET point = point + 1 WHERE name = 'a'</update>
        </mapper>
        """;
    Configuration configuration = factory.getConfiguration();
    new XMLMapperBuilder(
            new ByteArrayInputStream(xml.getBytes(UTF_8)),
            configuration,
            "dao.xml",
            configuration.getSqlFragments())
        .parse();

    Race.run(
        16,
        thread -> {
          for (int done = 0; done < 9; Race.progress()) {
            try (SqlSession session =
                factory.openSession(thread % 4 == 0 ? ExecutorType.BATCH : ExecutorType.SIMPLE)) {
              if (done % 3 == 0) {
                Map<String, Object> row = session.selectOne("dao.find");
                row.put("point", (Integer) row.get("point") + 1);
                session.update("dao.save", row);
              } else {
                session.update(
                    done % 3 == 1 ? "dao.add" : "dao.addTo", Map.of("id", 1, "table", "account"));
              }
              session.commit();
              done++;
            } catch (StaleVersionException readAgain) {
              // The next round reads the row again.
            }
          }
        });

    assertAccount(1, 100 + 144, 7 + 144);
  }

  @Test
  void coverageTellsCheckedFromRaised() {
    rows(m -> m.saveIds(List.of(1L)));
    Map<String, VersionCoverage.Treatment> writers =
        VersionCoverage.of(factory).tables().get(0).writers();
    assertThat(
            writers.keySet().stream()
                .filter(id -> writers.get(id) != VersionCoverage.Treatment.CHECKED))
        .map(id -> id.substring(id.lastIndexOf('.') + 1))
        .containsExactly("add", "delete", "pay", "payInto", "payTenant", "saveIds");
  }
}
