package io.github.mybatisidempotent.internal.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;

/** What must hold for any input. scripts/fuzz runs it under Jazzer. */
public final class SqlFuzzTarget {
  private static final List<String> COLUMNS = List.of("version", "a.version", "\"version\"");

  private SqlFuzzTarget() {}

  /** Writes cases.txt into a folder, as the inputs to start from. */
  public static void main(String[] args) throws IOException {
    for (SqlCase each : SqlCase.all()) {
      for (Vendor vendor : Vendor.values()) {
        if (each.runsOn(vendor)) {
          int syntax = Arrays.asList(Syntax.values()).indexOf(Syntax.valueOf(vendor.name()));
          String input = (char) syntax + Rehearsal.toJdbc(each.sql());
          Files.writeString(Path.of(args[0], vendor + "-" + each.name()), input);
        }
      }
    }
  }

  /** The first byte picks the database and the column, and the rest is the SQL. */
  public static void fuzzerTestOneInput(byte[] input) {
    if (input.length > 0) {
      int choice = input[0] & 0xff;
      Syntax[] syntaxes = Syntax.values();
      check(
          new String(input, 1, input.length - 1, UTF_8),
          syntaxes[choice % syntaxes.length],
          COLUMNS.get(choice / syntaxes.length % COLUMNS.size()));
    }
  }

  static void check(String sql, Syntax syntax, String column) {
    Statements.isSingle(sql, syntax);
    Statements.targets(sql, syntax);
    unlessRefused(() -> Statements.verb(sql, syntax));
    unlessRefused(() -> Statements.returnsRows(sql, syntax));
    unlessRefused(() -> Name.ofColumn(sql));
    VersionedSql bumped = unlessRefused(() -> VersionedSql.bump(sql, syntax, column));
    if (bumped != null) {
      checkSplice(bumped.write(), bumped, syntax, 0);
    }
    VersionedSql guarded = unlessRefused(() -> VersionedSql.guard(sql, syntax, column));
    if (guarded != null) {
      checkSplice(guarded.probe(), guarded, syntax, 0);
      Splice lock = unlessRefused(() -> guarded.lock(false, List.of("id")));
      if (lock != null) {
        checkSplice(lock, guarded, syntax, 0);
      }
      checkGuard(checkSplice(guarded.write(), guarded, syntax, 1), guarded.write(), column);
    }
  }

  /** Reads the output again, in a mode in which the server would take it. */
  private static Tokens checkSplice(Splice splice, VersionedSql from, Syntax syntax, int versions) {
    Tokens t = Lexer.lex(splice.sql(), syntax, from.escapes());
    int[] sources = splice.sources();
    require(t.placeholders() == sources.length, "a source for each placeholder", splice);
    int[] users = Arrays.stream(sources).filter(source -> source != Splice.VERSION).toArray();
    require(sources.length - users.length == versions, "the version is bound once", splice);
    require(Arrays.stream(users).distinct().count() == users.length, "no source twice", splice);
    require(Arrays.stream(users).allMatch(i -> i < from.placeholders()), "known sources", splice);
    require(Outline.end(t) == t.size(), "no semicolon", splice);
    require(!t.endsInLineComment() || splice.sql().endsWith("\n"), "no open comment", splice);
    return t;
  }

  /** The WHERE is now "(...) AND version = ?", and an UPDATE assigns the version exactly once. */
  private static void checkGuard(Tokens t, Splice write, String column) {
    Clauses clauses = new Clauses(t);
    List<Assignment> assignments = clauses.assignments();
    VersionColumn version = new VersionColumn(clauses, assignments, Name.ofColumn(column));
    Span where = clauses.where;
    int and = t.next(where.from());
    boolean bracketed = t.is(where.from(), '(') && t.is(and, "AND");
    require(bracketed || version.isJoined(), "the condition is bracketed", write);
    and = bracketed ? and : where.from() - 1;
    require(version.isNamedBy(new Span(and + 1, where.to() - 2)), "the check follows it", write);
    require(write.sources()[t.placeholderAt(where.last())] == Splice.VERSION, "it is bound", write);
    require(
        t.executable.avoid(new Span(bracketed ? and - 1 : and, where.to())),
        "it always runs",
        write);
    long raised = assignments.stream().filter(each -> version.isNamedBy(each.column())).count();
    require(raised == (clauses.update ? 1 : 0), "one increment", write);
  }

  private static <T> T unlessRefused(Supplier<T> reading) {
    try {
      return reading.get();
    } catch (UnsafeSqlException refused) {
      return null;
    }
  }

  private static void require(boolean holds, String invariant, Splice splice) {
    if (!holds) {
      throw new AssertionError("Expected " + invariant + ": " + splice);
    }
  }
}
