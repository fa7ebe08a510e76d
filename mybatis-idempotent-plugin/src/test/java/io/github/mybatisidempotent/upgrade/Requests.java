package io.github.mybatisidempotent.upgrade;

import static io.github.mybatisidempotent.OnDuplicate.REPLAY;
import static io.github.mybatisidempotent.OnDuplicate.SKIP;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.DedupKey;
import io.github.mybatisidempotent.DedupKeys;
import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.Each;
import io.github.mybatisidempotent.VersionGuarded;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.SelectKey;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.SqlSession;

/** The requests whose keys are in the fixture. Commit 8d2927a must be able to compile this. */
final class Requests {
  static final String INSERT = "INSERT INTO orders (request_id) VALUES (#{requestId})";
  static final DedupKey LASTING = DedupKey.of("claim", "lasting").ttl(Duration.ofDays(36_500));
  static final DedupKey EXPIRED = DedupKey.of("claim", "expired").ttl(Duration.ofMillis(1));

  record Line(String sku, int count) {}

  static class Order {
    Long id;
    String requestId;
    int tenant = 7;
    long version;
    BigDecimal amount = new BigDecimal("250.00");
    String note;
    List<Line> lines = List.of(new Line("a", 1), new Line("b", 2));
    Set<String> tags = Set.of("gift", "express");
    Map<String, Object> extras = Map.of("floor", 3, "bell", new int[] {1, 2});

    Order(String requestId) {
      this.requestId = requestId;
    }
  }

  /** What a selectKey fills in. */
  static class Ticket {
    String requestId = "ticket";
    Integer seat;
    BigDecimal price;
    String label;
    LocalDate due;
    LocalDateTime issued;
    byte[] code;

    List<Object> values() {
      return Arrays.asList(seat, price, label, due, issued, Arrays.toString(code));
    }
  }

  interface Mapper {
    @DedupInsert(scope = "plain", key = "requestId")
    @Insert(INSERT)
    int plain(Order order);

    @DedupInsert(
        scope = "订单",
        key = {"tenant", "requestId"},
        onDuplicate = SKIP)
    @Insert(INSERT)
    int composite(Order order);

    @DedupInsert(
        scope = "fields",
        key = "requestId",
        fingerprint = {"amount", "note", "lines", "tags", "extras"})
    @Insert(INSERT)
    int fingerprintOfFields(Order order);

    @DedupInsert(
        scope = "bean",
        key = "order.requestId",
        fingerprint = "order",
        onDuplicate = REPLAY)
    @Insert("INSERT INTO orders (request_id) VALUES (#{order.requestId})")
    @Options(useGeneratedKeys = true, keyProperty = "order.id", keyColumn = "id")
    int fingerprintOfBean(@Param("order") Order order);

    @DedupInsert(scope = "each", key = "requestId", fingerprint = "amount", onDuplicate = REPLAY)
    @Insert(INSERT)
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int each(@Each List<Order> orders);

    @DedupInsert(
        scope = "shared",
        key = {"batch", "order.requestId"},
        fingerprint = {"batch", "order.amount"},
        onDuplicate = SKIP)
    @Insert("INSERT INTO orders (request_id) VALUES (#{order.requestId})")
    int eachWithSharedPart(@Param("batch") long batch, @Each @Param("order") List<Order> orders);

    @DedupInsert(scope = "foreach", key = "requestId", fingerprint = "amount", onDuplicate = SKIP)
    @Insert(
        "<script>INSERT INTO orders (request_id) VALUES <foreach collection='orders' item='o' separator=','>(#{o.requestId})</foreach></script>")
    int forEach(@Param("orders") List<Order> orders);

    @DedupInsert(scope = "ticket", key = "requestId", onDuplicate = REPLAY)
    @SelectKey(
        statement = "SELECT * FROM next_ticket",
        keyProperty = "seat,price,label,due,issued,code",
        before = true,
        resultType = Ticket.class)
    @Insert(INSERT)
    int selectKey(Ticket ticket);

    @DedupInsert(scope = "lasting", key = "requestId", ttl = 36_500, ttlUnit = TimeUnit.DAYS)
    @Insert(INSERT)
    int lasting(Order order);

    @DedupInsert(scope = "expired", key = "requestId", ttl = 1, ttlUnit = TimeUnit.MILLISECONDS)
    @Insert(INSERT)
    int expired(Order order);

