package io.github.mybatisidempotent.internal.sql;

import java.util.List;

/** The top-level clauses of one UPDATE or DELETE. A span leaves out its clause's keyword. */
final class Clauses {
  private static final List<String> MODIFIERS = List.of("LOW_PRIORITY", "QUICK", "IGNORE");

  final Tokens t;
  final Outline outline;
  final boolean update;

  /** The token after the statement: its semicolon, if it has one. */
  final int end;

  /** LOW_PRIORITY, IGNORE and the like. */
  final Span modifiers;

  /** The tables that a multi-table DELETE of MySQL deletes from; otherwise empty. */
  final Span deleteTargets;

  /** The target table, with its joins on MySQL. */
  final Span tables;

  final Span set;

  /** The tables that are only read: those of PostgreSQL's FROM or USING. */
  final Span sources;

  /** Empty, and in the place where it would stand, if there is no WHERE. */
  final Span where;

  /** ORDER BY, LIMIT, FETCH and RETURNING, keywords included. */
  final Span tail;

  /** Reads SQL that must be one UPDATE or DELETE. */
  Clauses(Tokens t) {
    this(t, 0, requireOneWrite(t));
  }

  /** Reads the UPDATE or DELETE between two tokens. */
  Clauses(Tokens t, int begin, int end) {
    this.t = t;
    this.end = end;
    outline = Outline.read(t, begin, end);
    int verb = outline.verb();
    update = t.is(verb, "UPDATE");
    t.executable.requireOutside(verb);
    modifiers = new Span(verb + 1, modifiersEnd(verb + 1));

    int first = modifiers.to();
    int setKeyword = update ? setKeyword(first) : first;
    int bodyEnd = t.find(t.next(setKeyword), end, i -> t.is(i, "WHERE") || startsTail(i));
    // SQL Server's OUTPUT stands before WHERE.
    int whereKeyword = t.find(bodyEnd, end, i -> t.is(i, "WHERE"));
    if (whereKeyword < end && (whereKeyword == bodyEnd || t.is(bodyEnd, "OUTPUT"))) {
      where = new Span(whereKeyword + 1, t.find(whereKeyword + 1, end, this::startsTail));
      t.executable.requireOutside(whereKeyword);
    } else {
      where = new Span(bodyEnd, bodyEnd);
    }
    tail = new Span(where.to(), end);
    requireCertainTail();

    if (update) {
      int from = t.find(setKeyword, bodyEnd, i -> t.is(i, "FROM") && !t.is(i - 1, "DISTINCT"));
      deleteTargets = Span.EMPTY;
      tables = new Span(first, setKeyword);
      set = new Span(setKeyword + 1, from);
      sources = new Span(from + 1, bodyEnd);
      return;
    }
    set = Span.EMPTY;
    int from = t.find(first, bodyEnd, i -> t.is(i, "FROM"));
    int start = from < bodyEnd ? from + 1 : first; // H2 does without FROM
    // The USING of a join has a list of columns after it, and a JOIN before it.
    int using = t.find(start, bodyEnd, i -> t.is(i, "USING") || t.is(i, "JOIN"));
    t.executable.requireOutside(new Span(first, start));
    if (start > first + 1 || using == bodyEnd || !t.is(using, "USING")) {
      deleteTargets = new Span(first, start - 1);
      tables = new Span(start, bodyEnd);
      sources = Span.EMPTY;
    } else {
      t.executable.requireOutside(new Span(start, using + 1));
      boolean mysql = t.syntax.isMySqlFamily();
      deleteTargets = mysql ? new Span(start, using) : Span.EMPTY;
      tables = mysql ? new Span(using + 1, bodyEnd) : new Span(start, using);
      sources = mysql ? Span.EMPTY : new Span(using + 1, bodyEnd);
    }
  }

