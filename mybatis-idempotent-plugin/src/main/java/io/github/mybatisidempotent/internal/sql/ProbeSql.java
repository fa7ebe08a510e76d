package io.github.mybatisidempotent.internal.sql;

import java.util.List;
import java.util.stream.Collectors;

/** Builds the SELECTs that find a write's rows, or their versions: before it, and after a miss. */
final class ProbeSql {
  private static final List<String> SET_OPERATORS = List.of("UNION", "EXCEPT", "INTERSECT");

  enum Lock {
    NONE,
    AS_THE_WRITE,
    PLAIN
  }

  private ProbeSql() {}

  /** Refuses now what {@link #of} would refuse after a miss. Only an executable comment can. */
  static void requireCopyable(Clauses clauses, VersionColumn version) {
    if (!clauses.t.executable.avoid(new Span(0, clauses.end))) {
      of(clauses, version, Lock.NONE, List.of());
    }
  }

  /**
   * With a lock it finds just the rows that the write would, and keeps them from changing.
   *
   * @param more columns to read after the version, by their stored names
   */
  static Splice of(Clauses clauses, VersionColumn version, Lock lock, List<String> more) {
    boolean locking = lock != Lock.NONE;
    Tokens t = clauses.t;
    Span where = clauses.where;
    Splicer out = new Splicer(t);
    if (locking && t.syntax.isMySqlFamily()) {
      readSubqueriesAsTheyAreNow(clauses, out);
    }
    int mention = locking ? VersionCheck.otherMention(clauses, version) : -1;
    if (mention >= 0) {
      throw t.refuse(
          mention,
          "The statement may write several rows and has a test of its own on the version, which would hide a row that has changed",
          "Remove that test: the version is checked for you. For rows with versions of their own, use @Each");
    }
    if (locking && !version.tables().portion().isEmpty()) {
      throw t.refuse(
          version.tables().portion().from(),
          "FOR PORTION OF may write several rows, whose versions no SELECT can check first",
          "Pick one row by a unique key");
    }
    StringBuilder columns = new StringBuilder(version.reference());
    more.forEach(name -> columns.append(", " + version.qualifier() + Names.quote(name, t.syntax)));
    selectFrom(columns.toString(), clauses, version.tables(), out);
    // Druid's wall filter takes 1 = 1 for an injection.
    String anyVersion =
        "(" + version.reference() + " IS NULL OR " + version.reference() + " IS NOT NULL)";
    out.text(" WHERE (");
    if (where.isEmpty()) {
      out.text(anyVersion);
    } else {
      out.skipTo(t.executable.before(where.from()));
      VersionCheck.comparisons(t, where, version).forEach(test -> out.replace(test, anyVersion));
      out.copyTo(t.executable.after(where.last()));
    }
    out.text(")");
    if (version.isOptional()) {
      out.text(" AND " + version.reference() + " IS NOT NULL");
    }
    copyTail(clauses, locking, out);
    if (t.syntax.isMySqlFamily()) {
      // A plain read would show the transaction's snapshot, with the old version in it.
      out.text(" FOR UPDATE" + lockedTables(t, version.tables()));
    } else if (lock == Lock.AS_THE_WRITE && t.syntax == Syntax.POSTGRESQL) {
      out.text(
          (clauses.update ? " FOR NO KEY UPDATE OF " : " FOR UPDATE OF ") + version.bareLabelSql());
    } else if (locking && (t.syntax == Syntax.H2 || t.syntax == Syntax.POSTGRESQL)) {
      out.text(" FOR UPDATE");
    }
    return out.build();
  }

