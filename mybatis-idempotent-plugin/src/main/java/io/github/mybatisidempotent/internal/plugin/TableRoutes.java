package io.github.mybatisidempotent.internal.plugin;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.bulk.EachRule;
import io.github.mybatisidempotent.internal.mapper.PropertyPath;
import io.github.mybatisidempotent.internal.table.GuardedTables;
import io.github.mybatisidempotent.internal.table.HeldVersion;
import io.github.mybatisidempotent.internal.table.Survey;
import io.github.mybatisidempotent.internal.version.VersionRule;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.SqlCommandType;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/** What the guarded tables of one survey mean for each statement. Thread-safe. */
final class TableRoutes {
  /** {@code checking} is null if the method brings no version. */
  private record Implied(
      int tablesSeen, Planner.@Nullable Planned checking, @Nullable PropertyPath optional) {}

  private static final int PLAIN_SLOTS = 4096;

  final Survey survey;
  final GuardedTables tables;

  private final Map<String, Watched> registered = new ConcurrentHashMap<>();

  /** For plugins' copies of statements, whose SQL may be other at each call. */
  private final Map<String, Watched> copies = new ConcurrentHashMap<>();

  private final Map<String, Implied> implied = new ConcurrentHashMap<>();

  /**
   * Some of the statements that need nothing, each in the slot of its id. A race only loses one.
   */
  private final @Nullable MappedStatement[] plain = new MappedStatement[PLAIN_SLOTS];

  TableRoutes(Survey survey) {
    this.survey = survey;
    tables = survey.tables;
  }

  boolean isPlain(MappedStatement statement) {
    return plain[statement.getId().hashCode() & (PLAIN_SLOTS - 1)] == statement;
  }

  void rememberPlain(MappedStatement statement) {
    plain[statement.getId().hashCode() & (PLAIN_SLOTS - 1)] = statement;
  }

  /** Null if the statement cannot write a guarded table. */
  @Nullable Watched watched(MappedStatement statement) {
    if (tables.all.isEmpty()
        && statement.getSqlCommandType() == SqlCommandType.SELECT
        && !survey.watchesEarly(statement)) {
      return null;
    }
    Watched known = registered.get(statement.getId());
    if (known == null || known.source != statement.getSqlSource()) {
      known = find(statement, known == null);
    }
    return known.watch == null ? null : known;
  }

  /** Whether a statement that is not {@link #watched} may write some other table. */
  boolean mayWrite(MappedStatement statement) {
    Watched known = registered.get(statement.getId());
    return known != null && known.mayWrite;
  }

  private Watched find(MappedStatement statement, boolean first) {
    String id = statement.getId();
    Configuration configuration = statement.getConfiguration();
    if (!configuration.hasStatement(id, false)) {
      return new Watched(statement, survey.watch(statement, false), true);
    }
    if (first) {
      MappedStatement own = configuration.getMappedStatement(id, false);
      Watched watched = new Watched(own, survey.watch(own, true), survey.mayWrite(own));
      registered.put(id, watched);
      if (watched.source == statement.getSqlSource()) {
        return watched;
      }
    }
    return copies.computeIfAbsent(
        id, unused -> new Watched(statement, survey.watch(statement, false), true));
  }

  /** Adds the check that a declared table gives a method which has only other annotations. */
  Planner.Planned complete(
      Planner.Planned method, MappedStatement statement, @Nullable Object parameter) {
    if (method.plan().version != null || !tables.anyDeclared()) {
      return method;
    }
    Implied known = implied.get(statement.getId());
    if (known == null || known.tablesSeen != survey.tablesSeen()) {
      known = imply(method, statement);
      implied.put(statement.getId(), known);
    }
    return known.checking == null
            || (known.optional != null && bringsNone(method, known.optional, statement, parameter))
        ? method
        : known.checking;
  }

  private static boolean bringsNone(
      Planner.Planned method,
      PropertyPath version,
      MappedStatement statement,
      @Nullable Object parameter) {
    EachRule each = method.each();
    try {
      return each == null
          ? version.read(parameter) == null
          : each.allLack(version, statement, parameter);
    } catch (InvalidGuardException e) {
      throw method.plan().refusal(e);
    }
  }

  private Implied imply(Planner.Planned method, MappedStatement passed) {
    int tablesSeen = survey.tablesSeen();
    MappedStatement statement = Objects.requireNonNullElse(method.check().statement(), passed);
    HeldVersion held = survey.heldBy(statement, method.method());
    if (held == null || held.kind() != HeldVersion.Kind.ONE) {
      return new Implied(tablesSeen, null, null);
    }
    PropertyPath path = held.path() == null ? null : method.check().path(held.path());
    VersionRule rule =
        VersionRule.checking(
            held.column(), path, held.objectKey(), held.review(), statement.getConfiguration());
    return new Implied(
        tablesSeen,
        method.with(method.plan().checking(rule)),
        held.table().raisesOnNull() ? path : null);
  }
}
