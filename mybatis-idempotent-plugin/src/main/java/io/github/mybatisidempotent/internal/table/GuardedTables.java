package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.Database;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.mybatis.RenderedStatement;
import io.github.mybatisidempotent.internal.mybatis.SqlTemplate;
import io.github.mybatisidempotent.internal.mybatis.StatementIds;
import io.github.mybatisidempotent.internal.sql.Mentions;
import io.github.mybatisidempotent.internal.sql.TableName;
import io.github.mybatisidempotent.internal.sql.TableWrite;
import io.github.mybatisidempotent.internal.sql.VersionedSql;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.version.BatchedObjects;
import io.github.mybatisidempotent.internal.version.VersionedCall;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/**
 * The guarded tables of one configuration, as its statements and settings are now. Its refusals
 * lack the statement's name. Thread-safe.
 */
public final class GuardedTables implements VersionedCall.Coverage, BatchedObjects.Tables {
  private static final int MAX_DATABASES = 4096;

  public final List<GuardedTable> all;

  /** Where objects have the versions of the declared ones. */
  public final Set<String> properties;

  public final Mentions mentions;

  final Set<String> ignored;

  final Findings findings;
  final UnraisedWrites unraised;

  private final Supplier<Map<String, List<TableWrite>>> unversionedUpdates;
  private final Map<Database, Guards> byDatabase = new ConcurrentHashMap<>();

  /**
   * Declared tables come first.
   *
   * @param unversionedUpdates gives, by id, the tables that each statement without a version
   *     annotation may update
   */
  GuardedTables(
      List<GuardedTable> all,
      Findings findings,
      Set<String> ignored,
      Supplier<Map<String, List<TableWrite>>> unversionedUpdates) {

    this.all = all;
    properties =
        all.stream()
            .filter(GuardedTable::declared)
            .flatMap(table -> table.properties().stream())
            .collect(Collectors.toUnmodifiableSet());
    this.findings = findings;

    this.ignored = ignored;
    this.unversionedUpdates = unversionedUpdates;
    unraised = new UnraisedWrites(all, unversionedUpdates, findings.early);
    mentions = new Mentions(all.stream().map(GuardedTable::name).toList());
  }

  public boolean anyDeclared() {
    return !all.isEmpty() && all.get(0).declared();
  }

  public PassedVersions passed(MappedStatement statement, @Nullable Object parameter) {
    return new PassedVersions(statement.getConfiguration(), parameter, properties);
  }

  @Override
  public @Nullable String propertyOf(Class<?> type, String column) {
    Entity entity = findings.entities.of(type);
    return entity == null ? null : entity.properties().get(ColumnNames.bare(column));
  }

  @Override
  public boolean isShard(String table, MappedStatement passed, SessionConnection connection)
      throws SQLException {
    // A driver need not notice such a statement, and in a batch it runs only at the flush.
    if (!findings.choosingSchemas.isEmpty()) {
      return true;
    }
    MappedStatement statement = StatementIds.find(passed.getConfiguration(), passed.getId());
    SqlTemplate template = statement == null ? null : findings.of(statement).template;
    if (template != null && template.isStatic() && !connection.shared.plugins.mayRewrite()) {
      return false;
    }
    List<Sketch> sketches =
        statement == null || template == null ? List.of() : findings.sketches(statement);
    TableName written = TableName.of(table, connection.dialect().syntax());
    return Stream.concat(
            all.stream().map(GuardedTable::name),
            sketches.stream().flatMap(sketch -> sketch.writes().stream()).map(TableWrite::table))
        .anyMatch(name -> name.isPattern() && name.mayBe(written));
  }

  public boolean choosesSchema(MappedStatement statement) {
    return findings.choosingSchemas.contains(statement.getId());
  }

  public boolean ignores(MappedStatement statement) {
    return ignored.contains(statement.getId());
  }

  /**
   * Raises the versions of the guarded rows that an annotated method's SQL updates, and gives new
   * rows theirs.
   *
   * @param own the write of its version annotation, if it has one
   */
  public BoundSql protect(
      MappedStatement statement,
      BoundSql bound,
      @Nullable VersionedSql own,
      SessionConnection connection)
      throws SQLException {
    requireUnshared(statement, bound.getSql(), connection);
    if (!concerns(statement, bound.getSql())) {
      return bound;
    }
    TableSql sql = read(statement, bound.getSql(), connection);
    if (own == null && sql.checkable().findAny().isPresent()) {
      CallCheck.requireNone(sql, sql.checkable().toList(), statement, bound, findings, all);
    }
    sql.observe(statement, findings);
    return sql.protect(statement, bound, own, true, findings);
  }

  /**
   * Checks SQL that checks no version and has passed the other plugins, which may have led it to a
   * guarded table.
   *
   * @param own what they were given, if that writes a guarded table
   */
  public void requireRaised(
      MappedStatement statement,
      @Nullable RenderedStatement own,
      String sent,
      SessionConnection connection)
      throws SQLException {
    requireUnshared(statement, sent, connection);
    if (!concerns(statement, sent)) {
      return;
    }
    TableSql real = read(statement, sent, connection);
    TableSql.Guarded unraised = real.unraised().orElse(null);
    if (unraised != null) {
      throw new InvalidGuardException(
          "Another plugin has made it write the guarded table "
              + unraised.write().table()
              + " without raising its version, and it was not sent. Declare the table under the name in the mapper's SQL too, as a pattern such as orders* if no table has that name.");
    }
    if (own != null && anyDeclared() && !own.sql().equals(sent)) {
      TableSql planned = read(statement, own.sql(), connection);
      List<TableSql.Guarded> picked = planned.pickedOnlyIn(real);
      if (!picked.isEmpty()) {
        CallCheck.requireNone(planned, picked, statement, own.toBoundSql(), findings, all);
      }
    }
  }

