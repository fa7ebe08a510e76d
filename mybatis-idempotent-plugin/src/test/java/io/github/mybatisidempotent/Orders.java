package io.github.mybatisidempotent;

import java.util.concurrent.TimeUnit;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Select;

interface Orders {
  String INSERT = "INSERT INTO orders (request_id, amount) VALUES (#{requestId}, #{amount})";

  @DedupInsert(scope = "create-order", key = "requestId")
  @Insert(INSERT)
  @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
  int create(Order order);

  @DedupInsert(scope = "create-order", key = "requestId", onDuplicate = OnDuplicate.SKIP)
  @Insert(INSERT)
  int createOrSkip(Order order);

  @DedupInsert(
      scope = "create-order",
      key = "requestId",
      onDuplicate = OnDuplicate.REPLAY,
      fingerprint = "amount")
  @Insert(INSERT)
  @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
  int createOrReplay(Order order);

  @DedupInsert(
      scope = "create-order",
      key = "requestId",
      onDuplicate = OnDuplicate.SKIP,
      ttl = 1,
      ttlUnit = TimeUnit.MINUTES)
  @Insert(INSERT)
  int createOnceAMinute(Order order);

  @Insert(INSERT)
  int createUnguarded(Order order);

  @Select("SELECT COUNT(*) FROM orders")
  int count();
}
