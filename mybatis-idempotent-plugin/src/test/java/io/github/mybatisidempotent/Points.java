package io.github.mybatisidempotent;

import java.util.List;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;

/** Conditional writes to the table {@code account}, whose points stand for stock. */
interface Points {
  String TAKE =
      "UPDATE account SET point = point - #{amount} WHERE id = #{id} AND point >= #{amount}";
  String CLEAR =
      "<script>UPDATE account SET point = 0 WHERE id IN <foreach collection='ids' item='id' open='(' separator=',' close=')'>#{id}</foreach></script>";

  /** A negative amount puts points back, and 0 changes nothing. */
  record Take(String request, long id, int amount) {
    Take(long id, int amount) {
      this("r" + id, id, amount);
    }
  }

  @ExpectRows
  @Update(TAKE)
  int take(Take take);

  @ExpectRows(1)
  @Update(TAKE)
  int takeOne(Take take);

  @ExpectRows(1)
  @Update(TAKE)
  int takeAll(@Each List<Take> takes);

  @ExpectRows(2)
  @Update("UPDATE account SET point = 200 WHERE point >= #{least}")
  int levelTwo(int least);

  @ExpectRows(2)
  @Update("UPDATE account SET point = 200 WHERE point >= #{least}")
  int levelTwoEach(@Each @Param("least") List<Integer> least);

  @ExpectRows(sizeOf = "ids")
  @Update(CLEAR)
  int clear(@Param("ids") List<? extends Number> ids);

  @ExpectRows
  @DedupInsert(scope = "take", key = "request")
  @Update(TAKE)
  int takeOnce(Take take);

  @ExpectRows
  @DedupInsert(scope = "take", key = "request")
  @Update(TAKE)
  int takeAllOnce(@Each List<Take> takes);

  @ExpectRows(sizeOf = "ids")
  @DedupInsert(scope = "clear", key = "request")
  @Update(CLEAR)
  int clearOnce(@Param("request") String request, @Param("ids") long[] ids);

  @DedupInsert(scope = "take", key = "request", ttl = 60)
  @Update(TAKE)
  int tryOnce(Take take);

  @DedupInsert(scope = "take", key = "request", onDuplicate = OnDuplicate.SKIP)
  @Update(TAKE)
  int tryOrSkip(Take take);

  @DedupInsert(scope = "take", key = "request")
  @Update(TAKE)
  int tryAllOnce(@Each List<Take> takes);

  @DedupInsert(scope = "take", key = "order")
  @Update(TAKE)
  int tryOrder(@Param("order") String order, @Each @Param("take") List<Take> takes);

  @DedupInsert(scope = "take", key = "request")
  @Update(
      "<script>UPDATE account SET point = 0 WHERE id IN <foreach collection='list' item='t' open='(' separator=',' close=')'>#{t.id}</foreach></script>")
  int tryInALoop(List<Take> takes);

  @DedupInsert(scope = "order", key = "request")
  @Insert(
      "INSERT INTO orders (amount) SELECT point FROM account WHERE id = #{id} AND point >= #{amount}")
  int tryToOrder(Take take);

  @DedupInsert(scope = "given", key = "request")
  @Update("${sql}")
  int tryGiven(@Param("request") String request, @Param("sql") String sql);

  @ExpectRows
  @Update("${sql}")
  int some(@Param("sql") String sql);

  @ExpectRows(1)
  @Update("${sql}")
  int one(@Param("sql") String sql);
}