  /** Refuses SQL that only a call has shown, if it updates guarded rows under another name. */
  void requireUnshared(MappedStatement statement, String sql, SessionConnection connection)
      throws SQLException {
    if (!all.isEmpty() && !ignores(statement) && unraised.mayBeUnforeseen(statement, sql)) {
      otherNames(statement, connection)
          .requireUnshared(sql, unraised.unforeseenIn(sql, connection.dialect().syntax()));
    }
  }

  /**
   * Refuses a guarded table whose rows are updated with no raise: before it was guarded, under
   * another name, or from another schema. The names of a pattern's tables are checked at their
   * calls.
   *
   * @return whether this holds for all later calls on the same database
   */
  public boolean requireNoOtherWriter(
      TableName table, MappedStatement statement, SessionConnection connection)
      throws SQLException {
    unraised.requireNoneEarly(table);
    if (table.isPattern()) {
      return true;
    }
    boolean lasting = otherNames(statement, connection).requireNoneWritten(table, unraised);
    return namesakes(statement, connection).beforeCheck(table) && lasting;
  }

  /** The version columns of the tables with these names. */
  public List<String> versionColumns(
      MappedStatement statement, List<String> names, SessionConnection connection)
      throws SQLException {
    List<String> columns = new ArrayList<>();
    for (String name : names) {
      if (!all.isEmpty() && mentions.in(name) && !ignores(statement)) {
        guards(connection)
            .of(TableName.of(name, connection.dialect().syntax()), connection, statement)
            .guards()
            .forEach(guard -> columns.add(guard.table().column()));
      }
    }
    return columns;
  }

  @Override
  public int changes() {
    return findings.namesakes.changes() + findings.early.changes();
  }

  @Override
  public boolean require(
      VersionedSql guarded, MappedStatement statement, SessionConnection connection)
      throws SQLException {
    TableName table = TableName.of(guarded.table(), connection.dialect().syntax());
    boolean lasting = requireNoOtherWriter(table, statement, connection);
    Guards.Found found = guards(connection).of(table, connection, statement);
    lasting &= found.lasting();

    for (Guard guard : found.guards()) {
      if (guard.table().hasColumn(guarded.column())) {
        findings.observe(statement, guard.table(), Treatment.CHECKED);
        return lasting;
      }
    }
    Stream<String> seen =
        findings
            .early
            .before(
                table,
                column -> ColumnNames.bare(column).equals(ColumnNames.bare(guarded.column())))
            .entrySet()
            .stream()
            .filter(update -> update.getKey().table().mayBe(table))
            .map(Map.Entry::getValue);
    Stream<String> possible =
        unversionedUpdates.get().entrySet().stream()
            .filter(
                other -> other.getValue().stream().anyMatch(write -> write.table().mayBe(table)))
            .map(other -> StatementIds.nameOf(other.getKey()));
    List<String> others = Stream.concat(seen, possible).distinct().limit(3).toList();
    if (!others.isEmpty()) {
      throw new InvalidGuardException(
          "Its table, "
              + table
              + ", was not known before this call, so other statements may have updated it without raising its version, such as "
              + String.join(", ", others)
              + ". Nothing was written. Declare the table in versionedTables.");
    }
    return lasting;
  }

  /**
   * Checks a declared table on one database.
   *
   * @return whether it is there
   */
  public boolean verify(GuardedTable table, MappedStatement statement, SessionConnection connection)
      throws SQLException {
    TableShape shape =
        connection.verify(
            statement,
            table.name().toSql(connection.dialect().syntax()),
            read -> Guards.requireVersion(table, true, read));
    if (shape != null) {
      findings.shapes.put(table.name(), shape);
    }
    return shape != null;
  }

  /** The declared tables that have to exist: those that are no pattern, and fit none. */
  public List<GuardedTable> required() {
    return all.stream()
        .filter(
            table ->
                table.declared()
                    && all.stream()
                        .noneMatch(
                            other -> other.name().isPattern() && other.name().mayBe(table.name())))
        .toList();
  }

  public static String missing(GuardedTable table) {
    return "The table "
        + table.name()
        + " is declared as versioned, and does not exist. Name it as the database knows it."
        + " If another plugin replaces that name, or only some databases have it, declare a pattern such as "
        + table.name()
        + "*.";
  }

  boolean concerns(MappedStatement statement, String sql) {
    return !all.isEmpty() && mentions.inTargetsOf(sql) && !ignores(statement);
  }

  TableSql read(MappedStatement statement, String sql, SessionConnection connection)
      throws SQLException {
    Guards guards = guards(connection);
    AtomicReference<@Nullable TableSql> kept =
        connection.shared.sqlCache.get(
            guards, connection.dialect().syntax(), sql, AtomicReference::new);
    TableSql read = kept.get();
    if (read == null) {
      read =
          new TableSql(
              sql, mentions, guards, namesakes(statement, connection), connection, statement);
      kept.set(read.lasting ? read : null);
    }
    return read;
  }

  private OtherNames otherNames(MappedStatement statement, SessionConnection connection)
      throws SQLException {
    return new OtherNames(
        guards(connection), namesakes(statement, connection), statement, connection);
  }

  private Namesakes namesakes(MappedStatement statement, SessionConnection connection)
      throws SQLException {
    return new Namesakes(findings, guards(connection), unraised, statement, connection);
  }

  private Guards guards(SessionConnection connection) throws SQLException {
    Database database = connection.database();
    Guards guards = byDatabase.get(database);
    if (guards == null) {
      if (byDatabase.size() >= MAX_DATABASES) {
        byDatabase.clear();
      }
      guards = byDatabase.computeIfAbsent(database, unused -> new Guards(all));
    }
    return guards;
  }
}
