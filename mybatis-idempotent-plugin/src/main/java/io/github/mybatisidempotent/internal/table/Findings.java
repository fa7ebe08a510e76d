package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.mapper.MapperMethodInfo;
import io.github.mybatisidempotent.internal.mybatis.MapperInternals;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import io.github.mybatisidempotent.internal.mybatis.SqlTemplate;
import io.github.mybatisidempotent.internal.mybatis.StatementIds;
import io.github.mybatisidempotent.internal.mybatis.Variables;
import io.github.mybatisidempotent.internal.sql.Mentions;
import io.github.mybatisidempotent.internal.sql.SchemaChoice;
import io.github.mybatisidempotent.internal.sql.TableName;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.SqlCommandType;
import org.apache.ibatis.mapping.SqlSource;
import org.jspecify.annotations.Nullable;

/**
 * What has been found out of one configuration's statements and tables. It outlasts a {@link
 * Survey}, which is made again whenever mappers are added. Thread-safe.
 */
public final class Findings {
  /** One statement's SQL. */
  static final class Source {
    /** Null if a provider writes it. */
    final @Nullable SqlTemplate template;

    /** Whether tk.mybatis has yet to replace it. */
    final boolean unfinished;

    private final SqlSource sql;
    private volatile @Nullable List<Sketch> sketches;
    private volatile @Nullable Sketch ofBlankCall;

    private Source(MappedStatement statement) {
      sql = statement.getSqlSource();
      template = SqlTemplate.of(statement);
      unfinished = MapperInternals.isTemplate(statement);
    }
  }

  private static final Pattern ALL_TEXT = Pattern.compile("\\s*\\$\\{[^}]*}\\s*");

  /** The definition that each declared table was last seen to have, on any database. */
  final Map<TableName, TableShape> shapes = new ConcurrentHashMap<>();

  final Entities entities = new Entities();

  final Namesakes.Seen namesakes = new Namesakes.Seen();
  public final EarlyWrites early = new EarlyWrites();

  /** By statement id: the tables that calls have written, and whether any call was checked. */
  final Map<String, Map<TableName, Treatment>> observed = new ConcurrentHashMap<>();

  private final Map<String, Source> sources = new ConcurrentHashMap<>();

  /** Whether some statement is a USE, which a driver need not notice. */
  volatile boolean anyUse;

  /** The ids of those, and of the statements that set the schema or the search path. */
  final Set<String> choosingSchemas = ConcurrentHashMap.newKeySet();

  /** Takes a statement of the configuration, and no plugin's copy of one. */
  Source of(MappedStatement statement) {
    Source known = sources.get(statement.getId());
    if (known == null || known.sql != statement.getSqlSource()) {
      known = new Source(statement);
      SchemaChoice choice =
          known.template == null ? SchemaChoice.NONE : known.template.schemaChoice();
      if (choice != SchemaChoice.NONE) {
        choosingSchemas.add(statement.getId());
      }
      if (choice == SchemaChoice.USE) {
        anyUse = true;
      }
      sources.put(statement.getId(), known);
    }
    return known;
  }

  /**
   * Takes a statement of the configuration. A provider's select reads, unless it says otherwise.
   */
  boolean mayWrite(MappedStatement statement) {
    if (statement.getSqlCommandType() != SqlCommandType.SELECT) {
      return true;
    }
    SqlTemplate template = of(statement).template;
    return template == null
        ? MyBatisInternals.isDirtySelect(statement)
        : !template.onlyReads()
            && (Mentions.namesAWrite(template.text) || ALL_TEXT.matcher(template.text).matches());
  }

  /** Call before a statement with no version annotation runs for the first time. */
  public void runsFirst(MappedStatement passed, boolean annotated, List<GuardedTable> guarded) {
    MappedStatement statement = StatementIds.find(passed.getConfiguration(), passed.getId());
    if (statement != null) {
      boolean watched = !annotated && (mayWrite(statement) || of(statement).template == null);
      early.runs(statement, watched, guarded);
    }
  }

  /** Also takes a plugin's copy of a statement. */
  Variables variables(MappedStatement statement) {
    Source known = sources.get(statement.getId());
    return known == null || known.template == null ? Variables.NONE : known.template.variables;
  }

  List<Sketch> sketches(MappedStatement statement) {
    Source source = of(statement);
    List<Sketch> known = source.sketches;
    if (known == null) {
      known = Sketch.of(statement, source.template, entities);
      source.sketches = source.template == null ? null : known;
    }
    return known;
  }

  /** As {@link #sketches}, for a guarded method: any table that it is seen to write is guarded. */
  List<Sketch> sketchesOfGuarded(MappedStatement statement, MapperMethodInfo method) {
    Source source = of(statement);
    if (source.template != null || entities.behind(statement) != null) {
      return sketches(statement);
    }
    Sketch known = source.ofBlankCall;
    if (known == null) {
      known = Sketch.ofBlankCall(statement, method);
      source.ofBlankCall = known;
    }
    return List.of(known);
  }

  void observe(MappedStatement statement, GuardedTable table, Treatment treatment) {
    if (sources.containsKey(statement.getId())) {
      observed
          .computeIfAbsent(statement.getId(), id -> new ConcurrentHashMap<>())
          .merge(table.name(), treatment, Treatment::stronger);
    }
  }
}
