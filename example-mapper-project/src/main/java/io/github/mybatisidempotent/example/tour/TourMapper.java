package io.github.mybatisidempotent.example.tour;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.VersionGuarded;
import io.github.mybatisidempotent.example.account.Account;
import io.github.mybatisidempotent.example.order.Order;
import java.util.List;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Mapper;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;

/** Each write twice, with the same SQL. The annotation is the only difference. */
@Mapper
interface TourMapper {
  String SAVE = "UPDATE idem_example_account SET points = #{points} WHERE id = #{id}";
  String CREATE =
      "INSERT INTO idem_example_order (request_id, item, quantity) VALUES (#{requestId}, #{item}, #{quantity})";

  @Update(SAVE)
  void save(Account account);

  @VersionGuarded
  @Update(SAVE)
  void saveGuarded(Account account);

  @Insert(CREATE)
  void create(Order order);

  @DedupInsert(scope = "tour-order", key = "requestId")
  @Insert(CREATE)
  void createOnce(Order order);

  @Select("SELECT request_id FROM idem_example_order WHERE item = #{item}")
  List<String> requestIds(String item);
}
