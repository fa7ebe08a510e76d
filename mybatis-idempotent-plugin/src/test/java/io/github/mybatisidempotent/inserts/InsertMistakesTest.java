package io.github.mybatisidempotent.inserts;

import static io.github.mybatisidempotent.OnDuplicate.REPLAY;
import static io.github.mybatisidempotent.OnDuplicate.UPDATE;
import static io.github.mybatisidempotent.fixtures.Vendor.H2;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.InsertIfAbsent;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.UniqueInsert;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Param;
import org.junit.jupiter.api.Test;

/** Mistakes that show without a database. */
class InsertMistakesTest {
  private static final String SQL = "INSERT INTO t (a) VALUES (#{a})";

  interface Wrong {
    @UniqueInsert(columns = {})
    @Insert(SQL)
    int noColumns(int a);

    @UniqueInsert(columns = "a, b")
    @Insert(SQL)
    int listInOneString(int a);

    @UniqueInsert(columns = "lower(a)")
    @Insert(SQL)
    int expression(int a);

    @UniqueInsert(columns = "a", onDuplicate = REPLAY)
    @Insert(SQL)
    int replay(int a);

    @UniqueInsert(columns = "a")
    @InsertIfAbsent(where = "a = #{a}")
    @Insert(SQL)
    int both(int a);

    @InsertIfAbsent(where = "a = #{a}")
    @DedupInsert(scope = "s", key = "a")
    @Insert(SQL)
    int withDedup(@Param("a") int a);

    @InsertIfAbsent(where = "a = #{a}", onDuplicate = UPDATE)
    @Insert(SQL)
    int update(int a);

    @InsertIfAbsent(where = " ")
    @Insert(SQL)
    int blank(int a);

    @InsertIfAbsent(where = "a = ${a}")
    @Insert(SQL)
    int dynamic(int a);

    @InsertIfAbsent(where = "a = '#{a}'")
    @Insert(SQL)
    int quoted(int a);

    @InsertIfAbsent(where = "a = #{a} LIMIT 1")
    @Insert(SQL)
    int limit(int a);

    @InsertIfAbsent(where = "a = #{a,typo=1}")
    @Insert(SQL)
    int badPlaceholder(int a);
  }

  @Test
  void allAreReportedAtTheFirstCall() {
    try (TestDatabase db = TestDatabase.create(H2)) {
      assertThatThrownBy(() -> new Mappers(db, Wrong.class).call(Wrong.class, m -> m.blank(1)))
          .isInstanceOf(InvalidGuardException.class)
          .hasMessageContainingAll(
              "Wrong.noColumns: The columns are empty",
              "Wrong.listInOneString: The column [a, b] is a list",
              "Wrong.expression: [lower(a)] is not a name",
              "Wrong.replay: OnDuplicate.REPLAY is for @DedupInsert",
              "Wrong.both: @UniqueInsert decides alone",
              "Wrong.withDedup: @InsertIfAbsent decides alone",
              "Wrong.update: OnDuplicate.UPDATE is not for @InsertIfAbsent",
              "Wrong.blank: The where is empty",
              "Wrong.dynamic: The where is dynamic",
              "Wrong.quoted: The where's placeholders",
              "Wrong.limit: The where holds more than a condition",
              "Wrong.badPlaceholder: The where has a #{...} that MyBatis cannot read");
    }
  }
}
