package io.github.mybatisidempotent.internal.sql;

/** Whose rules for quotes, comments and clauses apply. */
public enum Syntax {
  MYSQL,
  MARIADB,
  POSTGRESQL,
  H2,
  STANDARD;

  public boolean isMySqlFamily() {
    return this == MYSQL || this == MARIADB;
  }
}
