package io.github.mybatisidempotent.internal.sql;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;

/**
 * Valid UPDATEs and DELETEs on the tables of {@link Rehearsal}, typed as badly as a database
 * allows. In the fragments, a space is a gap that gets any filler and {@code ~} is a real space.
 */
final class RandomStatements {
  private final Random random;
  private final Syntax syntax;
  private final boolean mysql5;
  private final boolean mysql;
  private final List<String> gaps =
      new ArrayList<>(List.of("\n\n\n", "\t", "\r\n", "\r", "/* ' WHERE ( */", " -- \" LIMIT ;\n"));
  private final List<String> strings =
      new ArrayList<>(List.of("'~where~'", "'it''s;~?'", "'--~/*'", "N')~order~by'", "'\\\\'"));
  private String prefix = "";

  RandomStatements(long seed, Syntax syntax, boolean mysql5) {
    this.mysql5 = mysql5;
    this.random = new Random(seed);
    this.syntax = syntax;
    mysql = syntax.isMySqlFamily();
    if (mysql) {
      gaps.addAll(List.of(" # it's\n", "/* /* */"));
      strings.addAll(List.of("\"'~where\"", "_utf8mb4'#'"));
    } else {
      gaps.addAll(List.of("/* /* ' */ WHERE */", " --'\r"));
      strings.addAll(List.of("$$'~where$$", "U&'\\0027'"));
    }
    if (syntax == Syntax.POSTGRESQL) {
      strings.addAll(List.of("E'\\'~where'", "$t$~$$~from$t$"));
    }
    if (syntax == Syntax.H2) {
      gaps.addAll(List.of(" // it's\n", "\u3000"));
    }
  }

  String next() {
    boolean update = random.nextInt(4) > 0;
    boolean join = syntax != Syntax.H2 && random.nextInt(3) == 0;
    boolean alias =
        random.nextBoolean() && (update || join || (syntax != Syntax.MARIADB && !mysql5));
    String table = alias ? pick("account a", "account AS a") : "account";
    String label = alias ? "a" : "account";
    prefix = join || random.nextBoolean() ? label + "." : "";

    String with = "";
    String where = pick("", "", prefix + "version = #{version} AND ") + "( " + condition(2) + " )";
    where = random.nextBoolean() ? where : condition(3);
    if (((syntax == Syntax.MYSQL && !mysql5) || syntax == Syntax.POSTGRESQL)
        && random.nextInt(5) == 0) {
      with = "WITH c AS ( SELECT id FROM tier WHERE bonus < #{n} ) ";
      where += " AND " + prefix + "id IN ( SELECT id FROM c )";
    }
    String other = "tier t";
    if (join && mysql) {
      String on = " ON t.account_id = " + prefix + "id";
      table =
          pick(table + " JOIN tier t" + on, table + " LEFT JOIN tier t" + on, "tier t , " + table);
    }
    String head;
    if (update) {
      head = "UPDATE " + table + " SET " + assignments(mysql ? prefix : "");
      head += join && !mysql ? " FROM " + other : "";
    } else if (join && mysql) {
      head = pick("DELETE " + label + " FROM ", "DELETE FROM " + label + " USING ") + table;
    } else {
      head = "DELETE FROM " + table + (join ? " USING " + other : "");
    }
    String ending = pick("", "", " ", ";", " ; ", " --~end");
    return scramble(with + head + " WHERE " + where + tail(update, join) + ending);
  }

  private String assignments(String target) {
    List<String> items = new ArrayList<>();
    items.add(
        target + "point = " + pick("#{n}", prefix + "point + #{n}", "- " + prefix + "version"));
    if (random.nextBoolean()) {
      items.add(target + "note = " + pick(strings));
    }
    if (random.nextInt(3) == 0) {
      items.add(target + "state = CASE WHEN " + condition(1) + " THEN #{n} ELSE 2 END");
    }
    Collections.shuffle(items, random);
    if (random.nextInt(3) == 0) {
      String value = pick("#{version}", prefix + "version + 1", "( #{n} + #{version} )");
      // On MySQL, an assignment that reads a replaced version is refused.
      int place = mysql ? items.size() : random.nextInt(items.size() + 1);
      items.add(place, target + pick("version", "Version", quotedVersion()) + " = " + value);
    }
    return String.join(" , ", items);
  }

  private String quotedVersion() {
    return mysql ? "`version`" : syntax == Syntax.H2 ? "\"VERSION\"" : "\"version\"";
  }

  private String condition(int depth) {
    if (depth == 0 || random.nextInt(4) == 0) {
      return pick(
          prefix + "id = #{id}",
          prefix + "id > " + random.nextInt(4),
          prefix + "id BETWEEN 2 AND #{n}",
          prefix + "version > #{n}",
          prefix + "name <> " + pick(strings),
          prefix + "id IN ( SELECT account_id FROM tier WHERE bonus = 4 OR version = #{n} )");
    }
    String left = condition(depth - 1);
    String operator = mysql ? pick("AND", "OR", "XOR", "||", "&&") : pick("AND", "OR");
    return switch (random.nextInt(6)) {
      case 0 -> "( " + left + " )";
      case 1 -> "NOT ( " + left + " )";
      case 2 -> "CASE WHEN " + left + " THEN 1 ELSE 0 END = 1";
      default -> left + " " + operator + " " + condition(depth - 1);
    };
  }

  private String tail(boolean update, boolean join) {
    String tail = "";
    if (mysql && !join) {
      tail = pick("", "", " ORDER BY id DESC", " ORDER BY id LIMIT #{id}");
    } else if (syntax == Syntax.H2) {
      tail = pick("", "", " LIMIT #{n}", " FETCH FIRST 9 ROWS ONLY");
    }
    boolean returning =
        syntax == Syntax.POSTGRESQL || (syntax == Syntax.MARIADB && !update && !join);
    return returning && random.nextInt(3) == 0 ? tail + " RETURNING " + prefix + "id , #{n}" : tail;
  }

  private String scramble(String sql) {
    StringBuilder out = new StringBuilder();
    String previous = "";
    for (String word : sql.split(" ", -1)) {
      boolean optional = isPunctuation(previous) || isPunctuation(word);
      int choice = random.nextInt(6);
      out.append(choice == 0 ? pick(gaps) : choice < 3 && optional ? "" : " ");
      out.append(
          word.matches("[A-Z]+") && random.nextBoolean() ? word.toLowerCase(Locale.ROOT) : word);
      previous = word;
    }
    return out.toString().replace('~', ' ');
  }

  private static boolean isPunctuation(String word) {
    return word.equals("(") || word.equals(")") || word.equals(",") || word.equals("=");
  }

  private String pick(String... choices) {
    return pick(List.of(choices));
  }

  private String pick(List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
