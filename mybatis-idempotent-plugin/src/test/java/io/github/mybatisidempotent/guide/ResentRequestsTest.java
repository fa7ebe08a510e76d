package io.github.mybatisidempotent.guide;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.DedupKey;
import io.github.mybatisidempotent.DedupKeys;
import io.github.mybatisidempotent.KeyReusedException;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.VersionGuarded;
import java.util.concurrent.TimeUnit;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ResentRequestsTest extends GuidePage {
  static class Order {
    Long id;
    long customerId;
    String requestId;
    int amount;
  }

  record Deposit(String requestId, long id, int points, long version) {}

  interface ShopMapper {
    @DedupInsert(
        scope = "create-order",
        key = {"customerId", "requestId"},
        onDuplicate = OnDuplicate.REPLAY,
        fingerprint = "amount",
        ttl = 7,
        ttlUnit = TimeUnit.DAYS)
    @Insert("INSERT INTO orders (customer_id, amount) VALUES (#{customerId}, #{amount})")
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int create(Order order);

    @DedupInsert(scope = "deposit", key = "requestId", onDuplicate = OnDuplicate.SKIP)
    @VersionGuarded
    @Update("UPDATE account SET points = points + #{points} WHERE id = #{id}")
    int deposit(Deposit deposit);

    @Update("UPDATE stock SET quantity = quantity + #{n} WHERE warehouse = #{warehouse}")
    int addStock(@Param("warehouse") long warehouse, @Param("n") int n);
  }

  private SqlSessionFactory factory;

  ResentRequestsTest() {
    super("resent-requests.md");
  }

  @BeforeEach
  void setUp() {
    db.execute(
        "CREATE TABLE orders (id " + vendor.identity() + ", customer_id BIGINT, amount INT)",
        "CREATE TABLE account (id BIGINT PRIMARY KEY, points INT, version BIGINT)",
        "INSERT INTO account VALUES (1, 100, 7)",
        "CREATE TABLE stock (warehouse BIGINT PRIMARY KEY, quantity SMALLINT)",
        "INSERT INTO stock VALUES (1, 50), (2, 32760)");
    factory = factory(ShopMapper.class);
  }

  @Test
  void resendGetsTheFirstId() {
    long first = place(order(1, 20));
    long otherCustomers = place(order(2, 20));

    assertThat(place(order(1, 20))).isEqualTo(first).isNotEqualTo(otherCustomers);
    assertThat(rows("SELECT customer_id FROM orders")).containsExactlyInAnyOrder("1", "2");
  }

  @Test
  void sameKeyWithAnotherAmountIsAnError() {
    place(order(1, 20));

    assertThatThrownBy(() -> place(order(1, 30))).isInstanceOf(KeyReusedException.class);
    assertThat(rows("SELECT amount FROM orders")).containsExactly("20");
  }

  @Test
  void keyTellsAResendFromARival() {
    try (SqlSession session = factory.openSession(true)) {
      ShopMapper shop = session.getMapper(ShopMapper.class);

      assertThat(shop.deposit(new Deposit("a", 1, 20, 7))).isOne();
      assertThat(shop.deposit(new Deposit("a", 1, 20, 7))).isZero();
      assertThatThrownBy(() -> shop.deposit(new Deposit("b", 1, 20, 7)))
          .isInstanceOf(StaleVersionException.class);
    }
    assertThat(rows("SELECT points, version FROM account")).containsExactly("120 8");
  }

  @Test
  void messageIsAppliedOnceAndAFailureLeavesItsKeyFree() {
    assertThatThrownBy(() -> moveStock("m", 1, 2, 20)).isInstanceOf(PersistenceException.class);
    db.execute("UPDATE stock SET quantity = 0 WHERE warehouse = 2");

    moveStock("m", 1, 2, 20);
    moveStock("m", 1, 2, 20);

    assertThat(rows("SELECT quantity FROM stock ORDER BY warehouse")).containsExactly("30", "20");
  }

  private static Order order(long customerId, int amount) {
    Order order = new Order();
    order.customerId = customerId;
    order.requestId = "a";
    order.amount = amount;
    return order;
  }

  long place(Order order) {
    try (SqlSession session = factory.openSession(true)) {
      session.getMapper(ShopMapper.class).create(order);
      return order.id;
    }
  }

  void moveStock(String messageId, long from, long to, int quantity) {
    try (SqlSession session = factory.openSession()) {
      if (DedupKeys.of(session).claim(DedupKey.of("move-stock", messageId))) {
        ShopMapper shop = session.getMapper(ShopMapper.class);
        shop.addStock(from, -quantity);
        shop.addStock(to, quantity);
      }
      session.commit();
    }
  }
}
