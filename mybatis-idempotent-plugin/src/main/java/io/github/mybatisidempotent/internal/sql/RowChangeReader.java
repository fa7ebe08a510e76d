package io.github.mybatisidempotent.internal.sql;

import io.github.mybatisidempotent.internal.sql.RowChange.Assigned;
import io.github.mybatisidempotent.internal.sql.RowChange.Constant;
import io.github.mybatisidempotent.internal.sql.RowChange.Role;
import io.github.mybatisidempotent.internal.sql.RowChange.Use;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads a {@link RowChange}. It accepts only what it knows. Any other word passes for a column, and
 * it is for the caller to see that the table has it.
 */
final class RowChangeReader {
  private static final List<String> KEYWORDS = List.of("AND", "OR", "NOT", "IS", "IN", "BETWEEN");
  private static final List<String> COMPARISONS = List.of("=", "<", ">", "<=", ">=", "<>", "!=");

  private final Tokens t;
  private final List<Use> uses = new ArrayList<>();
  private final Set<Span> conditions = new LinkedHashSet<>();

  private RowChangeReader(Tokens t) {
    this.t = t;
  }

  static Optional<RowChange> read(Tokens t) {
    return PlainValues.isPlainStatement(t, "UPDATE")
            || (PlainValues.isPlainStatement(t, "DELETE") && t.is(1, "FROM"))
        ? Optional.ofNullable(new RowChangeReader(t).read(new Clauses(t)))
        : Optional.empty();
  }

  private @Nullable RowChange read(Clauses clauses) {
    Span tables = clauses.tables;
    int nameEnd = t.nameEnd(tables.from());
    int alias = t.is(nameEnd, "AS") ? nameEnd + 1 : nameEnd;
    boolean aliased = alias == tables.last() && t.isName(alias);
    if (!clauses.modifiers.isEmpty()
        || !clauses.sources.isEmpty()
        || !clauses.tail.isEmpty()
        || clauses.where.isEmpty()
        || nameEnd == tables.from()
        || t.is(tables.from(), "ONLY")
        || !(aliased || nameEnd == tables.to())) {
      return null;
    }
    List<Assigned> assigned = new ArrayList<>();
    for (Assignment assignment : clauses.assignments()) {
      Span column = assignment.column();
      Span value = assignment.value();
      String name = PlainValues.text(t, column.from(), column.to());
      List<String> reads = new ArrayList<>();
      if (assignment.inRow() || value.from() != column.to() + 1) {
        return null;
      } else if (value.length() == 1 && t.kind(value.from()) == Kind.PLACEHOLDER) {
        uses.add(new Use(Role.ASSIGNED, name, t.start(column.to()), t.start(value.from())));
      } else if (!expression(value, reads)) {
        return null;
      }
      assigned.add(new Assigned(name, reads));
    }
    conditions.addAll(Conjuncts.of(t, clauses.where));
    List<String> tested = new ArrayList<>();
    if (!expression(clauses.where, tested) || uses.size() != t.placeholders()) {
      return null;
    }
    String table = PlainValues.text(t, tables.from(), nameEnd);
    return new RowChange(
        t.sql,
        table,
        aliased ? t.text(alias) : table,
        assigned,
        tested,
        uses,
        constants(),
        t.start(1),
        t.start(tables.from()),
        t.end(tables.last()),
        t.start(clauses.where.from() - 1),
        t.end(clauses.where.last()));
  }

  private boolean expression(Span span, List<String> columns) {
    Span column = Span.EMPTY;
    for (int i = span.from(); i < span.to(); ) {
      int end = PlainValues.end(t, i);
      if (t.kind(i) == Kind.PLACEHOLDER) {
        uses.add(use(column, i));
      }
      if (end > i) {
        i = end;
      } else if (t.isAny(i, KEYWORDS) || PlainValues.isSymbol(t, i, "+-=<>!(),")) {
        i++;
      } else if (t.isName(i) && !t.startsQuery(i) && !t.is(t.nameEnd(i), '(')) {
        column = new Span(i, t.nameEnd(i));
        columns.add(PlainValues.text(t, i, column.to()));
        i = column.to();
      } else {
        return false;
      }
    }
    return true;
  }

  /** The column is the last one before the placeholder. */
  private Use use(Span column, int placeholder) {
    int offset = t.start(placeholder);
    String operator =
        column.isEmpty() || placeholder - column.to() > 2
            ? ""
            : PlainValues.text(t, column.to(), placeholder);
    boolean compares = COMPARISONS.contains(operator);
    if (!compares && !operator.equals("+") && !operator.equals("-")) {
      return new Use(Role.OTHER, null, offset, offset);
    }
    Role role = Role.ARITHMETIC;
    if (compares && conditions.contains(new Span(column.from(), placeholder + 1))) {
      role = operator.equals("=") ? Role.PINNED : Role.COMPARED;
    }
    return new Use(
        role, PlainValues.text(t, column.from(), column.to()), t.start(column.to()), offset);
  }

  private List<Constant> constants() {
    List<Constant> constants = new ArrayList<>();
    for (Span condition : conditions) {
      int last = condition.last();
      if (PlainValues.isLiteral(t, last)
          && t.is(last - 1, '=')
          && t.isName(condition.from())
          && t.nameEnd(condition.from()) == last - 1) {
        String literal = t.text(last);
        if (literal.startsWith("'")
            || literal.chars().allMatch(c -> Characters.isDigit((char) c))) {
          constants.add(new Constant(PlainValues.text(t, condition.from(), last - 1), literal));
        }
      }
    }
    return constants;
  }
}
