package io.github.mybatisidempotent.faults;

import java.util.List;
import java.util.Map;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.MapKey;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;

/** The bank's mapper, which comes with and without the plugin's annotations. */
interface Ledger {
  String ORDER = "INSERT INTO orders (request_id, amount) VALUES (#{requestId}, #{amount})";
  String RECEIPT = "INSERT INTO receipt (request_id) VALUES (#{requestId})";

  /** Writes a balance that was computed from a read, so a missed conflict loses money. */
  String SAVE = "UPDATE account SET balance = #{balance} WHERE id = #{id}";

  final class Order {
    long id;
    String requestId = "";
    long amount;
  }

  final class Account {
    int id;
    long balance;
    long version;
    String requestId = "";
    long amount;
  }

  @Select({
    "<script>SELECT id, balance, version FROM account WHERE id IN",
    "<foreach collection='ids' item='id' open='(' separator=',' close=')'>#{id}</foreach></script>"
  })
  @MapKey("id")
  Map<Integer, Account> accounts(@Param("ids") List<Integer> ids);

  int order(Order order);

  int orderAll(List<Order> orders);

  int deposit(Account account);

  int depositAll(List<Account> accounts);

  /** Returns 0 for a transfer that came before. */
  int receipt(String requestId);

  /** For a transfer whose key the caller has claimed. */
  @Insert(RECEIPT)
  void claimedReceipt(String requestId);

  int save(Account account);

  int saveAll(List<Account> accounts);
}
