package io.github.mybatisidempotent.internal.sql;

import io.github.mybatisidempotent.internal.sql.TableWrite.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * All that some SQL writes, however many statements it has. Immutable.
 *
 * @param opaque the statements that may overwrite rows in a way that cannot be read
 */
public record TableWrites(List<TableWrite> writes, List<String> opaque, int placeholders) {
  /** Throws {@link UnsafeSqlException} if the SQL cannot be read. */
  public static TableWrites read(String sql, Syntax syntax) {
    return Readings.agreed(sql, syntax, TableWrites::of);
  }

  /** As {@link #read(String, Syntax)}, but SQL that cannot be read is opaque. */
  public static TableWrites readOrOpaque(String sql, Syntax syntax) {
    return orOpaque(sql, text -> read(text, syntax));
  }

  static TableWrites orOpaque(String sql, Function<String, TableWrites> reader) {
    try {
      return reader.apply(sql);
    } catch (UnsafeSqlException unreadable) {
      return new TableWrites(List.of(), List.of(Mentions.allTargetsOf(sql)), 0);
    }
  }

  static TableWrites of(Tokens t) {
    List<String> opaque = new ArrayList<>();
    return new TableWrites(
        WriteSite.find(t, opaque).stream().map(site -> describe(t, site)).toList(),
        opaque,
        t.placeholders());
  }

  private static TableWrite describe(Tokens t, WriteSite site) {
    List<Value> assigned = new ArrayList<>();
    List<String> unqualified = new ArrayList<>();
    List<String> raised = new ArrayList<>();
    boolean named = site.tables().all().size() == 1;
    for (Span set : site.sets()) {
      List<String> raisedHere = new ArrayList<>();
      for (Assignment assignment : Assignment.read(t, set)) {
        Span column = assignment.column();
        if (site.mayOwn(t, column)) {
          String name = t.text(column.last());
          named |= column.length() > 1;
          unqualified.add(name);
          if (!assignment.value().isEmpty()) {
            assigned.add(new Value(name, Fragment.of(t, assignment.value())));
            if (site.column(t, Identifier.of(t, column.last())).plusOneIs(assignment.value())) {
              raisedHere.add(name);
            }
          }
        }
      }
      if (set.equals(site.sets().get(0))) {
        raised.addAll(raisedHere);
      }
      raised.retainAll(raisedHere);
    }
    List<Value> compared = new ArrayList<>();
    List<Value> pinned = new ArrayList<>();
    Clauses clauses = site.clauses();
    if (clauses != null) {
      Condition.equalities(t, clauses.where, column -> site.mayOwn(t, column), true)
          .forEach(pin -> pinned.add(new Value(pin.column(), pin.value())));
      for (Span span : List.of(clauses.tables, clauses.sources, clauses.where)) {
        findCompared(t, span, site, compared);
      }
    }
    int first = t.placeholderAt(site.statement().from());
    return new TableWrite(
        site.verb(),
        TableName.of(site.table().name(), site.table().nameSql(t)),
        site.isJoined() ? site.table().labelSql(t) + "." : "",
        named ? List.of() : unqualified,
        compared,
        pinned,
        assigned,
        raised,
        first,
        t.placeholderAt(site.statement().to()) - first);
  }

  /** Finds {@code column = value} and {@code column IN (values)}, outside subqueries. */
  private static void findCompared(Tokens t, Span span, WriteSite site, List<Value> found) {
    for (int i = span.from(); i < span.to(); ) {
      Span name = new Span(i, t.nameEnd(i));
      if (name.isEmpty()) {
        findComparedRows(t, i, site, found);
        i = t.is(i, '(') && t.startsQuery(i + 1) ? t.next(i) : i + 1;
        continue;
      }
      List<Span> values = List.of();
      if (t.is(name.to(), '=')
          || (t.is(name.to(), '<') && t.is(name.to() + 1, '=') && t.is(name.to() + 2, '>'))) {
        int value = name.to() + (t.is(name.to(), '=') ? 1 : 3);
        values =
            List.of(
                new Span(
                    value,
                    t.next(
                        t.kind(value) == Kind.WORD && t.is(value + 1, '(') ? value + 1 : value)));
      } else if (t.is(name.to(), "IN")
          && t.is(name.to() + 1, '(')
          && !t.startsQuery(name.to() + 2)) {
        values = t.items(t.inside(name.to() + 1));
      } else if (t.is(i - 1, '=') && t.kind(i - 2) == Kind.PLACEHOLDER) {
        values = List.of(new Span(i - 2, i - 1));
      }
      for (Span value : values) {
        if (value.to() <= span.to()) {
          add(t, site, name, value, found);
        }
      }
      i = name.to();
    }
  }

  /** Finds {@code (a, b) = (1, 2)}. */
  private static void findComparedRows(Tokens t, int open, WriteSite site, List<Value> found) {
    int other = t.next(open) + 1;
    if (t.is(open, '(') && t.is(other - 1, '=') && t.is(other, '(') && !t.startsQuery(other + 1)) {
      List<Span> names = t.items(t.inside(open));
      List<Span> values = t.items(t.inside(other));
      for (int i = 0; i < Math.min(names.size(), values.size()); i++) {
        Span name = names.get(i);
        if (!name.isEmpty() && t.nameEnd(name.from()) == name.to()) {
          add(t, site, name, values.get(i), found);
        }
      }
    }
  }

  private static void add(Tokens t, WriteSite site, Span name, Span value, List<Value> found) {
    if (!value.isEmpty() && !findsAnotherKey(t, name, value) && site.mayOwn(t, name)) {
      Fragment fragment = Fragment.of(t, value);
      if (fragment.placeholders() == 1 || fragment.isConstant()) {
        found.add(new Value(t.text(name.last()), fragment));
      }
    }
  }

  /** A subquery passes a key on only if it selects the column, and compares it with its value. */
  private static boolean findsAnotherKey(Tokens t, Span name, Span value) {
    IntPredicate isColumn = i -> t.text(i).equalsIgnoreCase(t.text(name.last()));
    int from =
        t.is(value.from(), '(')
            ? IntStream.range(value.from(), value.to())
                .filter(i -> t.is(i, "FROM"))
                .findFirst()
                .orElse(-1)
            : -1;
    return from >= 0
        && !(isColumn.test(from - 1)
            && IntStream.range(from, value.to())
                .anyMatch(
                    i ->
                        t.kind(i) == Kind.PLACEHOLDER && t.is(i - 1, '=') && isColumn.test(i - 2)));
  }
}
