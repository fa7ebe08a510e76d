package io.github.mybatisidempotent.internal.sql;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** Makes any SQL that updates rows raise their versions. */
public final class Raises {
  /** A version column of the table of one of {@link TableWrites#writes}. */
  public record Raise(int write, String column) {}

  private record Step(Raise raise, Span set) {}

  private Raises() {}

  /** Throws {@link UnsafeSqlException} if a version cannot be raised. */
  public static Splice splice(String sql, Syntax syntax, List<Raise> raises) {
    return Readings.agreed(sql, syntax, t -> splice(t, raises));
  }

  /** One SET may have several versions to raise, and each pass over the text takes one of them. */
  private static Splice splice(Tokens first, List<Raise> raises) {
    int[] sources = IntStream.range(0, first.placeholders()).toArray();
    Tokens t = first;
    for (List<Raise> open = raises; ; ) {
      List<Raise> later = new ArrayList<>();
      Splice pass = pass(t, open, later);
      int[] before = sources;
      sources = Arrays.stream(pass.sources()).map(source -> before[source]).toArray();
      if (later.isEmpty()) {
        return new Splice(pass.sql(), sources);
      }
      open = later;
      t = Lexer.lex(pass.sql(), t.syntax, t.escapes);
    }
  }

  private static Splice pass(Tokens t, List<Raise> raises, List<Raise> later) {
    List<WriteSite> sites = WriteSite.find(t, new ArrayList<>());
    List<Step> steps = new ArrayList<>();
    for (Raise raise : raises) {
      sites.get(raise.write).sets().forEach(set -> steps.add(new Step(raise, set)));
    }
    steps.sort(Comparator.comparingInt(step -> step.set.from()));
    Splicer out = new Splicer(t);
    int done = 0;
    for (Step step : steps) {
      if (step.set.from() < done) {
        later.add(step.raise);
        continue;
      }
      VersionColumn version =
          sites.get(step.raise.write).column(t, Name.ofColumn(step.raise.column).last());
      new Increment(t, step.set, Assignment.read(t, step.set), version).splice(out);
      done = step.set.to();
    }
    return out.copyTo(t.sql.length()).build();
  }
}
