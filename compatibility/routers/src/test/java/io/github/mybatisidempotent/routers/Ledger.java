package io.github.mybatisidempotent.routers;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.Each;
import io.github.mybatisidempotent.ExpectRows;
import io.github.mybatisidempotent.InsertIfAbsent;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.UniqueInsert;
import io.github.mybatisidempotent.VersionGuarded;
import java.util.List;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Mapper;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;

@Mapper
public interface Ledger {
  @Select("SELECT id, points, version FROM account WHERE id = #{id}")
  Account find(long id);

  @VersionGuarded
  @Update("UPDATE account SET points = #{points} WHERE id = #{id}")
  int save(Account account);

  @VersionGuarded
  @Update("UPDATE account SET points = points + #{points} WHERE id = #{id}")
  int addAll(@Each List<Account> accounts);

  @Update("UPDATE account SET points = #{points} WHERE id = #{id}")
  int overwrite(@Param("id") long id, @Param("points") int points);

  @DedupInsert(scope = "orders", key = "id", onDuplicate = OnDuplicate.SKIP)
  @Insert("INSERT INTO orders (request_id) VALUES (#{id})")
  int order(@Param("id") String id);

  @DedupInsert(scope = "orders", key = "id", onDuplicate = OnDuplicate.SKIP)
  @Insert("INSERT INTO orders (request_id) VALUES (#{id})")
  int orderAll(@Each @Param("id") List<String> ids);

  @Insert("INSERT INTO tag (name) VALUES (#{name})")
  int tag(@Param("name") String name);

  @Insert("INSERT INTO late VALUES (1), (1)")
  int failAtCommit();

  @Update("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
  void keepSnapshot();

  @UniqueInsert(columns = "name", onDuplicate = OnDuplicate.SKIP)
  @Insert(
      "<script>INSERT INTO tag (name) VALUES <foreach collection='names' item='name' separator=','>(#{name})</foreach></script>")
  int tagAll(@Param("names") List<String> names);

  @InsertIfAbsent(where = "request_id = #{id}", onDuplicate = OnDuplicate.SKIP)
  @Insert("INSERT INTO orders (request_id) VALUES (#{id})")
  int orderIfAbsent(@Param("id") String id);

  @ExpectRows(9)
  @DedupInsert(scope = "bonus", key = "id")
  @Update("UPDATE account SET points = points + 1")
  int bonusForNine(@Param("id") String id);
}
