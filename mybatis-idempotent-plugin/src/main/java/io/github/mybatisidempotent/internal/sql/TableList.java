package io.github.mybatisidempotent.internal.sql;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads the tables of an UPDATE or DELETE: one target, or MySQL's joins. */
final class TableList {
  /** The most that MySQL and MariaDB join. */
  private static final int MAX_TABLES = 61;

  private static final List<String> NO_ALIAS =
      List.of(
          "JOIN",
          "INNER",
          "CROSS",
          "LEFT",
          "RIGHT",
          "NATURAL",
          "STRAIGHT_JOIN",
          "ON",
          "USING",
          "USE",
          "FORCE",
          "IGNORE",
          "PARTITION",
          "FOR",
          "WITH");
  private static final List<String> ONLY_MYSQL_RESERVES =
      List.of("STRAIGHT_JOIN", "USE", "FORCE", "IGNORE", "PARTITION");

  private final Tokens t;
  private final int end;
  private final List<Integer> commonTables;
  private final List<Table> tables = new ArrayList<>(2);
  private Span portion = Span.EMPTY;

  TableList(Tokens t, Span span, List<Integer> commonTables) {
    this.t = t;
    this.end = span.to();
    this.commonTables = commonTables;
    if (t.syntax.isMySqlFamily()) {
      readJoins(span.from());
    } else {
      readTable(span.from(), false);
    }
  }

  List<Table> all() {
    return tables;
  }

  /** The clause {@code FOR PORTION OF ...}, which no SELECT takes. */
  Span portion() {
    return portion;
  }

  /** The table whose columns the qualifier names. MySQL's labels can differ by case alone. */
  @Nullable Table labelled(Name qualifier) {
    Table found = null;
    for (Table table : tables) {
      if (table.label().matches(qualifier, t.syntax)) {
        if (table.label().last().name().equals(qualifier.last().name())) {
          return table;
        }
        found = found == null ? table : found;
      }
    }
    return found;
  }

  private void readJoins(int from) {
    boolean expectTable = true;
    boolean inLeftJoin = false;
    int optionalUntil = 0;
    for (int i = from; i < end || expectTable; ) {
      if (expectTable && i < end && t.kind(i) == Kind.OPEN && !t.startsQuery(i + 1)) {
        optionalUntil = inLeftJoin ? Math.max(optionalUntil, t.partner(i)) : optionalUntil;
        i += t.is(i, '{') ? 2 : 1; // {oj ...}
      } else if (expectTable) {
        i = readTable(i, inLeftJoin || i < optionalUntil);
        expectTable = false;
      } else {
        boolean outer = t.is(i + 1, "JOIN") || t.is(i + 1, "OUTER");
        if (outer && t.is(i, "LEFT")) {
          inLeftJoin = true;
        } else if (outer && t.is(i, "RIGHT")) {
          tables.replaceAll(Table::asOptional);
        } else if (t.is(i, "ON") || t.is(i, "USING") || t.is(i, ',')) {
          inLeftJoin = false;
        }
        expectTable =
            t.is(i, ',') || t.is(i, "STRAIGHT_JOIN") || (t.is(i, "JOIN") && !t.is(i - 1, "FOR"));
        i = t.next(i);
      }
    }
  }

  /** Reads a table up to its alias, and returns the token after that. */
  private int readTable(int from, boolean optional) {
    if (tables.size() == MAX_TABLES) {
      throw t.refuse(from, "The statement joins more than " + MAX_TABLES + " tables", "Join fewer");
    }
    boolean only = t.is(from, "ONLY") && !t.syntax.isMySqlFamily() && t.syntax != Syntax.H2;
    int first = from + 1 < end && (only || t.is(from, "LATERAL")) ? from + 1 : from;
    int nameStart = only && t.is(first, '(') ? first + 1 : first;
    Span name = new Span(nameStart, t.nameEnd(nameStart));
    if (first >= end || name.to() > end || (name.isEmpty() && !t.is(first, '('))) {
      throw t.refuse(first, "The SQL has no table name where one is due", "Name the table");
    }
    int i = nameStart == first ? name.to() : t.next(first);
    boolean derived = t.is(i, '(') || isCommonTable(name);
    i = t.is(i, '(') || t.is(i, '*') ? t.next(i) : i;
    i = t.is(i, "PARTITION") && t.is(i + 1, '(') ? t.next(i + 1) : i;
    if (t.is(i, "FOR") && t.is(i + 1, "PORTION")) {
      portion = new Span(i, portionEnd(i));
      i = portion.to();
    }
    i += t.is(i, "AS") ? 1 : 0;
    Span label = i < end && isAlias(i) ? new Span(i, ++i) : name;
    t.executable.requireOutside(name);
    t.executable.requireOutside(label);
    Name written = Name.of(t, name);
    tables.add(
        new Table(
            derived ? Name.NONE : written,
            label.equals(name) ? written : Name.of(t, label),
            label,
            optional));
    return i;
  }

  private boolean isAlias(int i) {
    return t.isName(i)
        && (!t.isAny(i, NO_ALIAS)
            || (!t.syntax.isMySqlFamily() && i + 1 == end && t.isAny(i, ONLY_MYSQL_RESERVES)));
  }

  /** The clause ends in an expression, and an alias may follow it. */
  private int portionEnd(int from) {
    int last = end - 1;
    if (t.is(last - 1, "AS")) {
      return last - 1;
    }
    int interval = t.find(Math.max(from, last - 3), end, i -> t.is(i, "INTERVAL"));
    boolean alias = t.isName(last) && t.followsOperand(last) && !t.is(last - 1, "TO");
    return alias && (interval == end || t.next(interval + 1) != last) ? last : end;
  }

  private boolean isCommonTable(Span name) {
    // Elsewhere the target is always a real table, even if WITH uses its name.
    if (t.syntax.isMySqlFamily() && name.length() == 1) {
      for (int common : commonTables) {
        if (t.isName(common)
            && Identifier.of(t, common).name().equals(Identifier.of(t, name.from()).name())) {
          return true;
        }
      }
    }
    return false;
  }
}
