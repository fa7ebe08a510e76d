package io.github.mybatisidempotent.internal.table;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.UniqueInsert;
import io.github.mybatisidempotent.internal.mapper.MapperMethodInfo;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import io.github.mybatisidempotent.internal.mybatis.SqlTemplate;
import io.github.mybatisidempotent.internal.mybatis.StatementIds;
import io.github.mybatisidempotent.internal.sql.AnyDatabase;
import io.github.mybatisidempotent.internal.sql.TableName;
import io.github.mybatisidempotent.internal.sql.TableWrite;
import io.github.mybatisidempotent.internal.sql.TableWrite.Verb;
import io.github.mybatisidempotent.internal.version.VersionRule;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/**
 * What a configuration's settings and statements show of its guarded tables, before any call and
 * without a database.
 */
public final class Survey {
  /**
   * What an annotated method does about versions.
   *
   * @param version null if it has no version annotation
   */
  public record Annotated(MapperMethodInfo method, @Nullable VersionRule version) {
    /** Whether it is a unique insert that updates the row it meets. */
    boolean overwrites() {
      UniqueInsert unique = method.annotation(UniqueInsert.class);
      return unique != null && unique.onDuplicate() == OnDuplicate.UPDATE;
    }
  }

  public final GuardedTables tables;
  public final Set<String> mistakes = new TreeSet<>();

  /** The guarded methods whose table only a call can tell, if other statements may update it. */
  public final Set<String> undeclared = new TreeSet<>();

  final Configuration configuration;
  final Map<String, Annotated> annotated;
  final List<Class<?>> mappers;
  final Findings findings;

  /** The statements that matter to it, and that MyBatis or tk.mybatis has yet to give their SQL. */
  private final List<String> awaited = new ArrayList<>();

  private volatile @Nullable Map<String, List<TableWrite>> unversionedUpdates;

  /** {@code annotated} and {@code ignored} go by statement ids. */
  public Survey(
      Configuration configuration,
      TableSettings settings,
      List<Class<?>> mappers,
      Map<String, Annotated> annotated,
      Set<String> ignored,
      Findings findings) {
    this.findings = findings;
    this.configuration = configuration;
    this.annotated = annotated;
    this.mappers = mappers;
    boolean any =
        settings.entities()
            || !settings.tables().isEmpty()
            || annotated.values().stream().anyMatch(Survey::checks);
    if (any) {
      mappers.forEach(mapper -> findings.entities.add(mapper, configuration));
    }
    List<GuardedTable> all = declared(settings);
    Set<String> unknown = new TreeSet<>();
    annotated.forEach((id, method) -> addTableOf(id, method, all, unknown));
    Set<String> exempt = new HashSet<>(ignored);
    exempt.addAll(settings.ignored());
    tables =
        new GuardedTables(List.copyOf(all), findings, Set.copyOf(exempt), this::unversionedUpdates);
    if (any) {
      Set<String> namespaces = new HashSet<>();
      for (MappedStatement statement : statements()) {
        if (findings.of(statement).unfinished
            && namespaces.add(Arguments.holderOf(statement.getId()))) {
          awaited.add(statement.getId());
        }
        check(statement);
      }
    }
    mistakes.addAll(NestedSelects.mistakes(configuration, annotated.keySet(), tables, findings));
    if (!unknown.isEmpty() && !tables.anyDeclared() && !unversionedUpdates().isEmpty()) {
      undeclared.addAll(unknown);
    }
  }

  /** Whether a statement has got its SQL since. */
  public boolean isOutdated() {
    for (int i = 0; i < awaited.size(); i++) {
      if (finished(awaited.get(i)) != null) {
        return true;
      }
    }
    return false;
  }

  /** Where an annotated method's declaration shows it to hold the version of a declared table. */
  public @Nullable HeldVersion heldBy(
      MappedStatement statement, @Nullable MapperMethodInfo method) {
    List<Sketch> sketches = findings.sketches(statement);
    // A check for every call would refuse a branch that inserts.
    if (tables.ignores(statement) || sketches.stream().anyMatch(Sketch::onlyInserts)) {
      return null;
    }
    for (Sketch sketch : sketches) {
      for (TableWrite write : sketch.writes()) {
        for (GuardedTable table : tables.all) {
          HeldVersion held =
              isWritten(table, write) ? held(statement, method, sketch, write, table) : null;
          if (held != null) {
            return held;
          }
        }
      }
    }
    return null;
  }

  @Nullable HeldVersion held(
      MappedStatement statement,
      @Nullable MapperMethodInfo method,
      Sketch sketch,
      TableWrite write,
      GuardedTable table) {
    return table.declared() && (write.verb() == Verb.UPDATE || write.verb() == Verb.DELETE)
        ? VersionSearch.find(
            write,
            new Guard(table, findings.shapes.get(table.name())),
            new DeclaredArguments(statement, method, sketch.paths()),
            findings,
            tables.all)
        : null;
  }

  /** Whether the write names the table, as far as that shows without a database. */
  static boolean isWritten(GuardedTable table, TableWrite write) {
    return !write.table().isPrefix() && table.name().mayBe(write.table());
  }

  /** Those that may write. */
  List<MappedStatement> statements() {
    return MyBatisInternals.statements(configuration).stream().filter(this::mayWrite).toList();
  }

  /** As {@link Findings#mayWrite}. */
  public boolean mayWrite(MappedStatement statement) {
    return findings.mayWrite(statement);
  }

  /** As {@link EarlyWrites#watches}. */
  public boolean watchesEarly(MappedStatement statement) {
    return findings.early.watches(statement);
  }

