package io.github.mybatisidempotent.inserts;

/** A row of the table {@code person}. */
final class Member {
  Long id;
  String email;
  String phone;
  String name;
  Long team;

  Member(String email, String phone, String name) {
    this.email = email;
    this.phone = phone;
    this.name = name;
  }

  Member withId(long given) {
    id = given;
    return this;
  }
}
