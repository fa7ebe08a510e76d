package io.github.mybatisidempotent.internal.sql;

import java.util.ArrayList;
import java.util.List;

/**
 * The frame of a statement of any kind.
 *
 * @param verb the token of the main verb, past brackets and WITH
 * @param commonTables the tokens that name the tables of WITH
 */
record Outline(int verb, List<Integer> commonTables) {
  static final List<String> WRITE_VERBS = List.of("UPDATE", "DELETE", "INSERT", "MERGE", "REPLACE");

  /** Reads the statement that starts at token {@code from} and ends before {@code to}. */
  static Outline read(Tokens t, int from, int to) {
    int i = from;
    if (t.syntax == Syntax.MARIADB && t.is(i, "SET") && t.is(i + 1, "STATEMENT")) {
      i = t.find(i, to, k -> t.is(k, "FOR")) + 1;
    }
    i = pastBrackets(t, i);
    if (!t.is(i, "WITH")) {
      return new Outline(Math.min(i, to), List.of());
    }
    List<Integer> names = new ArrayList<>();
    i += t.is(i + 1, "RECURSIVE") ? 1 : 0;
    do {
      names.add(i + 1);
      i = t.next(t.find(i + 1, to, k -> opensCommonTable(t, k)));
      if (t.is(i, "SEARCH") || t.is(i, "CYCLE")) {
        i = t.find(i, to, k -> endsSearchOrCycle(t, k));
      }
    } while (i < to && t.is(i, ','));
    return new Outline(Math.min(pastBrackets(t, i), to), names);
  }

  /** Reads the first statement. */
  static Outline of(Tokens t) {
    return read(t, 0, end(t));
  }

  static boolean isSingle(Tokens t) {
    return secondStatement(t, end(t)) == t.size();
  }

  /** The end of the first statement: its semicolon, if it has one. */
  static int end(Tokens t) {
    int i = 0;
    while (i < t.size() && !t.is(i, ';')) {
      i++;
    }
    return i;
  }

  /** The first token of a second statement, or the number of tokens if there is none. */
  static int secondStatement(Tokens t, int end) {
    return t.find(end, t.size(), i -> !t.is(i, ';'));
  }

  /** {@code second} is where a second statement starts, or the number of tokens. */
  static void requireSingle(Tokens t, int second) {
    if (second < t.size()) {
      throw t.refuse(
          second,
          "The SQL has a second statement, and one row count cannot vouch for both",
          "Give each statement its own method, and call them in one transaction");
    }
  }

  /** The verb of a write nested in WITH or in H2's {@code FINAL TABLE (...)}, or else -1. */
  static int nestedWrite(Tokens t) {
    int open = nestedWriteBracket(t, 1, t.size());
    return open < 0 ? -1 : read(t, open + 1, t.partner(open)).verb();
  }

  /** The first bracket around such a write, at any depth between two tokens; or else -1. */
  static int nestedWriteBracket(Tokens t, int from, int to) {
    for (int i = from; i < to; i++) {
      // Only the statement's own level is read here; this loop reaches the deeper ones.
      if ((opensCommonTable(t, i) || (t.is(i, '(') && t.is(i - 1, "TABLE")))
          && !t.is(i + 1, '(')
          && t.isAny(read(t, i + 1, t.partner(i)).verb(), WRITE_VERBS)) {
        return i;
      }
    }
    return -1;
  }

  static boolean isReturning(Tokens t, int i) {
    return switch (t.syntax) {
      case MYSQL, H2 -> false;
      case MARIADB, POSTGRESQL -> t.is(i, "RETURNING") && !t.is(i - 1, "AS");
      case STANDARD -> (t.is(i, "RETURNING") || t.is(i, "OUTPUT")) && t.followsOperand(i);
    };
  }

  boolean returnsRows(Tokens t, int end) {
    return t.find(verb, end, i -> isReturning(t, i)) < end;
  }

  private static boolean opensCommonTable(Tokens t, int i) {
    return t.is(i, '(') && (t.is(i - 1, "AS") || t.is(i - 1, "MATERIALIZED"));
  }

  /** These clauses hold commas too. The one that ends them comes before "name AS" or "name (". */
  private static boolean endsSearchOrCycle(Tokens t, int i) {
    return t.is(i, ',')
        ? t.is(i + 2, "AS") || t.is(i + 2, '(')
        : t.is(i, '(') || t.startsQuery(i) || t.isAny(i, WRITE_VERBS);
  }

  private static int pastBrackets(Tokens t, int i) {
    while (t.kind(i) == Kind.OPEN) {
      i++;
    }
    return i;
  }
}
