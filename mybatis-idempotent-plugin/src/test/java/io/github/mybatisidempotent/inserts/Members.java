package io.github.mybatisidempotent.inserts;

import static io.github.mybatisidempotent.OnDuplicate.SKIP;
import static io.github.mybatisidempotent.OnDuplicate.UPDATE;

import io.github.mybatisidempotent.UniqueInsert;
import java.util.List;
import org.apache.ibatis.annotations.CacheNamespace;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.SelectKey;

@CacheNamespace
interface Members {
  String INTO = "INSERT INTO person (email, phone, name, team) ";
  String ONE = INTO + "VALUES (#{email}, #{phone}, #{name}, #{team})";
  String WITH_ID =
      "INSERT INTO person (id, email, phone, name) VALUES (#{id}, #{email}, #{phone}, #{name})";
  String MANY =
      "<script>"
          + INTO
          + "VALUES <foreach collection='list' item='m' separator=','>"
          + "(#{m.email}, #{m.phone}, #{m.name}, #{m.team})</foreach></script>";
  String COPY = INTO + "SELECT email, phone, 'copy', 1 FROM prospect";

  @UniqueInsert(columns = "email")
  @Insert(ONE)
  @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
  int add(Member member);

  @UniqueInsert(columns = "email", onDuplicate = SKIP)
  @Insert(ONE)
  @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
  int offer(Member member);

  @UniqueInsert(columns = "email", onDuplicate = UPDATE)
  @Insert(ONE)
  @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
  int save(Member member);

  @UniqueInsert(columns = "email", onDuplicate = SKIP)
  @Insert(WITH_ID)
  int offerWithId(Member member);

  @UniqueInsert(columns = "email", onDuplicate = UPDATE)
  @Insert(WITH_ID)
  int saveWithId(Member member);

  @UniqueInsert(columns = "id", onDuplicate = SKIP)
  @Insert(WITH_ID)
  int offerById(Member member);

  @UniqueInsert(columns = "phone", onDuplicate = SKIP)
  @Insert(
      "<script>INSERT INTO person (email, <if test='phone != null'>phone,</if> name)"
          + " VALUES (#{email}, <if test='phone != null'>NULLIF(#{phone}, ''),</if> #{name})</script>")
  int offerByPhone(Member member);

  @UniqueInsert(columns = "phone")
  @Insert(ONE)
  int addByPhone(Member member);

  @UniqueInsert(columns = "email", onDuplicate = UPDATE)
  @Insert("INSERT INTO person (email) VALUES (#{email})")
  @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
  int touch(Member member);

  @UniqueInsert(columns = "email")
  @Insert(MANY)
  @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
  int addAll(List<Member> members);

  @UniqueInsert(columns = "email", onDuplicate = SKIP)
  @Insert(MANY)
  @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
  int offerAll(List<Member> members);

  @UniqueInsert(columns = "email", onDuplicate = UPDATE)
  @Insert(MANY)
  @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
  int saveAll(List<Member> members);

  @UniqueInsert(columns = "email", onDuplicate = UPDATE)
  @Insert(MANY)
  int saveAllWithoutKeys(List<Member> members);

  @UniqueInsert(columns = "email", onDuplicate = SKIP)
  @SelectKey(
      statement = "SELECT 900 + COUNT(*) FROM person",
      keyProperty = "id",
      before = true,
      resultType = long.class)
  @Insert(WITH_ID)
  int offerWithKeyBefore(Member member);

  @UniqueInsert(columns = "email", onDuplicate = SKIP)
  @SelectKey(
      statement = "SELECT MAX(id) FROM person",
      keyProperty = "id",
      before = false,
      resultType = long.class)
  @Insert(ONE)
  int offerWithKeyAfter(Member member);

  @UniqueInsert(columns = "email", onDuplicate = UPDATE)
  @SelectKey(
      statement = "SELECT MAX(id) FROM person",
      keyProperty = "id",
      before = false,
      resultType = long.class)
  @Insert(ONE)
  int saveWithKeyAfter(Member member);

  @UniqueInsert(columns = "email", onDuplicate = UPDATE)
  @SelectKey(
      statement = "SELECT LAST_INSERT_ID()",
      keyProperty = "id",
      before = false,
      resultType = long.class)
  @Insert(ONE)
  int saveWithLastInsertId(Member member);

  @UniqueInsert(columns = "email", onDuplicate = SKIP)
  @Select(ONE + " RETURNING id")
  Long offerReturning(Member member);

  @UniqueInsert(columns = "email", onDuplicate = UPDATE)
  @Select(ONE + " RETURNING id")
  Long saveReturning(Member member);

  @UniqueInsert(columns = "email")
  @Insert(ONE + " RETURNING id")
  int addReturning(Member member);

  @Select("SELECT COUNT(*) FROM person")
  int count();

  @Select("SELECT COUNT(*) FROM person")
  @Options(useCache = false)
  int countNow();

  @Insert("INSERT INTO team (id) VALUES (#{id})")
  int addTeam(long id);

  /** For SQL that only one test needs. */
  @UniqueInsert(columns = " EMAIL ")
  @Insert("${sql}")
  int addBy(@Param("sql") String sql, @Param("v") Object value);

  @UniqueInsert(columns = "email", onDuplicate = SKIP)
  @Insert("${sql}")
  int offerBy(@Param("sql") String sql, @Param("v") Object value);

  @UniqueInsert(columns = "email", onDuplicate = UPDATE)
  @Insert("${sql}")
  int saveBy(@Param("sql") String sql, @Param("v") Object value);

  @UniqueInsert(
      columns = {"tenant", "email"},
      onDuplicate = SKIP)
  @Insert("INSERT INTO tenant_member (email, name) VALUES (#{email}, #{name})")
  int offerForTenant(Member member);

  @UniqueInsert(
      columns = {"tenant", "email"},
      onDuplicate = UPDATE)
  @Insert("INSERT INTO tenant_member (email, name) VALUES (#{email}, #{name})")
  int saveForTenant(Member member);
}
