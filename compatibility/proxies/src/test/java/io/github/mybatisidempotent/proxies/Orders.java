package io.github.mybatisidempotent.proxies;

import static io.github.mybatisidempotent.OnDuplicate.REPLAY;
import static io.github.mybatisidempotent.OnDuplicate.SKIP;
import static io.github.mybatisidempotent.OnDuplicate.UPDATE;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.Each;
import io.github.mybatisidempotent.ExpectRows;
import io.github.mybatisidempotent.GroupCommit;
import io.github.mybatisidempotent.InsertIfAbsent;
import io.github.mybatisidempotent.UniqueInsert;
import io.github.mybatisidempotent.VersionBumped;
import io.github.mybatisidempotent.VersionGuarded;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.List;
import org.apache.ibatis.annotations.Delete;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;

/** Every feature once. The table {@code tickets} has a unique code, and {@code orders} has none. */
interface Orders {
  String INSERT = "INSERT INTO orders (code, amount) VALUES (#{code}, #{amount})";
  String TICKET = "INSERT INTO tickets (code, amount) VALUES (#{code}, #{amount})";
  String SAVE = "UPDATE orders SET amount = #{amount} WHERE id = #{id}";
  String ROWS =
      " (code, amount) VALUES <foreach collection='list' item='o' separator=','>"
          + "(#{o.code}, #{o.amount})</foreach></script>";

  @DedupInsert(scope = "create", key = "code", fingerprint = "amount", onDuplicate = REPLAY)
  @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
  @Insert(INSERT)
  int create(Order order);

  @DedupInsert(scope = "daily", key = "code", ttl = 86_400, onDuplicate = SKIP)
  @Insert(INSERT)
  int createDaily(Order order);

  @DedupInsert(scope = "create", key = "code", onDuplicate = REPLAY)
  @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
  @Insert(INSERT)
  int createAll(@Each List<Order> orders);

  @DedupInsert(scope = "ticket", key = "amount", onDuplicate = SKIP)
  @Insert(TICKET)
  int issue(Order order);

  @DedupInsert(scope = "ticket", key = "amount", onDuplicate = SKIP)
  @Insert(TICKET)
  int issueAll(@Each List<Order> orders);

  @DedupInsert(scope = "loop", key = "list.code", onDuplicate = SKIP)
  @Insert("<script>INSERT INTO orders" + ROWS)
  int createInLoop(@Param("list") List<Order> orders);

  @DedupInsert(scope = "merge", key = "code")
  @Insert(
      "MERGE INTO tickets t USING (SELECT #{code} AS code) s ON t.code = s.code"
          + " WHEN NOT MATCHED THEN INSERT (code) VALUES (s.code)")
  int merge(Order order);

  @UniqueInsert(columns = "code")
  @Insert("INSERT INTO tickets (code) SELECT code FROM orders")
  int uniqueFromQuery();

  @VersionGuarded
  @Update(SAVE)
  int save(Order order);

  @VersionGuarded
  @Update(SAVE)
  int saveAll(@Each List<Order> orders);

  @VersionGuarded
  @Update("UPDATE orders SET amount = 0 WHERE amount > #{over} OR code = 'none'")
  int clear(@Param("over") int over, @Param("version") int version);

  @VersionGuarded
  @Update("UPDATE orders SET amount = 0, version = version + 1 WHERE version = #{version}")
  int clearAll(@Param("version") int version);

  @VersionGuarded
  @Update(
      "UPDATE orders SET amount = 0 WHERE id = #{id} AND version = #{version} AND version IN (#{version})")
  int checkedTwice(Order order);

  @UniqueInsert(columns = "code", onDuplicate = SKIP)
  @Insert("INSERT INTO tickets (id, code, amount) VALUES (#{id}, #{code}, #{amount})")
  int uniqueWithId(Order order);

  @InsertIfAbsent(
      where = "born = #{day} AND seen = #{time} AND price = #{price} AND n = #{n}",
      onDuplicate = SKIP)
  @Insert("INSERT INTO typed (born, seen, price, n) VALUES (#{day}, #{time}, #{price}, #{n})")
  int typed(LocalDate day, LocalDateTime time, BigDecimal price, int n);

  @VersionBumped
  @Update("UPDATE orders SET amount = amount + 1 WHERE id = #{id}")
  int add(long id);

  @VersionGuarded
  @Delete("DELETE FROM orders WHERE id = #{id}")
  int removeAll(@Each List<Order> orders);

  @UniqueInsert(columns = "code")
  @Insert(TICKET)
  int unique(Order order);

  @UniqueInsert(columns = "code", onDuplicate = SKIP)
  @Insert("<script>INSERT INTO tickets" + ROWS)
  int uniqueAll(List<Order> orders);

  @UniqueInsert(columns = "code", onDuplicate = UPDATE)
  @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
  @Insert(TICKET)
  int upsert(Order order);

  @InsertIfAbsent(where = "code = #{code} AND amount > 0", onDuplicate = SKIP)
  @Insert(INSERT)
  int ifAbsent(Order order);

  @ExpectRows(2)
  @DedupInsert(scope = "two", key = "request")
  @Update("UPDATE orders SET amount = 19 WHERE amount >= #{least}")
  int levelTwo(@Param("request") String request, @Param("least") int least);

  @ExpectRows(1)
  @Update("UPDATE orders SET amount = amount - #{amount} WHERE id = #{id} AND amount >= #{amount}")
  int takeAll(@Each List<Order> orders);

  @DedupInsert(scope = "try", key = "id")
  @Update("UPDATE orders SET amount = 0 WHERE id = #{id}")
  int tryOnce(@Param("id") long id);

  @GroupCommit
  @Update("UPDATE orders SET amount = amount + 1 WHERE id = #{id}")
  int addInGroups(long id);
}
