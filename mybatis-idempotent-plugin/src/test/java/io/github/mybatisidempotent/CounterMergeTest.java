package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.fixtures.Vendor;
import io.github.mybatisidempotent.internal.jdbc.Causes;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.jdbc.SqlRunner;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Elements that add to one row give what a loop gives, merged or not. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#drivers")
class CounterMergeTest extends Contract {
  private static final String TAKE = "UPDATE stock SET n = n - #{a} WHERE id = #{id} AND n >= #{a}";
  private static final List<String> MERGING =
      List.of(
          TAKE,
          "UPDATE stock SET n = n + #{a} WHERE id = #{id}",
          "update stock set N=n-1 where (id=#{id} and n>0) -- last one",
          "UPDATE stock SET n = n - #{a}, sold = sold + #{a}, note = 'x' WHERE n - #{a} >= 0 AND id = #{id} AND cap > 0",
          "UPDATE stock s SET sold = s.sold + #{a} WHERE s.id = #{id} AND s.sold + #{a} <= s.cap",
          "UPDATE stock SET n = n + #{a} WHERE id = #{id} AND n < #{b} AND n > 3",
          "UPDATE stock SET checked = checked - #{a} WHERE id = #{id}",
          "UPDATE stock SET small = small + #{big} WHERE id = #{id}",
          "UPDATE stock SET price = price - #{cents} WHERE id = #{id} AND price > #{cents}");
  private static final List<String> APART =
      List.of(
          "UPDATE stock SET odd = odd + #{a} WHERE id = #{id}",
          "UPDATE stock SET price = price + #{mills} WHERE id = #{id}",
          "UPDATE stock SET n = n - #{a} WHERE id = #{id} AND (n >= #{a} OR cap = 0)",
          "UPDATE stock SET n = n - #{a} WHERE id = #{id} AND n <> 17",
          "UPDATE stock SET n = n - #{a}, cap = 0 WHERE id = #{id} AND cap > 0",
          "UPDATE stock SET n = n - #{a}, cap = cap - 2 WHERE id = #{id} AND n <= cap",
          "UPDATE stock SET n = #{a} - n WHERE id = #{id}",
          "UPDATE stock SET n = n + 1 WHERE cap >= #{id}");

  @BeforeEach
  void createStock() {
    db.execute(
        "DROP TABLE IF EXISTS stock",
        "CREATE TABLE stock (id BIGINT PRIMARY KEY, n INT, sold BIGINT, cap INT, checked INT CHECK (checked >= 0 AND checked < 30),"
            + " odd INT, small SMALLINT, price DECIMAL(8, 2), note VARCHAR(9), CHECK (odd <> 22))",
        "INSERT INTO stock VALUES (1, 20, 0, 22, 12, 20, 32000, 0.60, ''), (2, 5, 3, 9, 3, 19, -32000, 9, ''), (3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '')");
  }

  private static List<Map<String, Object>> elements(Random random, int count) {
    int ids = 1 + random.nextInt(5) / 2;
    int least = random.nextBoolean() ? 1 : -4;
    return Stream.generate(
            () -> {
              int a = least + random.nextInt(6 - least);
              return Map.<String, Object>of(
                  "id",
                  1L + random.nextInt(ids),
                  "a",
                  a,
                  "b",
                  25 + random.nextInt(20),
                  "big",
                  100 * a,
                  "cents",
                  BigDecimal.valueOf(5L * a, 2),
                  "mills",
                  BigDecimal.valueOf(10L * a + 4, 3));
            })
        .limit(count)
        .toList();
  }

  private static Map<String, Object> with(String sql, Map<String, Object> values) {
    Map<String, Object> row = row(sql);
    row.putAll(values);
    return row;
  }

  /** The count and the table after some work, which is then rolled back. */
  private String after(ToIntFunction<GivenSql> work) {
    try (SqlSession session = factory.openSession()) {
      int count = work.applyAsInt(mapper(session, GivenSql.class));
      return count
          + " "
          + new SqlRunner(session.getConnection()).selectAll("SELECT * FROM stock ORDER BY id");
    } catch (PersistenceException | SQLException e) {
      return "error " + Causes.find(e, SQLException.class).getSQLState();
    }
  }

  private long merged() {
    return spy.seen.stream()
        .filter(sql -> sql.startsWith("UPDATE") || sql.startsWith("update"))
        .filter(sql -> sql.contains("BETWEEN"))
        .count();
  }

  @Test
  void seededListsEqualTheirLoops() {
    Random random = new Random(Long.getLong("group.seed", 1));
    for (String sql : Stream.concat(MERGING.stream(), APART.stream()).toList()) {
      spy.seen.clear();
      for (int round = 0; round < Integer.getInteger("merge.cases", 8); round++) {
        List<Map<String, Object>> rows = elements(random, 4 + random.nextInt(7));
        assertThat(after(given -> given.each(sql, rows)))
            .as("%s", rows)
            .isEqualTo(
                after(given -> rows.stream().mapToInt(row -> given.one(with(sql, row))).sum()));
      }
      boolean checkIsIgnored = sql.contains("odd") && db.isMySql5();
      assertThat(merged() > 0)
          .as(sql)
          .isEqualTo((MERGING.contains(sql) || checkIsIgnored) && setup.vendor() != Vendor.H2);
    }
  }