  /** Null if the statement cannot write a guarded table. */
  public @Nullable Watch watch(MappedStatement statement, boolean registered) {
    if (tables.ignores(statement)) {
      return null;
    }
    SqlTemplate template = registered ? findings.of(statement).template : null;
    return Watch.of(
        tables,
        template,
        template == null
            || (!template.onlyReads()
                && tables.unraised.mayBeUnforeseen(
                    statement, template, () -> findings.sketches(statement))));
  }

  /** Changes whenever {@link #heldBy} may give another answer. */
  public int tablesSeen() {
    return findings.shapes.size();
  }

  static boolean checks(Annotated method) {
    return method.version != null && method.version.checks;
  }

  private List<GuardedTable> declared(TableSettings settings) {
    List<GuardedTable> named = new ArrayList<>(settings.tables());
    for (Entity entity : settings.entities() ? findings.entities.all() : List.<Entity>of()) {
      String column = entity.versionColumn();
      if (column != null) {
        named.add(
            new GuardedTable(
                entity.table(),
                column,
                List.of(requireNonNull(entity.properties().get(ColumnNames.bare(column)))),
                true,
                false));
      }
    }
    List<GuardedTable> all = new ArrayList<>();
    VersionProperties properties = new VersionProperties(configuration, findings.entities, named);
    for (GuardedTable table : named) {
      boolean raises = settings.raiseOnNull().stream().anyMatch(table.name()::mayBe);
      add(new GuardedTable(table.name(), table.column(), properties.of(table), true, raises), all);
    }
    for (TableName name : settings.raiseOnNull()) {
      if (!settings.entities() && all.stream().noneMatch(table -> table.name().mayBe(name))) {
        mistakes.add(
            "raiseOnNullVersion has "
                + name
                + ", which is not declared. Add it to versionedTables.");
      }
    }
    return all;
  }

  private static void add(GuardedTable table, List<GuardedTable> all) {
    if (all.stream()
        .noneMatch(known -> known.name().equals(table.name()) && known.hasColumn(table.column()))) {
      all.add(table);
    }
  }

  private void addTableOf(
      String id, Annotated method, List<GuardedTable> all, Set<String> unknown) {
    MappedStatement statement = checks(method) ? finished(id) : null;
    if (statement == null) {
      if (checks(method)) {
        awaited.add(id);
      }
      return;
    }
    String column = requireNonNull(method.version).column;
    int dot = column.lastIndexOf('.');
    for (Sketch sketch : findings.sketchesOfGuarded(statement, method.method)) {
      TableName table = versioned(sketch, column).map(TableWrite::table).orElse(null);
      if (table != null && table.isPrefix()) {
        unknown.add(id);
      } else if (table != null) {
        add(new GuardedTable(table, column.substring(dot + 1), List.of(""), false, false), all);
      }
    }
  }

  /** The write of the table that a version annotation's column is of. */
  static Optional<TableWrite> versioned(Sketch sketch, String column) {
    String label = ColumnNames.bare(column.substring(0, Math.max(0, column.lastIndexOf('.'))));
    return sketch.writes().stream()
        .filter(write -> write.verb() == Verb.UPDATE || write.verb() == Verb.DELETE)
        .filter(
            write ->
                label.isEmpty()
                    || write.qualifier().isEmpty()
                    || label.equals(write.table().bare())
                    || label.equals(ColumnNames.bare(write.label())))
        .findFirst();
  }

  /** Notes the refusals that show before a call. */
  private void check(MappedStatement statement) {
    SqlTemplate template = findings.of(statement).template;
    Annotated method = annotated.get(statement.getId());
    if (template == null
        || tables.ignores(statement)
        || (method != null && checks(method))
        || !tables.mentions.in(template.text)) {
      return;
    }
    try {
      if (template.isStatic()
          && tables.mentions.inTargetsOf(template.text)
          && AnyDatabase.everyReading(template.text).noneMatch(read -> read.opaque().isEmpty())) {
        TableSql.read(template.text, tables.mentions, AnyDatabase::read);
      }
      for (Sketch sketch : findings.sketches(statement)) {
        for (TableWrite write : sketch.writes()) {
          if (write.verb() == Verb.REPLACE
              && tables.all.stream().anyMatch(table -> table.name().isSpelledAs(write.table()))) {
            throw TableSql.replaces(write);
          }
        }
      }
    } catch (InvalidGuardException e) {
      mistakes.add(StatementIds.nameOf(statement.getId()) + ": " + e.getMessage());
    }
  }

  private Map<String, List<TableWrite>> unversionedUpdates() {
    Map<String, List<TableWrite>> known = unversionedUpdates;
    if (known == null) {
      known = new TreeMap<>();
      for (MappedStatement statement : MyBatisInternals.statements(configuration)) {
        Annotated method = annotated.get(statement.getId());
        if (tables.ignores(statement)
            || (method != null && method.version != null)
            || findings.of(statement).unfinished
            // A provider's select may be an UPDATE with RETURNING.
            || (!mayWrite(statement) && findings.of(statement).template != null)) {
          continue;
        }
        List<TableWrite> updated =
            findings.sketches(statement).stream()
                .flatMap(sketch -> sketch.overwrites(method != null && method.overwrites()))
                .toList();
        if (!updated.isEmpty()) {
          known.put(statement.getId(), updated);
        }
      }
      unversionedUpdates = known;
    }
    return known;
  }

  private @Nullable MappedStatement finished(String id) {
    MappedStatement statement = StatementIds.find(configuration, id);
    return statement == null || findings.of(statement).unfinished ? null : statement;
  }
}
