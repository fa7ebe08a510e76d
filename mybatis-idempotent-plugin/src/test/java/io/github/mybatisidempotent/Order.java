package io.github.mybatisidempotent;

/** A row of the orders table. */
public class Order {
  public Long id;
  public String requestId;
  public Integer amount;

  public Order() {}

  Order(String requestId, Integer amount) {
    this.requestId = requestId;
    this.amount = amount;
  }
}
