package io.github.mybatisidempotent.guide;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.InsertIfAbsent;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.UniqueInsert;
import io.github.mybatisidempotent.fixtures.Race;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class UniqueRowsTest extends GuidePage {
  interface SchoolMapper {
    @UniqueInsert(columns = "email")
    @Insert("INSERT INTO student (email, name) VALUES (#{email}, #{name})")
    int register(@Param("email") String email, @Param("name") String name);

    @InsertIfAbsent(
        where = "student = #{student} AND teacher = #{teacher} AND state = 0",
        onDuplicate = OnDuplicate.SKIP)
    @Insert("INSERT INTO request (student, teacher, state) VALUES (#{student}, #{teacher}, 0)")
    int openRequest(@Param("student") int student, @Param("teacher") int teacher);
  }

  private SqlSessionFactory factory;

  UniqueRowsTest() {
    super("unique-rows.md");
  }

  @BeforeEach
  void setUp() {
    db.execute(
        "CREATE TABLE student (id " + vendor.identity() + ", email VARCHAR(40), name VARCHAR(40))",
        page.block("sql", "CREATE UNIQUE INDEX"),
        "CREATE TABLE request (id " + vendor.identity() + ", student INT, teacher INT, state INT)");
    factory = factory(SchoolMapper.class);
  }

  @Test
  void addressIsRegisteredOnce() {
    assertThat(register("ann@example.org", "Ann")).isEqualTo("welcome");
    assertThat(register("ann@example.org", "Anna")).isEqualTo("this address is taken");

    assertThat(rows("SELECT name FROM student")).containsExactly("Ann");
  }

  @Test
  void nullAddressIsRefused() {
    assertThatThrownBy(() -> register(null, "Ann")).isInstanceOf(InvalidGuardException.class);
  }

  @Test
  void oneRequestIsOpenAtATime() {
    Race.run(4, thread -> openRequest());
    db.execute("UPDATE request SET state = 1");

    assertThat(openRequest()).isOne();
    assertThat(openRequest()).isZero();
    assertThat(rows("SELECT state FROM request ORDER BY id")).containsExactly("1", "0");
  }

  private int openRequest() {
    try (SqlSession session = factory.openSession(true)) {
      return session.getMapper(SchoolMapper.class).openRequest(1, 7);
    }
  }

  String register(String email, String name) {
    try (SqlSession session = factory.openSession(true)) {
      session.getMapper(SchoolMapper.class).register(email, name);
      return "welcome";
    } catch (DuplicateRequestException e) {
      return "this address is taken";
    }
  }
}
