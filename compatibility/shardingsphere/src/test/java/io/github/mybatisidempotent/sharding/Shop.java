package io.github.mybatisidempotent.sharding;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.Each;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.VersionBumped;
import io.github.mybatisidempotent.VersionGuarded;
import java.util.List;
import org.apache.ibatis.annotations.Delete;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;

interface Shop {
  String ORDER =
      "INSERT INTO orders (user_id, request_id, amount) VALUES (#{userId}, #{requestId}, #{amount})";
  String SAVE = "UPDATE account SET balance = #{balance} WHERE user_id = #{userId}";

  @DedupInsert(
      scope = "order",
      key = "requestId",
      shardBy = "userId",
      onDuplicate = OnDuplicate.REPLAY)
  @Insert(
      "INSERT INTO orders (user_id, request_id, amount) VALUES (#{userId}, #{requestId}, #{amount})")
  @Options(useGeneratedKeys = true, keyProperty = "id")
  int create(Order order);

  @DedupInsert(scope = "order", key = "requestId", shardBy = "userId", fingerprint = "amount")
  @Insert(ORDER)
  int createOrThrow(Order order);

  @DedupInsert(
      scope = "order",
      key = "requestId",
      shardBy = "userId",
      onDuplicate = OnDuplicate.REPLAY)
  @Insert(ORDER)
  @Options(useGeneratedKeys = true, keyProperty = "id")
  int createAll(@Each List<Order> orders);

  @DedupInsert(
      scope = "order",
      key = "requestId",
      shardBy = "userId",
      onDuplicate = OnDuplicate.SKIP)
  @Insert({
    "<script>INSERT INTO orders (user_id, request_id, amount) VALUES",
    "<foreach collection='list' item='o' separator=','>(#{o.userId}, #{o.requestId}, #{o.amount})</foreach></script>"
  })
  int createInOne(List<Order> orders);

  @Insert(ORDER)
  int createUnguarded(Order order);

  @VersionGuarded
  @Update(SAVE)
  int save(Account account);

  @VersionGuarded
  @Update(SAVE)
  int saveAll(@Each List<Account> accounts);

  @VersionGuarded
  @Delete("DELETE FROM account WHERE user_id = #{userId}")
  int delete(Account account);

  @VersionBumped
  @Update("UPDATE account SET balance = balance + 1")
  int payInterest();

  @DedupInsert(scope = "pay", key = "requestId", shardBy = "userId")
  @VersionGuarded
  @Update("UPDATE account SET balance = balance - 1 WHERE user_id = #{userId}")
  int pay(String requestId, long userId, long version);

  @Select("SELECT version FROM account WHERE user_id = #{userId}")
  Long version(long userId);

  @DedupInsert(scope = "order", key = "requestId")
  @Insert(ORDER)
  int withoutShardBy(Order order);

  @DedupInsert(scope = "order", key = "requestId", shardBy = "amount")
  @Insert(ORDER)
  int shardedByAmount(Order order);

  @DedupInsert(scope = "order", key = "requestId", shardBy = "amount")
  @Insert(ORDER)
  int allShardedByAmount(@Each List<Order> orders);

  @DedupInsert(scope = "bonus", key = "requestId", shardBy = "userId")
  @Update("UPDATE account SET balance = balance + 1")
  int onEveryShard(String requestId, long userId);

  @DedupInsert(scope = "bonus", key = "requestId", shardBy = "userId")
  @Update("UPDATE account SET balance = 1 / user_id")
  int failingOnOneShard(String requestId, long userId);

  @DedupInsert(scope = "bonus", key = "requestId", shardBy = "userId")
  @Update("/* SHARDINGSPHERE_HINT: DATA_SOURCE_NAME=ds_1 */ UPDATE account SET balance = 0")
  int hintedToShardOne(String requestId, long userId);
}
