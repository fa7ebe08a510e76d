package io.github.mybatisidempotent.internal.sql;

/** SQL to put around a value. */
public record Around(String before, String after) {
  public static final Around NOTHING = new Around("(", ")");
}
