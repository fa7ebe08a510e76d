package io.github.mybatisidempotent.internal.sql;

import java.util.List;

/** The tokens whose value depends neither on other rows nor on how often they are evaluated. */
final class PlainValues {
  private static final List<String> CONSTANTS = List.of("NULL", "TRUE", "FALSE", "DEFAULT");

  /** These stand still for a statement, so folded rows are rows written at one instant. */
  private static final List<String> CLOCKS =
      List.of("CURRENT_TIMESTAMP", "CURRENT_DATE", "LOCALTIMESTAMP");

  private static final List<String> CLOCK_FUNCTIONS = List.of("NOW", "UTC_TIMESTAMP");

  private PlainValues() {}

  /** The token after the placeholder, literal or clock at {@code i}; {@code i} if none is there. */
  static int end(Tokens t, int i) {
    if (t.kind(i) == Kind.PLACEHOLDER || t.isAny(i, CONSTANTS) || isLiteral(t, i)) {
      return i + 1;
    }
    if (!t.is(i + 1, '(')) {
      return t.isAny(i, CLOCKS) ? i + 1 : i;
    }
    Span precision = t.inside(i + 1);
    boolean clock = t.isAny(i, CLOCKS) || t.isAny(i, CLOCK_FUNCTIONS);
    boolean fixed = precision.isEmpty() || (precision.length() == 1 && isLiteral(t, i + 2));
    return clock && fixed ? t.next(i + 1) : i;
  }

  /** A string or a number, and not a session variable. */
  static boolean isLiteral(Tokens t, int i) {
    return t.kind(i) == Kind.VALUE && "@\\".indexOf(t.sql.charAt(t.start(i))) < 0;
  }

  static boolean isSymbol(Tokens t, int i, String among) {
    return among.chars().anyMatch(symbol -> t.is(i, (char) symbol));
  }

  /** Whether the SQL is one statement that starts with its verb and hides nothing in comments. */
  static boolean isPlainStatement(Tokens t, String verb) {
    return t.is(0, verb) && Outline.isSingle(t) && t.executable.avoid(new Span(0, t.size()));
  }

  /** The tokens as written, less any comments between them. */
  static String text(Tokens t, int from, int to) {
    StringBuilder text = new StringBuilder();
    for (int i = from; i < to; i++) {
      text.append(t.text(i));
    }
    return text.toString();
  }
}
