package io.github.mybatisidempotent.internal.sql;

import java.util.BitSet;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells quickly, without lexing it, that SQL cannot write any of some tables. It errs only towards
 * "may". Immutable.
 */
public final class Mentions {
  private static final int BITS = 1 << 13;
  private static final Mentions TABLE = of("table");

  private static final Mentions WRITES =
      of("update", "upsert", "replace", "merge", "insert", "delete");

  private static final Mentions OVERWRITES = of("update", "upsert", "replace", "merge");

  private final Set<String> words = new HashSet<>();
  private final BitSet hashes = new BitSet(BITS);
  private final List<String> prefixes;

  /** Whether a table is named like the keyword at which a quick look ends. */
  private final boolean namedSet;

  public Mentions(Collection<TableName> tables) {
    for (TableName table : tables) {
      String word = firstWord(table.bare());
      words.add(word);
      hashes.set(hash(word, 0, word.length()));
    }
    namedSet = words.contains("set");
    prefixes =
        tables.stream()
            .filter(table -> table.isPrefix() || firstWord(table.bare()).isEmpty())
            .map(table -> firstWord(table.bare()))
            .toList();
  }

  private static Mentions of(String... words) {
    return new Mentions(Stream.of(words).map(TableName::parse).toList());
  }

  /** Whether the verb of a write stands anywhere in the text. */
  public static boolean namesAWrite(String text) {
    return WRITES.in(text);
  }

  /** The same, for the verbs that change a row that is there. */
  public static boolean namesAnOverwrite(String text) {
    return OVERWRITES.in(text);
  }

  /** Whether one of the names stands anywhere in the text. */
  public boolean in(String text) {
    return in(text, text.length());
  }

  /** As {@link #in}, but of one plain statement only the part that names its tables is read. */
  public boolean inTargetsOf(String sql) {
    return in(sql, namedSet ? sql.length() : allTargetsEnd(sql));
  }

  /**
   * For SQL in whose {@linkplain #inTargetsOf targets} no name stands: a start that shows the same
   * of any {@linkplain #isOneThatStarts one statement}. Null if only all of it does.
   */
  public @Nullable String harmlessStartOf(String sql) {
    // The keyword that ends the targets is part of it, with the character after it.
    int end = targetsEnd(sql) + "SELECT ".length();
    return namedSet || end > sql.length() || sql.charAt(0) <= ' ' ? null : sql.substring(0, end);
  }

  public static boolean isOneThatStarts(String sql, String start) {
    return sql.startsWith(start) && !mayHoldAnother(sql);
  }

  /** The part of some SQL that may name the tables that it writes. */
  static String allTargetsOf(String sql) {
    return sql.substring(0, allTargetsEnd(sql));
  }

  private static int allTargetsEnd(String sql) {
    return mayHoldAnother(sql) ? sql.length() : targetsEnd(sql);
  }

  /** The start of a statement, up to where it has surely named its tables. Empty for a SELECT. */
  public static String targetsOf(String sql) {
    return sql.substring(0, targetsEnd(sql));
  }

  /** Whether rendered SQL is one SELECT, with no write inside. */
  public static boolean onlyReads(String sql) {
    return startsWithSelect(sql) && !mayHoldAnother(sql);
  }

  /** Whether rendered SQL may change a row that is there. */
  public static boolean mayOverwrite(String sql) {
    return !onlyReads(sql) && namesAnOverwrite(sql);
  }

  /** Another statement may follow a semicolon, or stand in H2's {@code FINAL TABLE (…)}. */
  private static boolean mayHoldAnother(String sql) {
    for (int open = sql.indexOf('('); open >= 0; open = sql.indexOf('(', open + 1)) {
      int end = open;
      boolean newLine = false;
      while (end > 0
          && (sql.charAt(end - 1) <= ' ' || Character.isSpaceChar(sql.charAt(end - 1)))) {
        end--;
        newLine |= sql.charAt(end) == '\n' || sql.charAt(end) == '\r';
      }
      if (newLine || sql.startsWith("*/", end - 2)) {
        // A comment may stand between the word and its bracket.
        return sql.indexOf(';') >= 0 || TABLE.in(sql);
      }
      if (sql.regionMatches(true, end - 5, "TABLE", 0, 5)
          && (end == 5 || !isWordPart(sql.charAt(end - 6)))) {
        return true;
      }
    }
    return sql.indexOf(';') >= 0;
  }

  /** Whether the text starts with the word SELECT. */
  public static boolean startsWithSelect(String sql) {
    int from = skipSpace(sql, 0);
    return is(sql, from, wordEnd(sql, from), "SELECT");
  }

  private static int targetsEnd(String sql) {
    int from = skipSpace(sql, 0);
    int to = wordEnd(sql, from);
    boolean insert = is(sql, from, to, "INSERT");
    if (!insert && !is(sql, from, to, "UPDATE") && !is(sql, from, to, "DELETE")) {
      return is(sql, from, to, "SELECT") ? 0 : sql.length();
    }
    // The word after the verb may be a table that is named like a keyword.
    for (int words = 0; to < sql.length(); words++) {
      from = skipSpace(sql, to);
      to = wordEnd(sql, from);
      if (to > from) {
        if (words > 0
            && sql.charAt(from - 1) <= ' '
            && (is(sql, from, to, "SET") || is(sql, from, to, "WHERE"))) {
          return from;
        }
      } else if (from < sql.length() && ".,`\"".indexOf(sql.charAt(from)) >= 0) {
        to = from + 1;
      } else {
        return insert && sql.startsWith("(", from) ? from : sql.length();
      }
    }
    return sql.length();
  }

  private boolean in(String text, int end) {
    for (int from = 0; from < end; ) {
      int to = wordEnd(text, from);
      if (to > from && isName(text, from, to)) {
        return true;
      }
      // In a string, an escape such as \n may touch the name.
      if (to > from + 1
          && from > 0
          && text.charAt(from - 1) == '\\'
          && isName(text, from + 1, to)) {
        return true;
      }
      from = to + 1;
    }
    return false;
  }

  private boolean isName(String text, int from, int to) {
    for (int i = 0; i < prefixes.size(); i++) {
      if (text.regionMatches(true, from, prefixes.get(i), 0, prefixes.get(i).length())) {
        return true;
      }
    }
    return hashes.get(hash(text, from, to))
        && words.contains(text.substring(from, to).toLowerCase(Locale.ROOT));
  }

  /** Leaves out what is not ASCII, whose case has no simple rule. */
  private static int hash(String text, int from, int to) {
    int hash = 0;
    for (int i = from; i < to; i++) {
      char c = text.charAt(i);
      hash = c < 0x80 ? hash * 31 + (c | 0x20) : hash;
    }
    return hash & (BITS - 1);
  }

  private static String firstWord(String name) {
    return name.substring(0, wordEnd(name, 0));
  }

  private static boolean is(String sql, int from, int to, String keyword) {
    return to - from == keyword.length() && sql.regionMatches(true, from, keyword, 0, to - from);
  }

  private static int skipSpace(String sql, int i) {
    while (i < sql.length() && sql.charAt(i) <= ' ') {
      i++;
    }
    return i;
  }

  private static int wordEnd(String sql, int i) {
    while (i < sql.length() && isWordPart(sql.charAt(i))) {
      i++;
    }
    return i;
  }

  private static boolean isWordPart(char c) {
    return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z')
        || c == '_'
        || (c > ' ' && Character.isLetterOrDigit(c));
  }
}