  /** Whether there is no WHERE, and the values of a join's ON stand in for one. */
  boolean picksRowsByJoin() {
    return !t.is(where.from() - 1, "WHERE")
        && t.placeholderAt(tables.from()) < t.placeholderAt(tables.to())
        && t.find(tables.from(), tables.to(), i -> t.is(i, "ON")) < tables.to()
        && new TableList(t, this).all().size() > 1;
  }

  List<Assignment> assignments() {
    return update ? Assignment.read(t, set) : List.of();
  }

  void requireNoIgnore() {
    int ignore = t.find(modifiers.from(), modifiers.to(), i -> t.is(i, "IGNORE"));
    if (update && ignore < modifiers.to()) {
      throw t.refuse(
          ignore,
          "UPDATE IGNORE counts a row that it skips, so a lost write would look like a success",
          "Remove IGNORE");
    }
  }

  /** Returns the statement's end. */
  private static int requireOneWrite(Tokens t) {
    int end = Outline.end(t);
    int verb = Outline.read(t, 0, end).verb();
    boolean update = t.is(verb, "UPDATE");
    int second = Outline.secondStatement(t, end);
    if (second == t.size() && t.syntax == Syntax.STANDARD && (update || t.is(verb, "DELETE"))) {
      // Some databases need no semicolon between statements.
      second =
          t.find(verb + 1, t.size(), i -> t.isAny(i, Outline.WRITE_VERBS) && !t.is(i + 1, '('));
    }
    Outline.requireSingle(t, second);
    if (!update && !t.is(verb, "DELETE")) {
      boolean known =
          t.isAny(verb, Outline.WRITE_VERBS) || t.startsQuery(verb) || t.is(verb, "CALL");
      throw t.refuse(
          verb,
          "The statement is " + (known ? t.text(verb) + ", " : "") + "not an UPDATE or a DELETE",
          "Write it as one of those, or remove the annotation");
    }
    if (t.find(0, end, i -> i == verb) == end) {
      throw t.refuse(verb, "The statement is in brackets", "Remove them");
    }
    return end;
  }

  private int modifiersEnd(int i) {
    if (t.syntax.isMySqlFamily()) {
      return t.find(i, end, k -> !t.isAny(k, MODIFIERS) || (update && t.is(k, "QUICK")));
    }
    Kind count = t.kind(i + 1);
    boolean top = count == Kind.VALUE || count == Kind.PLACEHOLDER || t.is(i + 1, '(');
    return t.is(i, "TOP") && top ? t.next(i + 1) : i;
  }

  private int setKeyword(int first) {
    // PostgreSQL lets a table, an alias or a column be called "set".
    int keyword = t.find(t.next(first), end, i -> t.is(i, "SET") && !namesTable(i));
    if (keyword == end) {
      throw t.refuse(end, "The UPDATE has no SET clause", "Assign at least one column");
    }
    t.executable.requireOutside(keyword);
    return keyword;
  }

  private boolean namesTable(int i) {
    return t.is(i - 1, "AS") || (t.is(i - 1, "ONLY") && t.syntax == Syntax.POSTGRESQL);
  }

  boolean startsTail(int i) {
    if (t.kind(i) != Kind.WORD) {
      return t.is(i, '{') && t.is(i + 1, "LIMIT");
    }
    return (t.is(i, "ORDER") && t.is(i + 1, "BY") && !t.is(i - 1, "FOR"))
        || (t.is(i, "LIMIT") && (t.syntax.isMySqlFamily() || t.followsOperand(i)))
        || (t.is(i, "FETCH") && (t.is(i + 1, "FIRST") || t.is(i + 1, "NEXT")))
        || Outline.isReturning(t, i);
  }

  /** If the server skips a comment that starts the tail, what follows must not join the WHERE. */
  private void requireCertainTail() {
    for (int i = tail.from(); i < end && t.executable.holds(i); i++) {
      if (i + 1 < end && !t.executable.joins(i, i + 1) && !startsTail(i + 1)) {
        throw t.executable.refuse(i);
      }
    }
  }
}
