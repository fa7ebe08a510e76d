package io.github.mybatisidempotent.example.order;

import java.util.Optional;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Mapper;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Select;

@Mapper
interface OrderMapper {
  @Insert(
      "INSERT INTO idem_example_order (request_id, item, quantity) VALUES (#{requestId}, #{item}, #{quantity})")
  @Options(useGeneratedKeys = true, keyProperty = "id")
  void create(Order order);

  @Select("SELECT id, request_id, item, quantity FROM idem_example_order WHERE id = #{id}")
  Optional<Order> find(long id);
}
