package io.github.mybatisidempotent.inserts;

import static org.apache.ibatis.session.TransactionIsolationLevel.READ_COMMITTED;
import static org.apache.ibatis.session.TransactionIsolationLevel.REPEATABLE_READ;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.InsertIfAbsent;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.TransactionIsolationLevel;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Gives the figures in docs/unique-inserts.md. Its name keeps it out of the test run. */
class NeighbouringKeysMeasurement {
  private static final int THREADS = 16;
  private static final int TRANSACTIONS = 50;
  private static final int ROUNDS = 3;

  interface Forms {
    @InsertIfAbsent(where = Requests.OPEN)
    @Insert(Requests.INSERT)
    int annotated(@Param("s") int student, @Param("t") int teacher);

    @Insert(Requests.INSERT)
    int unchecked(@Param("s") int student, @Param("t") int teacher);

    @Select("SELECT id FROM request WHERE " + Requests.OPEN + " FOR UPDATE")
    Long lockingRead(@Param("s") int student, @Param("t") int teacher);

    @Select("SELECT COUNT(*) FROM request WHERE student = -1")
    int earlierRead();
  }

  private interface Form {
    int insert(Forms mapper, int student);
  }

  @ParameterizedTest
  @EnumSource
  void measure(Vendor vendor) {
    try (TestDatabase db = TestDatabase.create(vendor)) {
      db.runScript(vendor.schemaResource());
      db.execute(
          "CREATE TABLE request (id "
              + vendor.identity()
              + ", student INT, teacher INT, state INT)",
          "CREATE INDEX by_pair ON request (student, teacher)");
      SqlSessionFactory factory = new Mappers(db, Forms.class).factory;
      AtomicInteger students = new AtomicInteger();
      for (TransactionIsolationLevel level : List.of(READ_COMMITTED, REPEATABLE_READ)) {
        System.out.printf(
            "%s %s | annotated %s | unchecked %s | locking read %s%n",
            vendor,
            level,
            run(factory, level, students, (m, s) -> m.annotated(s, 7)),
            run(factory, level, students, (m, s) -> m.unchecked(s, 7)),
            run(
                factory,
                level,
                students,
                (m, s) -> m.lockingRead(s, 7) == null ? m.unchecked(s, 7) : 0));
      }
      assertThat(db.number("SELECT COUNT(*) - COUNT(DISTINCT student) FROM request")).isZero();
    }
  }

  /** The median of commits a second after a round to warm up, and all rollbacks in those rounds. */
  private static String run(
      SqlSessionFactory factory,
      TransactionIsolationLevel level,
      AtomicInteger students,
      Form form) {
    List<Long> rates = new ArrayList<>();
    int rollbacks = 0;
    for (int round = 0; round <= ROUNDS; round++) {
      AtomicInteger failed = new AtomicInteger();
      long start = System.nanoTime();
      Race.run(
          THREADS,
          thread -> {
            for (int i = 0; i < TRANSACTIONS; i++) {
              try (SqlSession session = factory.openSession(level)) {
                Forms mapper = session.getMapper(Forms.class);
                mapper.earlierRead();
                form.insert(mapper, students.incrementAndGet());
                session.commit();
              } catch (PersistenceException e) {
                assertThat(e).matches(Mappers::isRetryable);
                failed.incrementAndGet();
              }
              Race.progress();
            }
          });
      if (round > 0) {
        rates.add(
            (THREADS * TRANSACTIONS - failed.get()) * 1_000_000_000L / (System.nanoTime() - start));
        rollbacks += failed.get();
      }
    }
    return rates.stream().sorted().toList().get(ROUNDS / 2) + "/s, " + rollbacks + " rolled back";
  }
}
