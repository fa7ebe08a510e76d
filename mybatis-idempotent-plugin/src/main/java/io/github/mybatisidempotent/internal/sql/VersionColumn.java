package io.github.mybatisidempotent.internal.sql;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The version column of one statement: which table has it, and how the SQL spells it. */
final class VersionColumn {
  private static final String QUALIFY =
      "Set column to the version of a table that the statement writes, with that table's alias";

  private final Tokens t;
  private final Identifier column;
  private final TableList tables;
  private final boolean joined;
  private final int writableTables;
  // The tables that the statement names as written. An unqualified assignment names none.
  private final List<Table> written = new ArrayList<>(2);
  private @Nullable Assignment unqualified;
  private final Table table;
  private final boolean guessed;

  VersionColumn(Clauses clauses, List<Assignment> assignments, Name name) {
    t = clauses.t;
    column = name.last();
    tables = new TableList(t, clauses);
    joined = tables.all().size() > 1 || !clauses.sources.isEmpty();
    writableTables = (int) tables.all().stream().filter(Table::isWritable).count();
    findWritten(clauses, assignments);
    Name qualifier = name.qualifier();
    Table found = qualifier.isEmpty() ? firstTarget(clauses) : named(qualifier);
    if (found == null || !found.isWritable() || (!clauses.update && !written.contains(found))) {
      throw t.refuse(
          clauses.tables.from(),
          qualifier.isEmpty()
              ? "The statement writes none of the tables that it lists"
              : "The version column's qualifier, "
                  + qualifier.last().name()
                  + ", is not one table that the statement writes",
          QUALIFY);
    }
    table = found;
    guessed = qualifier.isEmpty() && !written.contains(found);
    for (Table other : written) {
      if (!other.equals(table)
          && other.name().parts().size() == table.name().parts().size()
          && other.name().matches(table.name(), t.syntax)) {
        throw t.refuse(
            other.labelSpan().from(),
            "The statement writes the table with the version under a second alias too, where the version would not be checked or raised",
            "Write each row with a call of its own");
      }
    }
  }

  /** For a table that is known to be written. */
  VersionColumn(Tokens t, TableList tables, Table table, boolean joined, Identifier column) {
    this.t = t;
    this.tables = tables;
    this.table = table;
    this.joined = joined;
    this.column = column;
    writableTables = (int) tables.all().stream().filter(Table::isWritable).count();
    guessed = false;
  }

  private void findWritten(Clauses clauses, List<Assignment> assignments) {
    if (tables.all().size() == 1) {
      written.addAll(tables.all());
      return;
    }
    if (!clauses.deleteTargets.isEmpty()) {
      for (Span target : t.items(clauses.deleteTargets)) {
        addWritten(Name.of(t, new Span(target.from(), t.nameEnd(target.from()))));
      }
    }
    for (Assignment assignment : assignments) {
      Name qualifier = assignment.qualifier(t);
      if (!qualifier.isEmpty()) {
        addWritten(qualifier);
      } else if (unqualified == null) {
        unqualified = assignment;
      }
    }
  }

  private void addWritten(Name label) {
    Table target = tables.labelled(label);
    if (target != null && !written.contains(target)) {
      written.add(target);
    }
  }

  private @Nullable Table firstTarget(Clauses clauses) {
    if (!clauses.update) {
      return written.isEmpty() ? null : written.get(0);
    }
    for (Table candidate : tables.all()) {
      if (written.contains(candidate) || (unqualified != null && candidate.isWritable())) {
        return candidate;
      }
    }
    return null;
  }

  /** An annotation may also give the name of a table that has an alias, if it is there once. */
  private @Nullable Table named(Name qualifier) {
    Table labelled = tables.labelled(qualifier);
    if (labelled != null) {
      return labelled;
    }
    List<Table> same =
        tables.all().stream().filter(other -> other.name().matches(qualifier, t.syntax)).toList();
    return same.size() == 1 ? same.get(0) : null;
  }

  TableList tables() {
    return tables;
  }

  String tableSql() {
    return table.nameSql(t);
  }

  /** The label without any schema. */
  String bareLabelSql() {
    return t.text(table.labelSpan().last());
  }

  boolean isJoined() {
    return joined;
  }

  /** Whether a column's name has this table's qualifier, or none. */
  boolean isOfTable(Span name) {
    return name.length() == 1 || table.equals(tables.labelled(Name.of(t, name).qualifier()));
  }

  boolean isOptional() {
    return table.optional();
  }

  /** A check on the optional side of an outer join drops the rows that have no partner there. */
  void requireCheckKeepsRows() {
    if (isOptional() && (unqualified != null || !written.equals(List.of(table)))) {
      throw t.refuse(
          table.labelSpan().from(),
          "The table with the version is on the optional side of an outer join, so the check would"
              + " skip the other tables' rows that have no partner in it",
          "Use an inner join, or assign only columns of this table, each with its alias");
    }
  }

  /**
   * Whether this assignment must get our table's qualifier. When a join assigns a bare column, only
   * the server knows whose it is. With the qualifier, it rejects the statement if we chose a table
   * that is not written, and the table that is written does not go unguarded.
   */
  boolean mustQualify(Assignment assignment) {
    return guessed && assignment.equals(unqualified);
  }

  /** Only MySQL's joins can write several tables. */
  boolean mayWriteAnotherTable(Assignment assignment) {
    if (writableTables == 1 || mustQualify(assignment)) {
      return false;
    }
    Name qualifier = assignment.qualifier(t);
    return qualifier.isEmpty() || !table.equals(tables.labelled(qualifier));
  }

  /** The table's label with a dot, or nothing where the statement has one table. */
  String qualifier() {
    return joined ? table.labelSql(t) + "." : "";
  }

  /** The column in an expression. */
  String reference() {
    return qualifier() + column.toSql(t.syntax);
  }

  /** The column on the left of an assignment, where only MySQL's joins take a qualifier. */
  String target() {
    return t.syntax.isMySqlFamily() ? reference() : column.toSql(t.syntax);
  }

  /** Whether the span is this column. Unqualified, it is either ours or an error on the server. */
  boolean isNamedBy(Span span) {
    if (span.isEmpty()
        || !t.isName(span.last())
        || !column.matches(Identifier.of(t, span.last()), t.syntax)) {
      return false;
    }
    return t.nameEnd(span.from()) == span.to() && isOfTable(span);
  }

  /** Whether the span is this column with 1 added. */
  boolean plusOneIs(Span value) {
    return t.text(value.last()).equals("1")
        && t.is(value.last() - 1, '+')
        && isNamedBy(new Span(value.from(), value.last() - 1));
  }
}
