package io.github.mybatisidempotent.internal.plugin;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dedup.KeyTypes;
import io.github.mybatisidempotent.internal.mapper.FlexDeletes;
import io.github.mybatisidempotent.internal.mapper.MapperCalls;
import io.github.mybatisidempotent.internal.mapper.MapperMethodInfo;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import io.github.mybatisidempotent.internal.mybatis.PluginChain;
import io.github.mybatisidempotent.internal.mybatis.StatementIds;
import io.github.mybatisidempotent.internal.shard.KeyRouter;
import io.github.mybatisidempotent.internal.sql.Statements;
import io.github.mybatisidempotent.internal.table.Findings;
import io.github.mybatisidempotent.internal.table.GuardedTables;
import io.github.mybatisidempotent.internal.table.Survey;
import io.github.mybatisidempotent.internal.table.TableSettings;
import io.github.mybatisidempotent.internal.transaction.SharedState;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.ibatis.builder.StaticSqlSource;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.logging.LogFactory;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.SqlCommandType;
import org.apache.ibatis.mapping.SqlSource;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/** The plans of one configuration, made as its mappers become known. Thread-safe. */
public final class Plans {
  /** The id of the statement that DedupKeys runs. With no dot, MyBatis gives it no short name. */
  static final String DEDUP_KEYS = "mybatis-idempotent:DedupKeys";

  public final SharedState shared;
  final OnceCalls onceCalls = new OnceCalls();

  private final Configuration configuration;

  /** A view, which follows the configuration. */
  private final Collection<Class<?>> knownMappers;

  private final Planner planner;
  private final RedeclaredMethods redeclared;
  private final Map<String, Planner.Planned> plans = new ConcurrentHashMap<>();
  private final Map<String, MappedStatement> ownStatements = new ConcurrentHashMap<>();
  private final Map<String, Boolean> rollbacks = new ConcurrentHashMap<>();
  private final FirstStatement first = new FirstStatement();
  private final Findings findings = new Findings();
  private final Set<String> warned = new HashSet<>();
  private TableSettings settings = TableSettings.NONE;
  private volatile TableRoutes routes;

  /** For sessions, which outlast a survey. */
  final Supplier<GuardedTables> tables;

  private final Set<Class<?>> planned = new HashSet<>();
  private final Set<Class<?>> passingObjects = new HashSet<>();

  /**
   * How many mappers there were when all were last found sound; -1 during a check or after a
   * mistake.
   */
  private volatile int soundMappers;

  Plans(Configuration configuration, String dedupTable) {
    this.configuration = configuration;
    shared = new SharedState(configuration, dedupTable, KeyRouter::behind);
    knownMappers = configuration.getMapperRegistry().getMappers();
    planner = new Planner(configuration);
    redeclared = new RedeclaredMethods(configuration);
    routes =
        new TableRoutes(
            new Survey(configuration, settings, List.of(), Map.of(), Set.of(), findings));
    tables = () -> routes.tables;
  }

  public static Plans of(Configuration configuration) {
    // Each of them adds the tables that it declares.
    return configuration.getInterceptors().stream()
        .filter(PluginChain.OurPlugin.class::isInstance)
        .map(interceptor -> (Plans) interceptor.plugin(configuration))
        .reduce((first, same) -> first)
        .orElseThrow(
            () ->
                new InvalidGuardException(
                    "This MyBatis configuration has no IdempotentInterceptor. Add one with addInterceptor or <plugin>."));
  }

  /** Adds to what has been said of the tables. */
  public synchronized void declare(TableSettings more) {
    TableSettings both = settings.and(more);
    if (!both.equals(settings)) {
      settings = both;
      soundMappers = -1;
    }
  }

  public synchronized TableSettings settings() {
    return settings;
  }

  public Survey survey() {
    checkMappers();
    return routes.survey;
  }

  /** For a framework that could not reach the database at start-up. */
  public void checkTablesAtFirstStatement() {
    first.tablesAreLeftToIt = true;
  }

  /** The name of a method of the type, or of a supertype, that has one of our annotations. */
  public static Optional<String> firstAnnotatedMethod(Class<?> type) {
    return Stream.<Class<?>>iterate(
            type, each -> each != null && each != Object.class, Class::getSuperclass)
        .map(MapperMethodInfo::firstAnnotatedMethod)
        .flatMap(Optional::stream)
        .findFirst();
  }

  /** Whether a mapper method or a {@code DedupKeys} has need of the dedup table. */
  public boolean usesDedupTable() {
    return configuration.hasStatement(DEDUP_KEYS, false) || !dedupMethods().isEmpty();
  }

  /** Plans the mappers that are new, and throws one report of all mistakes in all of them. */
  public void checkMappers() {
    if (hasNews()) {
      planNewMappers();
    }
  }

  private boolean hasNews() {
    return knownMappers.size() != soundMappers
        || redeclared.hasNews()
        || routes.survey.isOutdated();
  }

  /**
   * Gives redeclared methods their statements, which MyBatis looks for before it opens a session.
   *
   * @return whether some were read from annotations, which a mapper library may have to process
   */
  public synchronized boolean addInheritedStatements() {
    return redeclared.addStatements(mappers());
  }

  private List<Class<?>> mappers() {
    return List.copyOf(knownMappers);
  }

  public boolean hasAnnotatedMethods() {
    checkMappers();
    return !plans.isEmpty();
  }

  /** Whether any table is declared, or any method checks a version. */
  public boolean guardsTables() {
    checkMappers();
    return routes.tables.anyDeclared()
        || plans.values().stream().anyMatch(method -> method.plan().checksVersion());
  }

