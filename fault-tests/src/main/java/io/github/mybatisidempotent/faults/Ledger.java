package io.github.mybatisidempotent.faults;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.MapKey;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;

/** The bank's mapper, which comes with and without the plugin's annotations. */
interface Ledger {
  String ORDER = "INSERT INTO orders (request_id, amount) VALUES (#{requestId}, #{amount})";
  String RECEIPT = "INSERT INTO receipt (request_id) VALUES (#{requestId})";

  /** Writes a balance that was computed from a read, so a missed conflict loses money. */
  String SAVE = "UPDATE account SET balance = #{balance} WHERE id = #{id}";

  String BUY =
      "UPDATE product SET stock = stock - #{amount} WHERE id = #{name} AND stock >= #{amount}";
  String NAMED = " (request_id, name, amount) VALUES (#{requestId}, #{name}, #{amount})";
  String UPSERT = "INSERT INTO profile" + NAMED;
  String SIGN_UP = "INSERT INTO subscriber" + NAMED;
  String BOOK = "INSERT INTO booking" + NAMED;

  /** One leg of a request. */
  final class Item {
    long id;
    int name;
    String requestId = "";
    long amount;

    static List<Item> of(Request request) {
      List<Item> items = new ArrayList<>();
      for (Request.Leg leg : request.legs()) {
        Item item = new Item();
        item.requestId = request.itemId(items.size());
        item.name = leg.row();
        item.amount = leg.amount();
        items.add(item);
      }
      return items;
    }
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

  /**
   * Reads the accounts and adds the amounts. In the request's order, so that some calls deadlock.
   */
  default List<Account> changed(Request request) {
    Map<Integer, Account> read = accounts(request.legs().stream().map(Request.Leg::row).toList());
    List<Account> accounts = new ArrayList<>();
    for (Request.Leg leg : request.legs()) {
      Account account = Objects.requireNonNull(read.get(leg.row()));
      account.requestId = request.itemId(accounts.size());
      account.amount = leg.amount();
      account.balance += leg.amount();
      accounts.add(account);
    }
    return accounts;
  }

  int order(Item order);

  int orderAll(List<Item> orders);

  int orderInGroup(Item order);

  int deposit(Account account);

  int depositInGroup(Account account);

  int depositAll(List<Account> accounts);

  /** Returns 0 for a transfer that came before. */
  int receipt(String requestId);

  /** For a transfer whose key the caller has claimed. */
  @Insert(RECEIPT)
  void claimedReceipt(String requestId);

  int save(Account account);

  int saveAll(List<Account> accounts);

  @Insert("INSERT INTO payment (request_id, amount) VALUES (#{requestId}, #{amount})")
  @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
  void payment(Item payment);

  /** Raises the version only if another method of the mapper guards the table. */
  @Update("UPDATE account SET balance = balance + #{amount} WHERE id = #{name}")
  void bonus(Item bonus);

  void buy(Item item);

  void buyAll(List<Item> items);

  void buyInGroup(Item item);

  int upsert(Item profile);

  int upsertAll(List<Item> profiles);

  int signUp(Item subscriber);

  int signUpAll(List<Item> subscribers);

  int book(Item booking);
}
