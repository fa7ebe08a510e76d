package io.github.mybatisidempotent.example.account;

import com.fasterxml.jackson.annotation.JsonIgnore;

/** A row of the account table. */
public class Account {
  static final long MAX_POINTS = 1_000_000_000_000L;

  public long id;
  public String owner = "";
  public long points;

  /** The plugin raises it after each update. Clients see it as the ETag. */
  @JsonIgnore public long version;
}
