package io.github.mybatisidempotent;

import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;

/** The methods that the tests of {@code @GroupCommit} call. */
interface Grouped {
  String ORDER = "INSERT INTO orders (request_id, amount) VALUES (#{requestId}, #{amount})";
  String TAKE = "UPDATE account SET point = point - #{n} WHERE id = #{id} AND point >= #{n}";

  @GroupCommit
  @Insert(ORDER)
  @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
  int add(Order order);

  @GroupCommit
  @DedupInsert(scope = "order", key = "requestId", fingerprint = "amount")
  @Insert(ORDER)
  @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
  int create(Order order);

  @GroupCommit
  @DedupInsert(scope = "replay", key = "requestId", onDuplicate = OnDuplicate.REPLAY)
  @Insert(ORDER)
  @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
  int replay(Order order);

  @GroupCommit
  @VersionGuarded
  @Update("UPDATE account SET point = #{point} WHERE id = #{id}")
  int save(Account account);

  @GroupCommit
  @ExpectRows
  @DedupInsert(scope = "take", key = "request")
  @Update(TAKE)
  int take(@Param("request") String request, @Param("id") long id, @Param("n") int n);

  @GroupCommit
  @DedupInsert(scope = "try", key = "request")
  @Update(TAKE)
  int tryToTake(@Param("request") String request, @Param("id") long id, @Param("n") int n);

  @GroupCommit
  @VersionBumped
  @Update("UPDATE account SET point = point + #{n} WHERE id = #{id}")
  @Options(timeout = 2)
  int credit(@Param("id") long id, @Param("n") int n);

  @GroupCommit
  @Update("UPDATE account SET point = point + ABS(#{n}) WHERE id = #{id}")
  int withFunction(@Param("id") long id, @Param("n") int n);

  @Select("SELECT id, name, point, version FROM account WHERE id = #{id}")
  Account find(long id);
}