  @Test
  void stockThatJustLastsTakesOneStatement() {
    assumeTrue(setup.vendor() != Vendor.H2);
    List<Map<String, Object>> rows =
        Stream.of(7, 1, 9, 3).map(a -> Map.<String, Object>of("id", 1L, "a", a)).toList();

    assertThat(write(GivenSql.class, given -> given.each(TAKE, rows))).isEqualTo(4);

    assertThat(db.number("SELECT n FROM stock WHERE id = 1")).isZero();
    assertThat(
            spy.seen.stream().filter(sql -> sql.startsWith("UPDATE")).reduce((first, last) -> last))
        .contains("UPDATE stock SET n = n + ? WHERE id = ? AND n BETWEEN ? AND ?");
  }

  @Test
  void conditionOnAColumnThatUpdatesItselfIsTestedForEachElement() {
    assumeTrue(setup.vendor().isMySqlFamily());
    db.execute(
        "ALTER TABLE stock ADD seen DATETIME DEFAULT '2001-01-01' ON UPDATE CURRENT_TIMESTAMP");
    String sql = "UPDATE stock SET n = n - 1 WHERE id = #{id} AND seen < '2002-01-01'";

    assertThat(
            write(
                GivenSql.class, given -> given.each(sql, Collections.nCopies(5, Map.of("id", 1L)))))
        .isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"ABS(n) < 30", "CAST(price AS INTEGER) < 10", "fits(stock)"})
  void checkThatOnlyLooksLikeABoundSeesEachStep(String check) {
    assumeTrue(!db.isMySql5() && (check.startsWith("ABS") || setup.vendor() == Vendor.POSTGRESQL));
    if (check.startsWith("fits")) {
      db.execute(
          "CREATE FUNCTION fits(s anyelement) RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RETURN s.n < 30; END'");
    }
    db.execute("ALTER TABLE stock ADD CHECK (" + check + ")");
    String sql = "UPDATE stock SET n = n + #{a}, price = price + #{cents} WHERE id = #{id}";
    List<Map<String, Object>> rows =
        Stream.of(5, 4, 1, -9)
            .map(
                a ->
                    Map.<String, Object>of(
                        "id", 1L, "a", a, "cents", BigDecimal.valueOf(90L * a, 2)))
            .toList();

    assertThat(after(given -> given.each(sql, rows))).startsWith("error");
  }

  @Test
  void amountsThatCancelOutStillTouchTheRow() {
    assumeTrue(setup.vendor().isMySqlFamily());
    db.execute(
        "ALTER TABLE stock ADD seen DATETIME DEFAULT '2001-01-01' ON UPDATE CURRENT_TIMESTAMP");
    List<Map<String, Object>> rows =
        Stream.of(2, -2, 3, -3).map(a -> Map.<String, Object>of("id", 1L, "a", a)).toList();

    assertThat(write(GivenSql.class, given -> given.each(TAKE, rows))).isEqualTo(4);

    assertThat(db.number("SELECT COUNT(*) FROM stock WHERE seen > '2002-01-01'")).isOne();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "DOUBLE PRECISION DEFAULT 0",
        "INT DEFAULT 0, ADD twice INT GENERATED ALWAYS AS (other * 2) STORED"
      })
  void sumThatIsRoundedOrThatAnotherColumnFollowsIsNotMerged(String column) {
    assumeTrue(setup.vendor() != Vendor.H2);
    db.execute("ALTER TABLE stock ADD other " + column);
    String sql = "UPDATE stock SET other = other + 1 WHERE id = #{id}";
    assertThat(
            write(
                GivenSql.class, given -> given.each(sql, Collections.nCopies(5, Map.of("id", 1L)))))
        .isEqualTo(5);
    assertThat(merged()).isZero();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      checked = checked + #{a} |                       | -13
      checked = checked + #{a} |                       | 18
      small = small + #{a}     |                       | 800
      n = n + 1                | AND n + #{a} > 0      | 2147483640
      """)
  void stepThatFailsAloneFailsAlthoughALaterOneTakesItBack(String set, String condition, int step) {
    String sql = "UPDATE stock SET " + set + " WHERE id = #{id} " + Objects.toString(condition, "");
    List<Map<String, Object>> rows =
        Stream.of(step, condition == null ? -step : 1, 1, 1)
            .map(a -> Map.<String, Object>of("id", 1L, "a", a))
            .toList();
    assertThat(after(given -> given.each(sql, rows)))
        .isEqualTo(after(given -> rows.stream().mapToInt(row -> given.one(with(sql, row))).sum()));
  }

  @Test
  void unsignedColumnCannotPassBelowZero() {
    assumeTrue(setup.vendor().isMySqlFamily());
    db.execute("ALTER TABLE stock MODIFY n INT UNSIGNED");
    List<Map<String, Object>> rows =
        Stream.of(-21, 21, 1, 1).map(a -> Map.<String, Object>of("id", 1L, "a", a)).toList();
    assertThat(after(given -> given.each(MERGING.get(1), rows))).startsWith("error 22");
  }
}
