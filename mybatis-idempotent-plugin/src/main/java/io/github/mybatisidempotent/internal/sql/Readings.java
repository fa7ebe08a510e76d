package io.github.mybatisidempotent.internal.sql;

import java.util.List;
import java.util.Objects;
import java.util.function.BiPredicate;
import java.util.function.Function;

/**
 * Reads SQL without knowing the server's escape mode. Only a backslash before a quote can make the
 * modes differ. Then each is tried, those in which the server would reject the SQL are dropped, and
 * the rest must agree.
 */
final class Readings {
  private Readings() {}

  static <T> T agreed(String sql, Syntax syntax, Function<Tokens, T> reader) {
    return agreed(sql, syntax, reader, Object::equals);
  }

  static <T> T agreed(
      String sql, Syntax syntax, Function<Tokens, T> reader, BiPredicate<T, T> same) {
    List<Escapes> modes = Escapes.of(syntax);
    int backslash = modes.size() == 1 ? -1 : backslashBeforeQuote(sql);
    if (backslash < 0) {
      return reader.apply(Lexer.lex(sql, syntax, modes.get(0)));
    }
    T result = null;
    UnsafeSqlException failure = null;
    boolean differ = false;
    for (Escapes mode : modes) {
      try {
        T reading = reader.apply(Lexer.lex(sql, syntax, mode));
        if (result == null) {
          result = reading;
        } else {
          differ |= !same.test(result, reading);
        }
      } catch (UnsafeSqlException e) {
        if (failure == null || (failure.isMalformed() && !e.isMalformed())) {
          failure = e;
        }
      }
    }
    if (result == null) {
      throw Objects.requireNonNull(failure);
    }
    if (differ || (failure != null && !failure.isMalformed())) {
      throw UnsafeSqlException.at(
          sql,
          backslash,
          "The SQL is ambiguous: where its strings end depends on whether the server takes a"
              + " backslash before a quote as an escape",
          "Bind the text with #{...}, or write a quote inside a string as two quotes");
    }
    return result;
  }

  /** For a question to which SQL that cannot be read has an answer too. */
  static <T> T agreedOr(T unreadable, String sql, Syntax syntax, Function<Tokens, T> reader) {
    try {
      return agreed(sql, syntax, reader);
    } catch (UnsafeSqlException e) {
      return unreadable;
    }
  }

  private static int backslashBeforeQuote(String sql) {
    for (int i = sql.indexOf('\\'); i >= 0; i = sql.indexOf('\\', i + 2)) {
      if (sql.startsWith("'", i + 1) || sql.startsWith("\"", i + 1)) {
        return i;
      }
    }
    return -1;
  }
}
