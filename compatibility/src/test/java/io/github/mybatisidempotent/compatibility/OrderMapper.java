package io.github.mybatisidempotent.compatibility;

import io.github.mybatisidempotent.DedupInsert;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Param;

@Apps.Scanned
interface OrderMapper {
  @DedupInsert(scope = "create-order", key = "requestId")
  @Insert("INSERT INTO orders (request_id) VALUES (#{requestId})")
  int create(@Param("requestId") String requestId);

  @Insert("INSERT INTO orders (request_id) VALUES (#{requestId})")
  int createUnguarded(@Param("requestId") String requestId);
}
