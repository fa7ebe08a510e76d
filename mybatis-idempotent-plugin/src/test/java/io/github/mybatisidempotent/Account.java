package io.github.mybatisidempotent;

import java.io.Serializable;

/** A row of the account table. */
public class Account implements Serializable {
  private static final long serialVersionUID = 1L;

  public long id;
  public String name;
  public int point;
  public Long version;

  public Account() {}

  Account(long id, int point, Long version) {
    this.id = id;
    this.point = point;
    this.version = version;
  }
}
