package io.github.mybatisidempotent;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.github.mybatisidempotent.internal.plugin.Plans;
import io.github.mybatisidempotent.internal.table.Coverage;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSessionFactory;

/**
 * The guarded tables of one configuration, and every statement that updates or deletes their rows.
 * It is read from the mappers, with what calls have shown so far, and needs no database.
 *
 * @param undetermined the ids of the statements whose table only a call can tell. Such a call is
 *     protected like any other, and from then on its statement is listed under that table too.
 */
// The marks are for the Java 8 build, in which Jackson sees no record.
public record VersionCoverage(
    @JsonProperty List<Table> tables, @JsonProperty List<String> undetermined) {

  /** What a statement gets. */
  public enum Treatment {
    /** The version among its arguments is checked, and an UPDATE raises it. */
    CHECKED,
    /** It raises the version, and checks none. */
    RAISED,
    /** It is left as written: it is {@link VersionIgnored}, or a DELETE that brings no version. */
    EXEMPT
  }

  /**
   * One guarded table.
   *
   * @param declared false if it is guarded only because a {@link VersionGuarded} method writes it
   * @param writers by the id of each statement, in order
   */
  public record Table(
      @JsonProperty String name,
      @JsonProperty String column,
      @JsonProperty boolean declared,
      @JsonProperty Map<String, Treatment> writers) {
    /** One line, such as {@code orders (version, declared): 2 checked, 5 raised, 1 exempt}. */
    @Override
    public String toString() {
      return Coverage.summary(name, column, declared, writers.values());
    }
  }

  /** As {@link #of(Configuration)}. */
  public static VersionCoverage of(SqlSessionFactory factory) {
    return of(factory.getConfiguration());
  }

  /**
   * Reads the coverage as it is now.
   *
   * @throws InvalidGuardException if the configuration lacks the plugin, or has a mistake
   */
  public static VersionCoverage of(Configuration configuration) {
    Coverage coverage = new Coverage(Plans.of(configuration).survey());
    List<Table> tables = new ArrayList<>();
    coverage.writers.forEach(
        (table, statements) -> {
          Map<String, Treatment> writers = new LinkedHashMap<>();
          statements.forEach(
              (id, treatment) -> writers.put(id, Treatment.valueOf(treatment.name())));
          tables.add(
              new Table(
                  table.name().toString(),
                  table.column(),
                  table.declared(),
                  Collections.unmodifiableMap(writers)));
        });
    return new VersionCoverage(List.copyOf(tables), List.copyOf(coverage.undetermined));
  }

  /** Each table's line, with a line for each of its writers. */
  @Override
  public String toString() {
    StringBuilder text = new StringBuilder();
    for (Table table : tables) {
      text.append(table).append('\n');
      table.writers.forEach(
          (id, treatment) ->
              text.append("  %-8s %s\n".formatted(treatment.name().toLowerCase(Locale.ROOT), id)));
    }
    undetermined.forEach(id -> text.append("table known at the call: ").append(id).append('\n'));
    return text.toString();
  }
}
