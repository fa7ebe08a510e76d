package io.github.mybatisidempotent.sharding;

final class Account {
  final long userId;
  final long balance;
  long version;

  Account(long userId, long balance, long version) {
    this.userId = userId;
    this.balance = balance;
    this.version = version;
  }
}
