package io.github.mybatisidempotent.proxies;

import java.util.List;
import java.util.stream.IntStream;

final class Order {
  Long id;
  String code;
  int amount;
  int version;

  Order(String code, int amount) {
    this.code = code;
    this.amount = amount;
  }

  /** A change to a stored row. */
  static Order of(long id, int amount, int version) {
    Order order = new Order("s" + id, amount);
    order.id = id;
    order.version = version;
    return order;
  }

  static List<Order> many(int count) {
    return IntStream.range(0, count).mapToObj(i -> new Order("r" + i, i)).toList();
  }
}