  /**
   * Reads a column of the latest rows that meet all the terms. An alias lets a keyword be a name.
   */
  static Splice ofEqualities(
      String column, String table, List<Condition.Equality> terms, Syntax syntax) {
    return new Splice(
        terms.stream()
            .map(term -> "t." + term.column() + " = " + term.value().sql())
            .collect(
                Collectors.joining(
                    " AND ",
                    "SELECT t." + column + " FROM " + table + " t WHERE ",
                    syntax.isMySqlFamily() ? " FOR UPDATE" : "")),
        terms.stream()
            .map(Condition.Equality::value)
            .filter(value -> value.placeholders() > 0)
            .mapToInt(Fragment::first)
            .toArray());
  }

  /** Finds the rows of a write that has no version to read. Only MySQL and MariaDB lock them. */
  static Splice ofMatches(String columns, Clauses clauses) {
    Tokens t = clauses.t;
    TableList tables = new TableList(t, clauses);
    if (!tables.portion().isEmpty()
        || Statements.written(clauses, tables).stream().anyMatch(Table::optional)) {
      throw t.refuse(
          clauses.tables.from(),
          "With FOR PORTION OF, or on the optional side of an outer join, no SELECT is sure to find the rows that the statement writes",
          "Write to the table alone");
    }
    Splicer out = new Splicer(t);
    if (t.syntax.isMySqlFamily()) {
      readSubqueriesAsTheyAreNow(clauses, out);
    }
    selectFrom(columns, clauses, tables, out);
    if (!clauses.where.isEmpty()) {
      out.text(" WHERE (").copy(clauses.where).text(")");
    }
    copyTail(clauses, true, out);
    if (t.syntax.isMySqlFamily()) {
      out.text(" FOR UPDATE" + lockedTables(t, tables));
    }
    return out.build();
  }

  private static void selectFrom(String value, Clauses clauses, TableList tables, Splicer out) {
    // What precedes the verb stays: WITH, and comments that route the statement.
    out.copyTo(clauses.t.start(clauses.outline.verb())).text("SELECT " + value + " FROM ");
    copyTables(clauses, tables.portion(), out);
    if (!clauses.sources.isEmpty()) {
      out.text(", ").copy(clauses.sources);
    }
  }

  /** After a miss only the order matters: the first row is the one that the write was meant for. */
  private static void copyTail(Clauses clauses, boolean withLimit, Splicer out) {
    Tokens t = clauses.t;
    Span tail = clauses.tail;
    Span copied =
        new Span(
            tail.from(),
            t.find(
                tail.from(),
                tail.to(),
                i ->
                    withLimit
                        ? Outline.isReturning(t, i)
                        : !t.is(i, "ORDER") && clauses.startsTail(i)));
    if (!copied.isEmpty()
        && (withLimit || (t.syntax.isMySqlFamily() && t.executable.avoid(copied)))) {
      out.text(" ").copy(copied);
    }
  }

  /** The subqueries of a write see the latest rows, and those of a SELECT only if each says so. */
  private static void readSubqueriesAsTheyAreNow(Clauses clauses, Splicer out) {
    Tokens t = clauses.t;
    for (int i = 0; i < clauses.end; i++) {
      boolean copied = i < clauses.set.from() || i >= clauses.set.to();
      if (copied && t.is(i, '(') && (t.is(i + 1, "SELECT") || t.is(i + 1, "WITH"))) {
        Span query = t.inside(i);
        if (t.find(query.from(), query.to(), k -> t.is(k, "FROM")) < query.to()) {
          int union = t.find(query.from(), query.to(), k -> t.isAny(k, SET_OPERATORS));
          if (union < query.to()) {
            throw t.refuse(
                union,
                "The statement may write several rows, and with "
                    + t.text(union)
                    + " no SELECT is sure to find the same ones to check them",
                "Put each of its SELECTs in brackets, or pick the rows by their keys");
          }
          if (t.find(query.from(), query.to(), k -> t.is(k + 1, "UPDATE") || t.is(k + 1, "SHARE"))
              == query.to()) {
            out.insertAt(t.start(query.to()), " LOCK IN SHARE MODE");
          }
        }
      }
    }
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
