package io.github.mybatisidempotent.internal.sql;

import java.util.stream.Collectors;

/** Builds the SELECT that finds a row's version after a guarded write has missed. */
final class ProbeSql {
  private ProbeSql() {}

  /** Refuses now what {@link #of} would refuse after a miss. Only an executable comment can. */
  static void requireCopyable(Clauses clauses, VersionColumn version) {
    if (!clauses.t.executable.avoid(new Span(0, clauses.end))) {
      of(clauses, version);
    }
  }

  static Splice of(Clauses clauses, VersionColumn version) {
    Tokens t = clauses.t;
    // What precedes the verb stays: WITH, and comments that route the statement.
    Splicer out = new Splicer(t).copyTo(t.start(clauses.outline.verb()));
    out.text("SELECT " + version.reference() + " FROM ");
    copyTables(clauses, version.tables().portion(), out);
    if (!clauses.sources.isEmpty()) {
      out.text(", ").copy(clauses.sources);
    }

    out.text(" WHERE (").skipTo(t.executable.before(clauses.where.from()));
    for (VersionCheck check : VersionCheck.find(t, clauses.where, version)) {
      out.replace(check.span(), "1 = 1");
    }
    out.copyTo(t.executable.after(clauses.where.last())).text(")");
    if (version.isOptional()) {
      out.text(" AND " + version.reference() + " IS NOT NULL");
    }

    if (t.syntax.isMySqlFamily()) {
      // The first row is then the one that the write was meant for.
      Span tail = clauses.tail;
      int orderEnd =
          t.find(tail.from(), tail.to(), i -> !t.is(i, "ORDER") && clauses.startsTail(i));
      Span order = new Span(tail.from(), orderEnd);
      if (!order.isEmpty() && t.executable.avoid(order)) {
        out.text(" ").copy(order);
      }
      // A plain read would show the transaction's snapshot, with the old version in it.
      out.text(" FOR UPDATE" + lockedTables(t, version.tables()));
    }
    return out.build();
  }

  /** MySQL rejects a bare FOR UPDATE over JSON_TABLE, and MariaDB has no other. */
  private static String lockedTables(Tokens t, TableList tables) {
    if (t.syntax != Syntax.MYSQL || !tables.hasFunction()) {
      return "";
    }
    return tables.all().stream()
        .filter(Table::isWritable)
        .map(table -> table.labelSql(t))
        .collect(Collectors.joining(", ", " OF ", ""));
  }

  private static void copyTables(Clauses clauses, Span portion, Splicer out) {
    Tokens t = clauses.t;
    Span tables = clauses.tables;
    int nameEnd = t.nameEnd(tables.from());
    int alias = t.is(nameEnd, "AS") ? nameEnd + 1 : nameEnd;
    if (!portion.isEmpty()) {
      out.copy(new Span(tables.from(), portion.from())).text(" ");
      out.copy(new Span(portion.to(), tables.to()));
    } else if (t.isName(alias) && t.is(alias + 1, "PARTITION") && alias + 1 < tables.to()) {
      // MySQL's DELETE has the alias before the partitions, and its SELECT has it after them.
      out.copy(new Span(tables.from(), nameEnd)).text(" ");
      out.copy(new Span(alias + 1, tables.to())).text(" ").copy(new Span(nameEnd, alias + 1));
    } else {
      out.copy(tables);
    }
  }
}
