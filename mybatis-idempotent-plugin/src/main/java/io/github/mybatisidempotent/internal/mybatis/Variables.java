package io.github.mybatisidempotent.internal.mybatis;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Leads from the names that dynamic SQL uses back to the arguments behind them. Immutable. */
public final class Variables {
  /** MyBatis 3.5 puts this before a loop's variable, and a number after it. */
  public static final String OF_LOOP = "__frch_";

  public static final Variables NONE = new Variables("", Map.of(), Map.of());

  private static final String PATH = "[\\p{L}_][\\p{L}\\d_.]*+";

  /** A value that goes into the SQL as text, after an equals sign. Its path is group 2. */
  static final Pattern TEXT_VALUE = Pattern.compile("=\\s*+('?)\\$\\{\\s*(" + PATH + ")\\s*}\\1");

  private static final Pattern COLUMN_WITH_VALUE =
      Pattern.compile(
          "(?i)\\b(?<condition>(?:AND|WHERE)[\\s(`\"]++)?(?:(?<table>\\w++)[`\"]?\\.[`\"]?)?(?<column>\\w++)[`\"]?\\s*+=\\s*+'?(?<mark>[#$])\\{\\s*(?<path>"
              + PATH
              + ")\\s*[,:}]");
  private static final Pattern SUBQUERY = Pattern.compile("(?i)\\(\\s*+SELECT\\b");
  private static final Pattern BOUND = Pattern.compile("#\\{\\s*(" + PATH + ")\\s*[,:}]");

  /**
   * A value that stands after a column and an equals sign, outside any subquery.
   *
   * @param table the column's qualifier; empty if it has none
   */
  public record Given(String table, String path, boolean asText, boolean isCondition) {}

  private final Map<String, String> aliases = new HashMap<>();
  private final Map<String, Set<String>> loops;
  private final Map<String, List<Given>> givenByColumn = new HashMap<>();

  /** The loops' variables whose names are bound nowhere else. */
  private final Set<String> onlyInLoops;

  /**
   * Reads a template whose loops' variables are marked with {@link #OF_LOOP}.
   *
   * @param binds the expressions of each name of a {@code <bind>}
   * @param loops the collections of each variable of a {@code <foreach>}
   */
  Variables(String text, Map<String, Set<String>> binds, Map<String, Set<String>> loops) {
    this.loops = loops;
    binds.forEach(
        (name, expressions) -> {
          String first = expressions.iterator().next();
          if (expressions.size() == 1 && first.matches(PATH)) {
            aliases.put(name, first);
          }
        });
    onlyInLoops = new HashSet<>(loops.keySet());
    if (!text.isEmpty()) {
      readText(text);
    }
  }

  private void readText(String text) {
    for (Matcher each = BOUND.matcher(text); each.find(); ) {
      onlyInLoops.remove(head(each.group(1)));
    }
    for (Matcher each = COLUMN_WITH_VALUE.matcher(withoutSubqueries(text)); each.find(); ) {
      givenByColumn
          .computeIfAbsent(
              each.group("column").toLowerCase(Locale.ROOT), unused -> new ArrayList<>())
          .add(
              new Given(
                  Objects.toString(each.group("table"), ""),
                  resolve(each.group("path")),
                  each.group("mark").equals("$"),
                  each.group("condition") != null));
    }
  }

  private static String withoutSubqueries(String text) {
    StringBuilder outside = new StringBuilder();
    int from = 0;
    for (Matcher start = SUBQUERY.matcher(text); start.find(from); ) {
      outside.append(text, from, start.start()).append(' ');
      from = start.end();
      for (int depth = 1; depth > 0 && from < text.length(); from++) {
        depth += text.charAt(from) == '(' ? 1 : text.charAt(from) == ')' ? -1 : 0;
      }
    }
    return outside.append(text, from, text.length()).toString();
  }

  /** A path up to its first dot. */
  public static String head(String path) {
    int dot = path.indexOf('.');
    return dot < 0 ? path : path.substring(0, dot);
  }

  /**
   * The path from the arguments, past a {@code <bind>} that only renames. A loop's variable starts
   * with {@link #OF_LOOP}, on MyBatis 3.6 too.
   */
  public String resolve(String path) {
    String head = head(path);
    String alias = aliases.get(head);
    String own = alias == null ? path : alias + path.substring(head.length());
    return own.startsWith("_parameter.")
        ? own.substring("_parameter.".length())
        : onlyInLoops.contains(head(own)) ? OF_LOOP + own : own;
  }

  /** The expressions of the collections that a variable runs through. */
  public Set<String> collectionsOf(String variable) {
    String item = variable.startsWith(OF_LOOP) ? variable.substring(OF_LOOP.length()) : variable;
    return loops.getOrDefault(
        loops.containsKey(item) ? item : item.replaceFirst("_\\d+$", ""), Set.of());
  }

  /** What any branch of the SQL gives a column, which is named in lower case. */
  public List<Given> givenTo(String column) {
    return givenByColumn.getOrDefault(column, List.of());
  }
}
