package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.mapper.MapperMethodInfo;
import io.github.mybatisidempotent.internal.mybatis.SqlTemplate;
import io.github.mybatisidempotent.internal.sql.TableWrite;
import io.github.mybatisidempotent.internal.sql.TableWrite.Verb;
import io.github.mybatisidempotent.internal.version.VersionRule;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/** Which statements write each guarded table, and what each of them gets. */
public final class Coverage {
  /** For each table, its writers by their statements' ids. */
  public final Map<GuardedTable, Map<String, Treatment>> writers = new LinkedHashMap<>();

  /** The statements whose table only a call can tell. */
  public final Set<String> undetermined = new TreeSet<>();

  private final Survey survey;
  private final Map<String, Class<?>> mappers = new HashMap<>();

  public Coverage(Survey survey) {
    this.survey = survey;
    survey.mappers.forEach(mapper -> mappers.put(mapper.getName() + ".", mapper));
    survey.tables.all.stream()
        .sorted(Comparator.comparing(table -> table.name().bare()))
        .filter(table -> writers.keySet().stream().noneMatch(listed -> isListedAs(table, listed)))
        .forEachOrdered(table -> writers.put(table, new TreeMap<>()));
    for (MappedStatement statement :
        survey.tables.all.isEmpty() ? List.<MappedStatement>of() : survey.statements()) {
      SqlTemplate template = survey.findings.of(statement).template;
      if (template == null || template.takesText() || survey.tables.mentions.in(template.text)) {
        Survey.Annotated method = survey.annotated.get(statement.getId());
        List<Sketch> sketches =
            method != null && Survey.checks(method)
                ? survey.findings.sketchesOfGuarded(statement, method.method())
                : survey.findings.sketches(statement);
        sketches.forEach(sketch -> add(statement, sketch));
      }
    }
    survey.findings.observed.forEach(
        (id, tables) ->
            tables.forEach(
                (name, treatment) ->
                    writers.forEach(
                        (table, known) -> {
                          if (table.name().mayBe(name)) {
                            known.merge(id, treatment, Treatment::stronger);
                          }
                        })));
  }

  /** One line for a table, with the number of writers that get each treatment. */
  public static String summary(
      String table, String column, boolean declared, Collection<? extends Enum<?>> treatments) {
    List<String> names = treatments.stream().map(Enum::name).toList();
    return Stream.of(Treatment.CHECKED, Treatment.RAISED, Treatment.EXEMPT)
        .map(Treatment::name)
        .map(name -> Collections.frequency(names, name) + " " + name.toLowerCase(Locale.ROOT))
        .collect(
            Collectors.joining(
                ", ", table + " (" + column + (declared ? ", declared" : "") + "): ", ""));
  }

  /** The {@link #summary} of each table. */
  public List<String> summaries() {
    List<String> lines = new ArrayList<>();
    writers.forEach(
        (table, known) ->
            lines.add(
                summary(
                    table.name().toString(), table.column(), table.declared(), known.values())));
    return lines;
  }

  /** Two methods may spell one table differently. */
  private static boolean isListedAs(GuardedTable table, GuardedTable listed) {
    return listed.name().mayBe(table.name())
        && listed.hasColumn(table.column())
        && (!table.declared() || listed.name().isSpelledAs(table.name()));
  }

  private void add(MappedStatement statement, Sketch sketch) {
    Survey.Annotated method = survey.annotated.get(statement.getId());
    for (TableWrite write : sketch.writes()) {
      if (write.verb() != Verb.UPSERT
          && write.verb().inserts()
          && (method == null || !method.overwrites())) {
        continue;
      }
      writers.forEach(
          (table, known) -> {
            if (Survey.isWritten(table, write)) {
              known.merge(
                  statement.getId(),
                  treatment(statement, method, sketch, write, table),
                  Treatment::stronger);
            } else if (table.name().mayBe(write.table())) {
              undetermined.add(statement.getId());
            }
          });
    }
  }

  private Treatment treatment(
      MappedStatement statement,
      Survey.@Nullable Annotated method,
      Sketch sketch,
      TableWrite write,
      GuardedTable table) {
    VersionRule rule = method == null ? null : method.version();
    if (rule != null && Survey.versioned(sketch, rule.column).filter(write::equals).isPresent()) {
      return !table.hasColumn(rule.column)
          ? Treatment.EXEMPT
          : rule.checks ? Treatment.CHECKED : Treatment.RAISED;
    }
    if (survey.tables.ignores(statement)) {
      return Treatment.EXEMPT;
    }
    String id = statement.getId();
    Class<?> mapper = mappers.get(Arguments.holderOf(id));
    MapperMethodInfo signature =
        method != null
            ? method.method()
            : mapper == null
                ? null
                : MapperMethodInfo.named(mapper, id.substring(id.lastIndexOf('.') + 1))
                    .orElse(null);
    // Flex writes its SQL at each call.
    boolean savesEntity =
        table.declared()
            && id.endsWith(".update")
            && survey.findings.of(statement).template == null;
    return savesEntity
            || (rule == null && survey.held(statement, signature, sketch, write, table) != null)
        ? Treatment.CHECKED
        : write.verb() == Verb.DELETE ? Treatment.EXEMPT : Treatment.RAISED;
  }
}
