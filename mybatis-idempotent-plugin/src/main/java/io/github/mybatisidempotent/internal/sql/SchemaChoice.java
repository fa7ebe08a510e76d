package io.github.mybatisidempotent.internal.sql;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** How SQL changes the schema that unqualified names lead to. */
public enum SchemaChoice {
  NONE,
  /** It sets or resets the schema or the search path. */
  SET,
  USE;

  private static final Pattern MENTION = Pattern.compile("(?i)\\b(USE|SCHEMA|search_path)\\b");
  private static final List<String> SETTINGS = List.of("schema", "search_path", "\"search_path\"");

  /** A quick test, which spares most SQL the lexer. */
  public static boolean mayBeIn(String sql) {
    return MENTION.matcher(sql).find();
  }

  /**
   * The strongest among its statements, as any database reads them. {@link TableName#UNKNOWN}
   * stands for what a call puts in.
   */
  public static SchemaChoice in(String sql) {
    return Stream.of(Syntax.MYSQL, Syntax.POSTGRESQL, Syntax.H2)
        .map(syntax -> Readings.agreedOr(NONE, sql, syntax, SchemaChoice::in))
        .max(Comparator.naturalOrder())
        .orElse(NONE);
  }

  private static SchemaChoice in(Tokens t) {
    SchemaChoice found = NONE;
    for (int from = 0, to; from < t.size(); from = to + 1) {
      to = t.find(from, t.size(), i -> t.is(i, ';'));
      // Text that a call puts before it may be a hint.
      int verb = t.find(from, to, i -> !t.text(i).equals(TableName.UNKNOWN));
      // Its name may be in a branch. An index hint has more words.
      if (t.is(verb, "USE") && (to == verb + 1 || (to == verb + 2 && t.isName(verb + 1)))) {
        return USE;
      }
      int name = t.is(verb + 1, "LOCAL") || t.is(verb + 1, "SESSION") ? verb + 2 : verb + 1;
      if ((t.is(verb, "SET") || t.is(verb, "RESET"))
          && name < to
          && SETTINGS.contains(t.text(name).toLowerCase(Locale.ROOT))) {
        found = SET;
      }
    }
    return found;
  }
}
