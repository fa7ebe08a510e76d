package io.github.mybatisidempotent.internal.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Questions about a statement of any kind. */
public final class Statements {
  private static final List<String> BEFORE_TARGET =
      List.of(
          "LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "QUICK", "IGNORE", "INTO", "FROM", "ONLY");

  private Statements() {}

  /** Whether the verb is a write's. A procedure or DDL is none, since it could commit by itself. */
  public static boolean isWrite(String verb) {
    return Outline.WRITE_VERBS.contains(verb);
  }

  /** Takes the start of any database's SQL. */
  public static boolean isRollback(String start) {
    return Readings.agreedOr(
        false, start.split("[(#$]", 2)[0], Syntax.STANDARD, t -> t.is(0, "ROLLBACK"));
  }

  /** The {@link #verb} of a statement that may have RETURNING, before its database is known. */
  public static String verb(String sql) {
    return verb(sql, Syntax.POSTGRESQL);
  }

  /**
   * The main verb of the first statement in upper case, past comments, brackets and WITH. It is
   * empty if no word stands there.
   *
   * @throws UnsafeSqlException if the SQL cannot be read
   */
  public static String verb(String sql, Syntax syntax) {
    return Readings.agreed(
        sql,
        syntax,
        t -> {
          int verb = Outline.of(t).verb();
          return t.kind(verb) == Kind.WORD ? t.text(verb).toUpperCase(Locale.ROOT) : "";
        });
  }

  /**
   * The first name after the verb and its modifiers, as written. For most writes it is the table.
   */
  public static Optional<String> target(String sql, Syntax syntax) {
    return Readings.agreedOr(Optional.empty(), sql, syntax, Statements::target);
  }

  /** The table of a write of which only the start is known, if that shows that it has no other. */
  public static Optional<String> onlyTarget(String start, Syntax syntax) {
    // A placeholder or a list of columns may be cut off.
    return Readings.agreedOr(
        Optional.empty(),
        start.split("[(#?]", 2)[0],
        syntax,
        t -> {
          int verb = Outline.of(t).verb();
          int end = t.nameEnd(t.find(verb + 1, t.size(), i -> !t.isAny(i, BEFORE_TARGET)));
          boolean alone =
              end == t.size() || t.is(end, "SET") || t.is(end, "WHERE") || t.is(end, "VALUES");
          return t.isAny(verb, Outline.WRITE_VERBS) && alone ? target(t) : Optional.empty();
        });
  }

  private static Optional<String> target(Tokens t) {
    int name = t.find(Outline.of(t).verb() + 1, Outline.end(t), i -> !t.isAny(i, BEFORE_TARGET));
    return t.isName(name)
        ? Optional.of(PlainValues.text(t, name, t.nameEnd(name)))
        : Optional.empty();
  }

  /** The tables that the SQL may write, in all its statements, as far as it can be read. */
  public static List<String> targets(String sql, Syntax syntax) {
    return Readings.agreedOr(
        List.of(),
        sql,
        syntax,
        t -> {
          List<String> targets = new ArrayList<>();
          for (int from = 0, to; from < t.size(); from = to + 1) {
            to = t.find(from, t.size(), i -> t.is(i, ';'));
            boolean whole = from == 0 && to >= t.size() - 1;
            targets.addAll(
                targets(
                    whole
                        ? t
                        : Lexer.lex(sql.substring(t.start(from), t.start(to)), syntax, t.escapes)));
          }
          return targets;
        });
  }

  private static List<String> targets(Tokens t) {
    int verb = Outline.of(t).verb();
    if (!t.is(verb, "UPDATE") && !t.is(verb, "DELETE")) {
      return t.isAny(verb, Outline.WRITE_VERBS) ? target(t).stream().toList() : List.of();
    }
    Clauses clauses = new Clauses(t);
    TableList tables = new TableList(t, clauses);
    return written(clauses, tables).stream().map(table -> table.nameSql(t)).toList();
  }

  /** Those of an UPDATE's or a DELETE's tables that it may write. */
  static List<Table> written(Clauses clauses, TableList tables) {
    Tokens t = clauses.t;
    List<Name> written = new ArrayList<>();
    clauses.assignments().forEach(assignment -> written.add(assignment.qualifier(t)));
    for (Span target :
        clauses.deleteTargets.isEmpty() ? List.<Span>of() : t.items(clauses.deleteTargets)) {
      written.add(Name.of(t, new Span(target.from(), t.nameEnd(target.from()))));
    }
    // A column with no qualifier may be any table's.
    return tables.all().stream()
        .filter(Table::isWritable)
        .filter(
            table ->
                written.isEmpty()
                    || written.stream()
                        .anyMatch(label -> label.isEmpty() || table.equals(tables.labelled(label))))
        .toList();
  }

  /** Whether the SQL is readable and is one statement. Semicolons may follow it. */
  public static boolean isSingle(String sql, Syntax syntax) {
    return Readings.agreedOr(false, sql, syntax, t -> Outline.end(t) > 0 && Outline.isSingle(t));
  }

  /**
   * Whether the first statement has a RETURNING clause of its own.
   *
   * @throws UnsafeSqlException if the SQL cannot be read
   */
  public static boolean returnsRows(String sql, Syntax syntax) {
    return Readings.agreed(sql, syntax, t -> Outline.of(t).returnsRows(t, Outline.end(t)));
  }
}
