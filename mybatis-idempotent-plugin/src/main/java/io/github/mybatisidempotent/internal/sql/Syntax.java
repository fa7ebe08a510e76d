package io.github.mybatisidempotent.internal.sql;

import java.util.List;
import java.util.function.Consumer;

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

  /** For SQL whose database is not known yet: fails only if the reader fails under all rules. */
  public static void requireAny(Consumer<Syntax> reader) {
    for (Syntax syntax : List.of(MYSQL, POSTGRESQL)) {
      try {
        reader.accept(syntax);
        return;
      } catch (RuntimeException e) {
        // The next may read it.
      }
    }
    reader.accept(H2);
  }
}
