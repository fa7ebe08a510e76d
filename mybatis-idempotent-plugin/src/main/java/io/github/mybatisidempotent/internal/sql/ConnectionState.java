package io.github.mybatisidempotent.internal.sql;

import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Finds SQL that asks its connection what an earlier statement has left there. */
public final class ConnectionState {
  private static final List<String> FUNCTIONS =
      List.of("LAST_INSERT_ID", "ROW_COUNT", "LASTVAL", "CURRVAL", "IDENTITY", "SCOPE_IDENTITY");
  private static final Pattern SERVER_VARIABLE =
      Pattern.compile("(?i)((session|local)\\.)?(identity|last_insert_id|warning_count|last_gtid)");

  private ConnectionState() {}

  /** True also for SQL that cannot be read, if it has one of the functions' names in it. */
  public static boolean isReadBy(String sql, Syntax syntax) {
    try {
      return Readings.agreed(sql, syntax, ConnectionState::isReadBy);
    } catch (UnsafeSqlException e) {
      return FUNCTIONS.stream().anyMatch(sql.toUpperCase(Locale.ROOT)::contains);
    }
  }

  private static boolean isReadBy(Tokens t) {
    return (t.is(0, "SHOW") && t.is(1, "WARNINGS"))
        || IntStream.range(0, t.size()).anyMatch(i -> isFunction(t, i) || isVariable(t, i));
  }

  private static boolean isFunction(Tokens t, int i) {
    if (t.is(i + 1, "VALUE") && t.is(i + 2, "FOR")) {
      return t.is(i, "PREVIOUS") || t.is(i, "CURRENT");
    }
    String name = t.isName(i) ? t.text(i).toUpperCase(Locale.ROOT) : "";
    if (name.equals("CURRVAL") || name.equals("LASTVAL")) {
      return t.is(i + 1, '(') || t.is(i - 1, '.');
    }
    // With an argument, LAST_INSERT_ID sets the value.
    return FUNCTIONS.contains(name) && t.is(i + 1, '(') && t.is(i + 2, ')');
  }

  /** A trigger that the catalog hides may have set a user's variable. */
  private static boolean isVariable(Tokens t, int i) {
    if (t.kind(i) != Kind.VALUE || t.sql.charAt(t.start(i)) != '@') {
      return false;
    }
    String name = t.text(i);
    if (t.is(i - 1, '@')) {
      return SERVER_VARIABLE.matcher(name.substring(1)).matches();
    }
    return IntStream.range(0, t.size())
        .noneMatch(at -> t.text(at).equalsIgnoreCase(name) && isAssigned(t, at));
  }

  private static boolean isAssigned(Tokens t, int i) {
    return t.is(i + 1, ':') || t.is(i - 1, "INTO") || (t.is(0, "SET") && t.is(i + 1, '='));
  }
}