    @DedupInsert(scope = "sharded", key = "requestId", shardBy = "tenant")
    @Insert(INSERT)
    int sharded(Order order);

    @DedupInsert(scope = "guarded", key = "requestId", fingerprint = "amount")
    @VersionGuarded
    @Update("UPDATE account SET balance = #{amount} WHERE id = #{tenant}")
    int guarded(Order order);

    @DedupInsert(scope = "no-row", key = "requestId")
    @Update("DELETE FROM orders WHERE id < 0")
    int matchesNoRow(Order order);
  }

  /** How many writes or claims each request has made, by its name. */
  final Map<String, Integer> applied = new LinkedHashMap<>();

  final Order bean = new Order("bean");
  final List<Order> elements = orders("e1", "e2", "e3");
  final Ticket ticket = new Ticket();

  private Requests() {}

  static void createTables(TestDatabase db) {
    db.execute(
        "CREATE TABLE orders (id " + db.vendor().identity() + ", request_id VARCHAR(40))",
        "CREATE TABLE account (id INT PRIMARY KEY, balance DECIMAL(10, 2), version BIGINT NOT NULL)",
        "INSERT INTO account VALUES (7, 0, 0)",
        "CREATE TABLE next_ticket (seat INT, price DECIMAL(10, 2), label VARCHAR(20), due DATE, issued "
            + Rules.dateTime(db)
            + ", code "
            + Rules.binary(db)
            + ")");
  }

  /** Gives the selectKey its values. A resend can do without them only if they are replayed. */
  static void prepareTicket(TestDatabase db) {
    db.update(
        "INSERT INTO next_ticket VALUES (12, 1.50, ?, '2026-01-02', '2026-01-02 03:04:05', ?)",
        "a&b: é",
        new byte[] {0, -1});
  }

  static Requests send(SqlSession session) {
    Requests sent = new Requests();
    sent.callMethods(session.getMapper(Mapper.class));
    sent.claimKeys(DedupKeys.of(session));
    session.commit(true);
    return sent;
  }

  private void callMethods(Mapper mapper) {
    note("bean", () -> mapper.fingerprintOfBean(bean));
    note("each", () -> mapper.each(elements));
    note("shared", () -> mapper.eachWithSharedPart(5, orders("s1", "s2")));
    note("foreach", () -> mapper.forEach(orders("f1", "f2")));
    note("plain", () -> mapper.plain(new Order("Order-1")));
    note("composite", () -> mapper.composite(new Order("a|b")));
    note("fields", () -> mapper.fingerprintOfFields(new Order("fields")));
    note("ticket", () -> mapper.selectKey(ticket));
    note("lasting", () -> mapper.lasting(new Order("lasting")));
    note("expired", () -> mapper.expired(new Order("expired")));
    note("sharded", () -> mapper.sharded(new Order("sharded")));
    note("guarded", () -> mapper.guarded(new Order("guarded")));
    note("no row", () -> 1 + mapper.matchesNoRow(new Order("no row")));
  }

  private void claimKeys(DedupKeys keys) {
    List<Object> parts = new ArrayList<>();
    List<DedupKey> typed = new ArrayList<>();
    for (KeyVector vector : KeyVector.all()) {
      parts.add(vector.part());
      // Equal values of different types are one key, so each type has a scope.
      typed.add(DedupKey.of(vector.part().getClass().getName(), vector.part()));
    }
    note("types", () -> keys.claimAll(typed).size());
    Map<String, DedupKey> claims = new LinkedHashMap<>();
    claims.put(
        "claim of all types", DedupKey.of("claim", parts.toArray()).fingerprint(parts.toArray()));
    claims.put("claim with a shard", DedupKey.of("claim", "sharded").shardBy("用户-7"));
    claims.put("lasting claim", LASTING);
    claims.put("expired claim", EXPIRED);
    claims.forEach((name, key) -> note(name, () -> keys.claim(key) ? 1 : 0));
  }

  private void note(String name, IntSupplier call) {
    try {
      applied.put(name, call.getAsInt());
    } catch (DuplicateRequestException e) {
      applied.put(name, 0);
    }
  }

  private static List<Order> orders(String... ids) {
    return Arrays.stream(ids).map(Order::new).toList();
  }
}
