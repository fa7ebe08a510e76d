package io.github.mybatisidempotent.inserts;

import static io.github.mybatisidempotent.OnDuplicate.SKIP;
import static io.github.mybatisidempotent.fixtures.Vendor.POSTGRESQL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.UniqueInsert;
import io.github.mybatisidempotent.fixtures.DocSnippets;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Param;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RecipesTest {
  private static final DocSnippets PAGE = DocSnippets.of("docs/reference/recipes.md");
  private static final String INSERT =
      "INSERT INTO request (student, teacher, state) VALUES (#{student}, 7, #{state})";

  interface Indexed {
    @UniqueInsert(
        columns = {"student", "teacher"},
        onDuplicate = SKIP)
    @Insert(INSERT)
    int byPartialIndex(@Param("student") int student, @Param("state") int state);

    @UniqueInsert(
        columns = {"student", "teacher", "is_open"},
        onDuplicate = SKIP)
    @Insert(INSERT)
    int byGeneratedColumn(@Param("student") int student, @Param("state") int state);
  }

  @ParameterizedTest
  @EnumSource
  void indexAllowsOneOpenRowAfterInsertsAndUpdates(Vendor vendor) {
    try (TestDatabase db = withRequests(vendor)) {
      createIndex(db);
      Mappers mappers = new Mappers(db, Indexed.class);
      AtomicInteger written = new AtomicInteger();

      Race.run(
          16,
          thread -> {
            for (int state = 0; state < 2; state++) {
              int given = state;
              written.addAndGet(
                  mappers.call(
                      Indexed.class,
                      m ->
                          vendor == POSTGRESQL
                              ? m.byPartialIndex(1, given)
                              : m.byGeneratedColumn(1, given)));
              Race.progress();
            }
          });

      assertThat(written).hasValue(1 + 16);
      assertThatThrownBy(() -> db.update("UPDATE request SET state = 0"))
          .matches(e -> Mappers.sqlState(e).startsWith("23"));
      assertThat(db.number("SELECT COUNT(*) FROM request WHERE state = 0")).isOne();
    }
  }

  @ParameterizedTest
  @EnumSource
  void cleanUpKeepsTheOldestOfEachGroup(Vendor vendor) {
    try (TestDatabase db = withRequests(vendor)) {
      db.execute(
          "INSERT INTO request VALUES (1, 1, 7, 1), (2, 1, 7, 1), (5, 1, 7, 0), (3, 1, 7, 0), (4, 1, 7, 0),"
              + " (6, 1, 8, 0), (7, NULL, 7, 0), (8, NULL, 7, 0)");

      assertThat(db.rows(PAGE.block("sql", "HAVING"))).containsExactly(List.of(1, 7, 3L, 3L));
      db.execute(PAGE.block("sql", "DELETE FROM"));

      assertThat(db.rows("SELECT id FROM request ORDER BY id"))
          .extracting(row -> row.get(0))
          .containsExactly(1L, 2L, 3L, 6L, 7L, 8L);
      createIndex(db);
    }
  }

  @Test
  void mapperExamplesAreThoseOfTheTests() {
    DocSnippets.of("docs/reference/unique-inserts.md")
        .assertAppearIn(
            "java", "mybatis-idempotent-plugin/src/test/java/io/github/mybatisidempotent/inserts");
  }

  private static TestDatabase withRequests(Vendor vendor) {
    TestDatabase db = TestDatabase.create(vendor);
    db.execute(
        "CREATE TABLE request (id " + vendor.identity() + ", student INT, teacher INT, state INT)");
    return db;
  }

  private static void createIndex(TestDatabase db) {
    db.execute(
        PAGE.block("sql", db.vendor() == POSTGRESQL ? "-- PostgreSQL" : "-- MySQL")
            .strip()
            .split(";"));
  }
}
