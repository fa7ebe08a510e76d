package io.github.mybatisidempotent.example.order;

import com.fasterxml.jackson.annotation.JsonIgnore;

/** A row of the order table. */
public class Order {
  public long id;
  @JsonIgnore public String requestId = "";
  public String item = "";
  public int quantity;

  /** Returns an order that has no id yet. */
  public static Order of(String requestId, String item, int quantity) {
    Order order = new Order();
    order.requestId = requestId;
    order.item = item;
    order.quantity = quantity;
    return order;
  }
}
