package io.github.mybatisidempotent.internal.sql;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads the tables of an UPDATE or DELETE: one target, or MySQL's joins. */
final class TableList {
  /** The most that MySQL and MariaDB join. */
  private static final int MAX_TABLES = 61;

  /** Far above any database's own limit. Names are compared once for each qualified column. */
  private static final int MAX_NAME_LENGTH = 4096;

  private static final List<String> NO_ALIAS =
      List.of(
          ("JOIN INNER CROSS LEFT RIGHT NATURAL STRAIGHT_JOIN ON USING USE FORCE IGNORE "
                  + "PARTITION FOR WITH")
              .split(" "));

  private static final List<String> CLAUSES = List.of("FROM", "WHERE", "LIMIT");

  private final Tokens t;
  private final int start;
  private final int end;
  private final List<Integer> commonTables;
  private final List<Table> tables = new ArrayList<>(2);
  private Span portion = Span.EMPTY;
  private boolean hasFunction;

  TableList(Tokens t, Clauses clauses) {
    this(t, clauses.tables, clauses.outline.commonTables());
  }

  TableList(Tokens t, Span span, List<Integer> commonTables) {
    this.t = t;
    this.start = span.from();
    this.end = span.to();
    this.commonTables = commonTables;
    if (t.syntax.isMySqlFamily()) {
      readJoins(span.from());
      requireDistinctLabels();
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

  /** Whether a table function such as JSON_TABLE is among them. */
  boolean hasFunction() {
    return hasFunction;
  }

  /**
   * The table whose columns the qualifier names. The closest label wins: one join can have both
   * {@code account} and {@code archive.account}, or on MySQL both {@code a} and {@code A}.
   */
  @Nullable Table labelled(Name qualifier) {
    Table found = null;
    int best = -1;
    for (Table table : tables) {
      Name label = table.label();
      if (label.matches(qualifier, t.syntax)) {
        int closeness =
            (label.parts().size() == qualifier.parts().size() ? 2 : 0)
                + (label.last().name().equals(qualifier.last().name()) ? 1 : 0);
        if (closeness > best) {
          best = closeness;
          found = table;
        }
      }
    }
    return found;
  }

  private void readJoins(int from) {
    boolean expectTable = true;
    // The joins since a LEFT JOIN, itself included, whose ON has not come yet.
    int openJoins = 0;
    int optionalUntil = 0;
    for (int i = from; i < end || expectTable; ) {
      if (expectTable && i < end && t.kind(i) == Kind.OPEN && !t.startsQuery(i + 1)) {
        optionalUntil = openJoins > 0 ? Math.max(optionalUntil, t.partner(i)) : optionalUntil;
        i += t.is(i, '{') ? 2 : 1; // {oj ...}
      } else if (expectTable) {
        i = readTable(i, openJoins > 0 || i < optionalUntil);
        expectTable = false;
      } else {
        boolean join = t.is(i, "STRAIGHT_JOIN") || (t.is(i, "JOIN") && !t.is(i - 1, "FOR"));
        int side = t.is(i - 1, "OUTER") ? i - 2 : i - 1;
        if (join && t.is(side, "RIGHT")) {
          tables.replaceAll(Table::asOptional);
        }
        if (join && (openJoins > 0 || t.is(side, "LEFT"))) {
          openJoins++;
        } else if (t.is(i, "ON") || t.is(i, "USING")) {
          openJoins = Math.max(0, openJoins - 1);
        } else if (t.is(i, ',') && i > optionalUntil) {
          openJoins = 0;
        }
        expectTable = join || t.is(i, ',');
        i = t.next(i);
      }
    }
  }

  private void requireDistinctLabels() {
    for (Table table : tables) {
      if (!table.label().isEmpty() && !table.equals(labelled(table.label()))) {
        throw t.refuse(
            table.labelSpan().from(), "Two tables go by the same name", "Give each its own alias");
      }
    }
  }

  /** Reads a table up to its alias, and returns the token after that. */
  private int readTable(int from, boolean optional) {
    if (tables.size() == MAX_TABLES) {
      throw t.refuse(from, "The statement joins more than " + MAX_TABLES + " tables", "Join fewer");
    }
    boolean only = t.is(from, "ONLY") && !t.syntax.isMySqlFamily() && t.syntax != Syntax.H2;
    int first = only || (t.is(from, "LATERAL") && t.is(from + 1, '(')) ? from + 1 : from;
    int nameStart = only && t.is(first, '(') ? first + 1 : first;
    Span name = new Span(nameStart, t.nameEnd(nameStart));
    if (first >= end || name.to() > end || (name.isEmpty() && !t.is(first, '('))) {
      throw noTableAt(first);
    }
    int i = nameStart == first ? name.to() : t.next(first);
    boolean brackets = i < end && t.is(i, '(');
    hasFunction |= brackets && !name.isEmpty();
    boolean derived = brackets || isCommonTable(name);
    i = brackets || t.is(i, '*') ? t.next(i) : i;
    i = t.is(i, "PARTITION") && t.is(i + 1, '(') ? t.next(i + 1) : i;
    if (t.is(i, "FOR") && t.is(i + 1, "PORTION")) {
      if (from != start) {
        throw t.refuse(i, "FOR PORTION OF stands in a join", "Write to that table alone");
      }
      portion = new Span(i, portionEnd(i));
      i = portion.to();
    }
    i += t.is(i, "AS") ? 1 : 0;
    Span label = i < end && isAlias(i) ? new Span(i, ++i) : name;
    Name written = read(name);
    tables.add(
        new Table(
            derived ? Name.NONE : written,
            name,
            label.equals(name) ? written : read(label),
            label,
            optional));
    return i;
  }

  private Name read(Span name) {
    if (!name.isEmpty() && t.end(name.last()) - t.start(name.from()) > MAX_NAME_LENGTH) {
      throw t.refuse(
          name.from(),
          "A table's name has over " + MAX_NAME_LENGTH + " characters",
          "Check its quotes");
    }
    if (t.isAny(name.from(), CLAUSES) || Outline.isReturning(t, name.from())) {
      throw noTableAt(name.from());
    }
    t.executable.requireOutside(name);
    return Name.of(t, name);
  }

  private UnsafeSqlException noTableAt(int i) {
    return t.refuse(
        i,
        "The SQL has no table name or alias where one is due",
        "Name the table, in quotes if the name is a keyword");
  }

  /** No clause is a single word, so the last name is an alias whatever it spells. */
  private boolean isAlias(int i) {
    return t.isName(i) && (i + 1 == end || !t.isAny(i, NO_ALIAS));
  }

  /** The clause ends in an expression, and an alias may follow it. */
  private int portionEnd(int from) {
    int last = end - 1;
    if (t.is(last - 1, "AS") && t.isName(last)) {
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
