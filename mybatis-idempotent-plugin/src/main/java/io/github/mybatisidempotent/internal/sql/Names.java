package io.github.mybatisidempotent.internal.sql;

import java.util.List;

/** Table and column names, between SQL text and a database's catalog. */
public final class Names {
  private Names() {}

  /** Accepts a name in any database's quotes. MySQL's rules take both kinds. */
  public static void check(String written) {
    read(written, Syntax.MYSQL);
  }

  /** The parts of a dotted name, without their quotes. */
  public static List<String> parts(String written, Syntax syntax) {
    return read(written, syntax).parts().stream().map(Identifier::name).toList();
  }

  /** The position, among names from the catalog, of the one that SQL writes so; or else -1. */
  public static int indexOf(String written, List<String> stored, Syntax syntax) {
    Identifier name = read(written, syntax).last();
    for (int i = 0; i < stored.size(); i++) {
      if (name.matches(new Identifier(stored.get(i), '"'), syntax)) {
        return i;
      }
    }
    return -1;
  }

  /** A name from the catalog, as SQL. */
  public static String quote(String stored, Syntax syntax) {
    return new Identifier(stored, '"').toSql(syntax);
  }

  static Name read(String written, Syntax syntax) {
    Tokens t = Lexer.lex(written, syntax, Escapes.of(syntax).get(0));
    if (t.size() == 0 || t.nameEnd(0) != t.size()) {
      throw new UnsafeSqlException(
          "[" + written + "] is not a name", "Give one plain or quoted name");
    }
    return Name.of(t, new Span(0, t.size()));
  }
}
