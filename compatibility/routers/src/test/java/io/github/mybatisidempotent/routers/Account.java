package io.github.mybatisidempotent.routers;

public class Account {
  long id;
  int points;
  long version;

  Account add(int delta) {
    points += delta;
    return this;
  }
}
