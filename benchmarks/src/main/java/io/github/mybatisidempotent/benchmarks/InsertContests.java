package io.github.mybatisidempotent.benchmarks;

import static io.github.mybatisidempotent.benchmarks.Contest.expect;

import io.github.mybatisidempotent.InsertIfAbsent;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.UniqueInsert;
import io.github.mybatisidempotent.benchmarks.Contest.Entrant;
import io.github.mybatisidempotent.benchmarks.Contest.Kind;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.ToIntBiFunction;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.session.SqlSessionFactory;

/** The schemes that need no dedup table, each beside its hand-written form. */
final class InsertContests {
  private static final String MEMBER =
      "INSERT INTO members (email, name) VALUES (#{email}, 'name')";
  private static final String LESSON =
      "INSERT INTO lesson (student, teacher, state) VALUES (#{student}, 1, 0)";
  private static final String OPEN_LESSON = "student = #{student} AND teacher = 1 AND state = 0";

  interface Guarded {
    @UniqueInsert(columns = "email", onDuplicate = OnDuplicate.SKIP)
    @Insert(MEMBER)
    int join(@Param("email") String email);

    @InsertIfAbsent(where = OPEN_LESSON, onDuplicate = OnDuplicate.SKIP)
    @Insert(LESSON)
    int book(@Param("student") long student);
  }

  interface ByHand {
    @Insert(MEMBER)
    int join(@Param("email") String email);

    @Insert(
        "INSERT INTO student_lock (student) VALUES (#{student}) ON DUPLICATE KEY UPDATE turns = turns + 1")
    int lock(@Param("student") long student);

    @Select("SELECT COUNT(*) FROM lesson WHERE " + OPEN_LESSON)
    int open(@Param("student") long student);

    @Insert(LESSON)
    int book(@Param("student") long student);
  }

  private InsertContests() {}

  static List<Contest> all() {
    return List.of(
        contest(
            "MySQL unique insert",
            Vendor.MYSQL,
            "@UniqueInsert",
            (m, n) -> m.join("user" + n),
            (m, n) -> m.join("user" + n)),
        contest(
            "PostgreSQL unique insert",
            Vendor.POSTGRESQL,
            "@UniqueInsert",
            (m, n) -> m.join("user" + n),
            (m, n) -> m.join("user" + n)),
        contest(
            "MySQL insert if absent",
            Vendor.MYSQL,
            "@InsertIfAbsent",
            Guarded::book,
            (m, n) -> m.lock(n) > 0 && m.open(n) == 0 ? m.book(n) : 0));
  }

  private static Contest contest(
      String name,
      Vendor vendor,
      String annotation,
      ToIntBiFunction<Guarded, Long> guarded,
      ToIntBiFunction<ByHand, Long> byHand) {
    return new Contest(
        name,
        Kind.PAIRED,
        1,
        List.of(annotation, "hand-written"),
        arena -> {
          TestDatabase db = arena.database(vendor);
          db.execute(
              "CREATE TABLE members (id "
                  + vendor.identity()
                  + ", email VARCHAR(40) NOT NULL UNIQUE, name VARCHAR(40))",
              "CREATE TABLE lesson (id "
                  + vendor.identity()
                  + ", student BIGINT, teacher BIGINT, state INT)",
              "CREATE INDEX lesson_student ON lesson (student, teacher)",
              "CREATE TABLE student_lock (student BIGINT PRIMARY KEY, turns BIGINT DEFAULT 0)");
          SqlSessionFactory ours = Arena.ours(db.dataSource(), Guarded.class);
          SqlSessionFactory hand = Arena.plain(db.dataSource(), ByHand.class);
          AtomicLong next = new AtomicLong();
          return List.of(
              Entrant.of(
                  () ->
                      expect(
                          1,
                          Arena.commit(
                              ours,
                              Guarded.class,
                              m -> guarded.applyAsInt(m, next.incrementAndGet())))),
              Entrant.of(
                  () ->
                      expect(
                          1,
                          Arena.commit(
                              hand,
                              ByHand.class,
                              m -> byHand.applyAsInt(m, next.incrementAndGet())))));
        });
  }
}
