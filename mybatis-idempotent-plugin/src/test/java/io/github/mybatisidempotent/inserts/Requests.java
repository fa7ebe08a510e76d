package io.github.mybatisidempotent.inserts;

import static io.github.mybatisidempotent.OnDuplicate.SKIP;

import io.github.mybatisidempotent.InsertIfAbsent;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;

/** The rule: one request in state 0 for each student and teacher. */
interface Requests {
  String INSERT = "INSERT INTO request (student, teacher, state) VALUES (#{s}, #{t}, 0)";
  String OPEN = "student = #{s} AND teacher = #{t} AND state = 0";

  @InsertIfAbsent(where = OPEN)
  @Insert(INSERT)
  int add(@Param("s") int student, @Param("t") int teacher);

  @InsertIfAbsent(where = OPEN, onDuplicate = SKIP)
  @Insert(INSERT)
  int offer(@Param("s") Integer student, @Param("t") int teacher);

  @Select("SELECT COUNT(*) FROM request")
  int count();

  @Update("UPDATE request SET state = 1 WHERE student = #{s}")
  int close(int student);

  /** The same rule in other words, which keep the key. */
  interface Reworded {
    @InsertIfAbsent(
        where = "WHERE (state < 1 and #{t} = request.TEACHER)\r\n  AND student IN (#{s}) -- open",
        onDuplicate = SKIP)
    @Insert(INSERT)
    int offer(@Param("s") int student, @Param("t") int teacher);
  }

  /** The same rule in words that hide part of the key, or all of it. */
  interface Coarse {
    @InsertIfAbsent(
        where = "student = #{s} AND teacher BETWEEN #{t} AND #{t} AND state = 0",
        onDuplicate = SKIP)
    @Insert(INSERT)
    int byRange(@Param("s") int student, @Param("t") int teacher);

    @InsertIfAbsent(
        where = "ABS(student) = #{s} AND teacher = #{t} AND state = 0 OR state = -1",
        onDuplicate = SKIP)
    @Insert("<script>" + INSERT + "<if test='false'>,</if></script>")
    int byOr(@Param("s") int student, @Param("t") int teacher);
  }

  /** Rules that have nothing to do with ours. */
  interface Unrelated {
    @InsertIfAbsent(where = "state = 0")
    @Insert("<script>INSERT INTO elsewhere (<if test='true'>state</if>) VALUES (0)</script>")
    int inAnotherTable();

    @InsertIfAbsent(where = "id = #{id} AND state = 0")
    @Insert("INSERT INTO request (id, state) VALUES (#{id}, 0)")
    int byOtherColumns(long id);
  }

  /** Rules on other tables. */
  interface Others {
    @InsertIfAbsent(where = "v = #{v}", onDuplicate = SKIP)
    @Insert("INSERT INTO ${table} (v) VALUES (#{v})")
    int offer(@Param("table") String table, @Param("v") Object value);

    @InsertIfAbsent(where = "code = CAST(#{code} AS UUID)")
    @Insert("INSERT INTO device (code) VALUES (CAST(#{code} AS UUID))")
    int offerDevice(String code);

    @InsertIfAbsent(where = "a = #{b} AND b = #{a}", onDuplicate = SKIP)
    @Insert("INSERT INTO pair (a, b) VALUES (#{a}, #{b})")
    int unlessReversed(@Param("a") int a, @Param("b") int b);

    @InsertIfAbsent(where = "email = #{email}", onDuplicate = SKIP)
    @Insert("INSERT INTO tenant_person (email) VALUES (#{email})")
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int offerPerson(Member member);
  }
}
