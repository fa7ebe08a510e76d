package io.github.mybatisidempotent.example.order;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.OnDuplicate;
import java.util.Optional;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Mapper;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Select;

@Mapper
interface OrderMapper {
  /** For a resend, writes nothing, returns 0 and gives the order the first order's id. */
  @DedupInsert(
      scope = "create-order",
      key = "requestId",
      fingerprint = {"item", "quantity"},
      onDuplicate = OnDuplicate.REPLAY)
  @Insert(
      "INSERT INTO idem_example_order (request_id, item, quantity) VALUES (#{requestId}, #{item}, #{quantity})")
  @Options(useGeneratedKeys = true, keyProperty = "id")
  int create(Order order);

  @Select("SELECT id, request_id, item, quantity FROM idem_example_order WHERE id = #{id}")
  Optional<Order> find(long id);
}
