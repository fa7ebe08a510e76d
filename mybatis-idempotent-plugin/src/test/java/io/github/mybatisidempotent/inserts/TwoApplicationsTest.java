package io.github.mybatisidempotent.inserts;

import static io.github.mybatisidempotent.OnDuplicate.SKIP;
import static io.github.mybatisidempotent.fixtures.Vendor.H2;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.mybatisidempotent.InsertIfAbsent;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.fixtures.Race;
import java.util.concurrent.CyclicBarrier;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Configurations that cannot see each other's methods, with different rules on one table. */
class TwoApplicationsTest extends OnEachDatabase {
  interface ByStudent {
    @InsertIfAbsent(where = "student = #{s} AND state = 0", onDuplicate = SKIP)
    @Insert(Requests.INSERT)
    int offer(@Param("s") int student, @Param("t") int teacher);
  }

  interface ByTeacher {
    @InsertIfAbsent(where = "teacher = #{t} AND state = 0", onDuplicate = SKIP)
    @Insert(Requests.INSERT)
    int offer(@Param("s") int student, @Param("t") int teacher);
  }

  private Mappers fine;
  private Mappers coarse;

  @BeforeEach
  void startApplications() {
    create("request", "id " + vendor.identity() + ", student INT, teacher INT, state INT");
    fine = new Mappers(db, Requests.class);
    coarse = new Mappers(db, ByStudent.class);
  }

  @Test
  void finerRuleJoinsACoarserOne() {
    assertThat(byStudent(-1)).isOne();
    CyclicBarrier together = new CyclicBarrier(2);
    Race.run(
        2,
        thread -> {
          for (int student = 0; student < 30; student++) {
            together.await();
            int unused = thread == 0 ? byStudent(student) : byPair(student);
            Race.progress();
          }
        });
    assertThat(count("request")).isEqualTo(31);
    coarse = new Mappers(db, ByStudent.class);
    assertThat(byStudent(99)).as("after a restart").isOne();
  }

  @Test
  void coarserRuleIsRefusedUntilTheFinerIsRemoved() {
    assertThat(byPair(1)).isOne();
    Throwable refusal = catchThrowable(() -> byStudent(2));
    assertThat(refusal)
        .isInstanceOf(InvalidGuardException.class)
        .hasMessageContaining("Another application");
    assertThat(count("request")).isOne();

    db.execute(refusal.getMessage().substring(refusal.getMessage().indexOf("DELETE")));
    assertThat(byStudent(2)).isOne();
  }

  @Test
  void firstCallsThatMeetLeaveOneRow() {
    for (int round = 0; round < 8; round++) {
      startApplications();
      Race.run(
          4,
          thread -> {
            try {
              int unused = thread % 2 == 0 ? byStudent(1) : byPair(1);
            } catch (InvalidGuardException e) {
              assertThat(e).hasMessageContaining("Another application");
            }
          });
      assertThat(count("request")).isOne();
    }
  }

  @Test
  void ruleIsRegisteredAgainAfterARollback() {
    try (SqlSession session = fine.factory.openSession(false)) {
      session.getMapper(Requests.class).offer(1, 7);
    }
    assertThat(byPair(1)).isOne();
    assertRefused(() -> byStudent(2), "Another application");
  }

  @Test
  void independentRulesAndRulesOfOneApplicationAreAccepted() {
    assertThat(byStudent(1)).isOne();
    new Mappers(db, ByTeacher.class)
        .commit(ByTeacher.class, m -> assertThat(m.offer(2, 8)).isOne());

    startApplications();
    assertThat(byPair(1)).isOne();
    fine.configuration.addMapper(ByStudent.class);
    fine.commit(ByStudent.class, m -> assertThat(m.offer(2, 7)).isOne());
  }

  @Test
  void rulesAreAStoredFormat() {
    byStudent(1);
    assertThat(
            db.rows(
                    "SELECT MAX(slot), COUNT(*), MIN(turn), MAX(turn) FROM idempotent_lock WHERE slot < (SELECT MAX(slot) FROM idempotent_lock WHERE slot < 0)")
                .toString())
        .isEqualTo(
            vendor == H2
                ? "[[-179562498, 7, -3105138988160712715, -3105138988160712715]]"
                : "[[-179562498, 7, 38806275192787511, 38806275192787511]]");
  }

  private int byPair(int student) {
    return fine.call(Requests.class, m -> m.offer(student, 7));
  }

  private int byStudent(int student) {
    return coarse.call(ByStudent.class, m -> m.offer(student, 7));
  }
}