  /** For a configuration that was in use before it got the plugin. */
  public List<String> annotatedMethodsCalled() {
    checkMappers();
    return MapperCalls.madeSoFar(configuration).stream()
        .filter(called -> plans.containsKey(called.getId()))
        .map(called -> StatementIds.nameOf(called.getId()))
        .toList();
  }

  /** Whether any call may be protected, with or without an annotation. */
  boolean protectsCalls() {
    return hasAnnotatedMethods() || routes.tables.anyDeclared();
  }

  /** The methods that need the dedup table. */
  public List<String> dedupMethods() {
    return methods(method -> method.plan().dedup != null);
  }

  /** The methods that need the lock table. */
  public List<String> lockMethods() {
    return methods(Planner.Planned::locks);
  }

  private List<String> methods(Predicate<Planner.Planned> wanted) {
    checkMappers();
    return plans.values().stream()
        .filter(wanted)
        .map(method -> method.plan().name)
        .sorted()
        .toList();
  }

  /** Whether the statement is known to need nothing, as most do. */
  boolean isPlain(MappedStatement statement) {
    return routes.isPlain(statement) && !hasNews();
  }

  /** Returns null for a statement with no annotation. */
  Planner.@Nullable Planned plan(MappedStatement statement, @Nullable Object parameter) {
    TableRoutes before = routes;
    Planner.Planned known = plans.get(statement.getId());
    if (known == null
        || soundMappers < 0
        || redeclared.isSuperseded(statement.getId())
        || before.survey.isOutdated()) {
      checkMappers();
      known = routes == before ? known : plans.get(statement.getId());
    }
    if ((known == null || known.plan().version == null) && !findings.early.knows(statement)) {
      checkMappers();
      findings.runsFirst(statement, known != null, routes.tables.all);
    }
    return known == null ? null : routes.complete(known, statement, parameter);
  }

  /** Call after {@link #plan} has returned null. Null if the statement writes no guarded table. */
  @Nullable Watched watched(MappedStatement statement) {
    return routes.watched(statement);
  }

  boolean mayWrite(MappedStatement statement) {
    return routes.mayWrite(statement);
  }

  /** A statement whose SQL is never sent. It is there for plugins that read or log each one. */
  MappedStatement statement(String id) {
    return ownStatements.computeIfAbsent(
        id,
        unused ->
            new MappedStatement.Builder(
                    configuration,
                    id,
                    new StaticSqlSource(configuration, "SELECT 'DedupKeys'", List.of()),
                    SqlCommandType.UPDATE)
                .build());
  }

  /**
   * Whether the statement's own text is a ROLLBACK, as to a savepoint that the caller set in SQL.
   */
  boolean mayRollBack(MappedStatement statement) {
    Boolean known = rollbacks.get(statement.getId());
    if (known == null) {
      SqlSource sql = statement.getSqlSource();
      known =
          Stream.concat(Stream.of(MyBatisInternals.fixedStart(sql)), MyBatisInternals.texts(sql))
              .anyMatch(Statements::isRollback);
      if (configuration.hasStatement(statement.getId(), false)) {
        rollbacks.put(statement.getId(), known);
      }
    }
    return known;
  }

  /** Call when a statement with no plan has turned out to write no guarded table. */
  void foundPlain(MappedStatement statement) {
    TableRoutes current = routes;
    if (shared.plugins.others().isEmpty()
        && !current.isPlain(statement)
        && first.hasPassed(current.tables, plans)
        && !plans.containsKey(statement.getId())
        && current.watched(statement) == null) {
      current.rememberPlain(statement);
    }
  }

  void checkServer(Executor session) throws SQLException {
    first.checkServer(session, shared, plans);
  }

  void checkTables(MappedStatement statement, Executor session) throws SQLException {
    first.checkTables(routes.survey, statement, session, shared);
  }

  KeyTypes keyTypes() {
    return planner.keyTypes;
  }

  /** By the id of each statement, in order. */
  Map<String, Planner.Planned> all() {
    checkMappers();
    return new TreeMap<>(plans);
  }

  private synchronized void planNewMappers() {
    soundMappers = -1;
    List<Class<?>> mappers = mappers();
    redeclared.addStatements(mappers);
    planner.mistakes.addAll(redeclared.mistakes());
    for (Class<?> mapper : mappers) {
      if (!planned.contains(mapper)) {
        planner.plan(mapper, plans);
        planned.add(mapper);
      }
    }
    requireNone(planner.mistakes);
    Map<String, Survey.Annotated> annotated = new TreeMap<>();
    plans.forEach(
        (id, method) ->
            annotated.put(id, new Survey.Annotated(method.method(), method.plan().version)));
    Survey survey =
        new Survey(configuration, settings, mappers, annotated, planner.ignored, findings);
    requireNone(survey.mistakes);
    survey.undeclared.stream().filter(warned::add).forEach(Plans::askForDeclaration);
    if (survey.tables.anyDeclared()) {
      mappers.stream()
          .filter(passingObjects::add)
          .forEach(mapper -> FlexDeletes.passObjects(mapper, configuration));
    }
    routes = new TableRoutes(survey);
    soundMappers = mappers.size();
  }

  private static void requireNone(Set<String> mistakes) {
    if (!mistakes.isEmpty()) {
      throw new InvalidGuardException(
          "These mapper methods cannot be protected:\n  - " + String.join("\n  - ", mistakes));
    }
  }

  private static void askForDeclaration(String id) {
    LogFactory.getLog(Plans.class)
        .warn(
            StatementIds.nameOf(id)
                + ": Only a call can tell which table it guards. Declare the table in versionedTables:"
                + " the call is refused if other statements may have updated that table without raising its version.");
  }
}
