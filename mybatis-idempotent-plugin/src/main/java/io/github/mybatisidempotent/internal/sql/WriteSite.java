package io.github.mybatisidempotent.internal.sql;

import io.github.mybatisidempotent.internal.sql.TableWrite.Verb;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The place in some SQL where one table is written.
 *
 * @param statement the whole statement that it is, or is nested in
 * @param sets its SET clauses; a MERGE may have several
 * @param clauses null unless it is an UPDATE or a DELETE
 * @param insert null unless it is an INSERT
 */
record WriteSite(
    Span statement,
    Verb verb,
    TableList tables,
    Table table,
    List<Span> sets,
    @Nullable Clauses clauses,
    @Nullable InsertParts insert) {

  /** These write no rows themselves, whatever words they hold. */
  private static final List<String> HARMLESS =
      List.of(
          "SELECT", "CREATE", "ALTER", "CALL", "GRANT", "REVOKE", "COMMENT", "SET", "EXPLAIN",
          "LOCK");

  private static final List<String> WITH_A_BODY =
      List.of("PROCEDURE", "FUNCTION", "TRIGGER", "EVENT");
  private static final List<String> WITHOUT_A_BODY = List.of("TABLE", "VIEW", "INDEX");
  private static final List<String> RUNS_TEXT = List.of("PREPARE", "EXECUTE");

  /**
   * Finds those of all statements, nested ones included.
   *
   * @param opaque takes the text of each statement that may overwrite rows in a way that cannot be
   *     read, such as a block of procedural code
   */
  static List<WriteSite> find(Tokens t, List<String> opaque) {
    List<WriteSite> sites = new ArrayList<>(1);
    boolean runsText = false;
    for (int from = 0, to; from < t.size(); from = to + 1) {
      to = t.find(from, t.size(), i -> t.is(i, ';'));
      if (startsRoutine(t, from)) {
        to = routineEnd(t, to);
        continue;
      }
      Span statement = new Span(from, to);
      for (int open = Outline.nestedWriteBracket(t, from + 1, to);
          open >= 0;
          open = Outline.nestedWriteBracket(t, open + 1, to)) {
        read(t, statement, open + 1, t.partner(open), sites);
      }
      int start = pastExplainAnalyze(t, from, to);
      int verb = Outline.read(t, start, to).verb();
      if (t.isAny(verb, Outline.WRITE_VERBS)) {
        read(t, statement, start, to, sites);
      } else if (from < to && !t.isAny(verb, HARMLESS)) {
        String text = t.sql.substring(t.start(from), t.end(to - 1));
        if (Mentions.namesAnOverwrite(text)) {
          opaque.add(text);
        }
        runsText |= t.find(from, to, i -> t.isAny(i, RUNS_TEXT)) < to;
      }
    }
    // Any of the other statements may have put that text into a variable.
    if (runsText && Mentions.namesAnOverwrite(t.sql)) {
      opaque.add(t.sql);
    }
    return sites;
  }

  private static boolean startsRoutine(Tokens t, int from) {
    return t.is(from, "CREATE")
        && t.isAny(
            t.find(
                from,
                t.size(),
                i -> t.is(i, ';') || t.isAny(i, WITH_A_BODY) || t.isAny(i, WITHOUT_A_BODY)),
            WITH_A_BODY);
  }

  /** A body with semicolons of its own lasts to the last END before the next routine. */
  private static int routineEnd(Tokens t, int firstSemicolon) {
    int end = firstSemicolon;
    for (int from = end + 1, to; from < t.size() && !startsRoutine(t, from); from = to + 1) {
      to = t.find(from, t.size(), i -> t.is(i, ';'));
      end = t.is(from, "END") ? to : end;
    }
    return end;
  }

  /** With ANALYZE, the statement that is explained really runs. */
  private static int pastExplainAnalyze(Tokens t, int from, int to) {
    if (!t.is(from, "EXPLAIN")) {
      return from;
    }
    int start = t.find(from, to, i -> t.startsQuery(i) || t.isAny(i, Outline.WRITE_VERBS));
    return start < to && IntStream.range(from, start).anyMatch(i -> t.is(i, "ANALYZE"))
        ? start
        : from;
  }

  private static void read(Tokens t, Span statement, int from, int to, List<WriteSite> sites) {
    int verb = Outline.read(t, from, to).verb();
    if (t.is(verb, "UPDATE") || t.is(verb, "DELETE")) {
      Clauses clauses = new Clauses(t, from, to);
      TableList tables = new TableList(t, clauses);
      for (Table table : Statements.written(clauses, tables)) {
        sites.add(
            new WriteSite(
                statement,
                clauses.update ? Verb.UPDATE : Verb.DELETE,
                tables,
                table,
                clauses.update ? List.of(clauses.set) : List.of(),
                clauses,
                null));
      }
    } else if (t.is(verb, "MERGE")) {
      sites.add(merge(t, statement, verb, to));
    } else {
      sites.add(insert(t, statement, verb, to));
    }
  }

  private static WriteSite insert(Tokens t, Span statement, int verb, int to) {
    InsertParts parts = new InsertParts(t, verb, to);
    TableList tables = new TableList(t, parts.target, List.of());
    int update = t.find(parts.duplicates, to, i -> t.is(i, "UPDATE"));
    List<Span> sets = List.of();
    if (update < to) {
      int from = update + (t.is(update - 1, "DO") ? 2 : 1);
      sets =
          List.of(
              new Span(from, t.find(from, to, i -> t.is(i, "WHERE") || Outline.isReturning(t, i))));
    }
    boolean skips =
        parts.duplicates < to
            || t.find(verb, parts.target.from(), i -> t.is(i, "IGNORE")) < parts.target.from();
    Verb kind =
        t.find(verb, parts.target.from(), i -> t.is(i, "REPLACE")) < parts.target.from()
            ? Verb.REPLACE
            : update < to ? Verb.UPSERT : skips ? Verb.INSERT_OR_SKIP : Verb.INSERT;
    return new WriteSite(statement, kind, tables, tables.all().get(0), sets, null, parts);
  }

  private static WriteSite merge(Tokens t, Span statement, int verb, int to) {
    int name = verb + (t.is(verb + 1, "INTO") ? 2 : 1);
    int using = t.find(name, to, i -> t.is(i, "USING"));
    // H2's MERGE ... KEY overwrites whole rows.
    TableList tables =
        new TableList(t, new Span(name, using < to ? using : t.nameEnd(name)), List.of());
    List<Span> sets = new ArrayList<>();
    for (int i = using; i < to; i = t.next(i)) {
      if (t.is(i, "UPDATE") && t.is(i + 1, "SET")) {
        sets.add(new Span(i + 2, t.find(i + 2, to, k -> endsMergeAction(t, k))));
      }
    }
    Verb kind = using == to ? Verb.REPLACE : sets.isEmpty() ? Verb.INSERT_OR_SKIP : Verb.UPSERT;
    return new WriteSite(statement, kind, tables, tables.all().get(0), sets, null, null);
  }

  private static boolean endsMergeAction(Tokens t, int i) {
    return (t.is(i, "WHEN")
            && (t.is(i + 1, "MATCHED") || (t.is(i + 1, "NOT") && t.is(i + 2, "MATCHED"))))
        || t.is(i, "WHERE")
        || t.is(i, "DELETE")
        || Outline.isReturning(t, i);
  }

  /** Whether its columns need their qualifier, since those of another row are in sight. */
  boolean isJoined() {
    return clauses == null || tables.all().size() > 1 || !clauses.sources.isEmpty();
  }

  VersionColumn column(Tokens t, Identifier column) {
    return new VersionColumn(t, tables, table, isJoined(), column);
  }

  /** Whether a column's name has this table's qualifier, or none. */
  boolean mayOwn(Tokens t, Span column) {
    return column.length() == 1 || table.equals(tables.labelled(Name.of(t, column).qualifier()));
  }
}
