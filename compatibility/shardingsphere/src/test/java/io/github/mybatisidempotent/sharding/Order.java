package io.github.mybatisidempotent.sharding;

final class Order {
  Long id;
  final long userId;
  final String requestId;
  long amount = 10;

  Order(long userId, String requestId) {
    this.userId = userId;
    this.requestId = requestId;
  }
}
