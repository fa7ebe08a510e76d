package io.github.mybatisidempotent.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A wrong "no" would skip a guard. A wrong "may" makes every call of another table pay for the
 * lexer.
 */
class MentionsTest {
  private static final Mentions ORDERS = of("orders", "log_*");

  private static Mentions of(String... tables) {
    return new Mentions(Stream.of(tables).map(TableName::parse).toList());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "UPDATE orders SET a = 1",
        " \r\nupdate\tORDERS set a = 1",
        "UPDATE `shop`.`orders` SET a = 1",
        "UPDATE \"orders\" SET a = 1",
        "UPDATE log_2027 SET a = 1",
        "UPDATE items, orders SET a = 1",
        "UPDATE set, orders SET a = 1",
        "UPDATE shop.set, orders SET a = 1",
        "UPDATE items `where`, orders SET a = 1",
        "UPDATE items i JOIN (SELECT 1 FROM x WHERE y) j JOIN orders SET a = 1",
        "UPDATE /* SET */ orders SET a = 1",
        "UPDATE items SET a = 1; UPDATE orders SET a = 1",
        "UPDATE items SET a = \n(1); UPDATE orders SET a = 1",
        "DELETE FROM orders",
        "INSERT INTO orders (a) VALUES (1)",
        "MERGE INTO items USING orders ON (1 = 1)",
        "WITH w AS (UPDATE orders SET a = 1 RETURNING a) SELECT * FROM w",
        "SELECT 1; UPDATE orders SET a = 1",
        "SELECT * FROM OLD TABLE\u00a0(UPDATE orders SET a = 1)",
        "SELECT * FROM NEW TABLE -- x\r(UPDATE orders SET a = 1)",
        "INSERT INTO items (a) SELECT a FROM FINAL TABLE/**/(UPDATE orders SET a = 1)"
      })
  void findsATableThatMayBeWritten(String sql) {
    assertThat(ORDERS.inTargetsOf(sql)).isTrue();
    assertThat(Mentions.onlyReads(sql)).isFalse();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "UPDATE orders_old SET a = 1",
        "UPDATE my_orders SET a = 1",
        "UPDATE ordersa, ordersz, orders2, ordersé, blog_1 SET a = 1",
        " update items i set orders = (SELECT 1 FROM orders)",
        "UPDATE `shop`.\"items\" SET orders = 1",
        "DELETE FROM items WHERE id IN\n(SELECT id FROM orders)",
        "INSERT INTO items (orders) SELECT 1 FROM orders",
        "INSERT INTO timetable (orders) VALUES (1)",
        "SELECT COUNT(*) FROM orders FOR UPDATE"
      })
  void passesOverATableThatIsOnlyReadOrHasAnotherName(String sql) {
    assertThat(ORDERS.inTargetsOf(sql)).isFalse();
  }

  @Test
  void queryWithNoRoomForAWriteOnlyReads() {
    assertThat(List.of("SELECT 1", "\n select (1), timetable(2) FROM t"))
        .allMatch(Mentions::onlyReads);
    assertThat(List.of("SELECTED", "UPDATE t SET a = 1")).noneMatch(Mentions::onlyReads);
  }

  @Test
  void findsNamesThatAreKeywordsOrNoWords() {
    assertThat(of("set").inTargetsOf("UPDATE items JOIN set SET a = 1")).isTrue();
    assertThat(of("`#1`").inTargetsOf("UPDATE `#1` SET a = 1")).isTrue();
    assertThat(of("订单", "Größe").inTargetsOf("UPDATE 订单 SET a = 1")).isTrue();
    assertThat(of("订单", "Ärger").inTargetsOf("UPDATE äRGER SET a = 1")).isTrue();
    assertThat(of("订单").inTargetsOf("UPDATE 库存 SET a = 1")).isFalse();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "UPDATE items SET a = 1 WHERE id = 1",
        "UPDATE items",
        "UPDATE items, x SET",
        "DELETE FROM items WHERE id = 1",
        "INSERT INTO items (a, b, c) VALUES (1, 2, 3)",
        "SELECT a FROM items",
        "        SELECT a FROM items"
      })
  void harmlessStartHidesNoTableWhateverFollows(String harmless) {
    String start = ORDERS.harmlessStartOf(harmless);
    for (int cut = 0; cut <= harmless.length(); cut++) {
      for (String rest :
          List.of(
              ", orders SET a = 1",
              "x, orders",
              "; DELETE FROM orders",
              "UPDATE orders SET a = 1",
              " FINAL TABLE (UPDATE orders SET a = 1)")) {
        String sql = harmless.substring(0, cut) + rest;
        assertThat(start != null && Mentions.isOneThatStarts(sql, start) && ORDERS.inTargetsOf(sql))
            .as(sql)
            .isFalse();
      }
    }
  }

  @Test
  void harmlessStartServesOtherValues() {
    String start = ORDERS.harmlessStartOf("UPDATE items SET a = 1 WHERE id = 1");
    assertThat(Mentions.isOneThatStarts("UPDATE items SET a = 1 WHERE id = 22", start)).isTrue();
  }
}
