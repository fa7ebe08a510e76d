package io.github.mybatisidempotent.internal;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.internal.sql.Statements;
import io.github.mybatisidempotent.internal.sql.Syntax;
import io.github.mybatisidempotent.internal.sql.UnsafeSqlException;
import io.github.mybatisidempotent.internal.sql.VersionedSql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.ParameterMapping;
import org.apache.ibatis.mapping.SqlCommandType;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.type.JdbcType;
import org.apache.ibatis.type.LongTypeHandler;
import org.jspecify.annotations.Nullable;

/**
 * One call of an annotated method: what it read from its arguments, and the SQL that it rendered.
 */
final class Call implements DerivedStatement.Renderer {
  private static final String EXPECTED_VERSION = "_expectedVersion";
  private static final LongTypeHandler LONG = new LongTypeHandler();

  final Plan plan;
  final MappedStatement statement;
  final @Nullable Object parameter;
  final @Nullable Key key;
  final List<PropertyPath.Slot> replaySlots;

  /** Null if no version is checked. */
  @Nullable Version version;

  /** The user's own SQL, once rendered. */
  @Nullable BoundSql rendered;

  @Nullable VersionedSql versioned;

  /** Whether the database has run the statement without an error. */
  boolean executed;

  private final Guards guards;
  private final Syntax syntax;
  private final @Nullable BoundSql given;
  private int returnedRows = -1;

  /**
   * Reads the arguments before the write can change them.
   *
   * @param given the SQL, if a plugin outside us has already rendered it
   */
  Call(
      Plan plan,
      MappedStatement statement,
      @Nullable Object parameter,
      @Nullable BoundSql given,
      Guards guards,
      Syntax syntax) {
    this.plan = plan;
    this.statement = statement;
    this.parameter = parameter;
    this.given = given;
    this.guards = guards;
    this.syntax = syntax;
    try {
      DerivedStatement.checkType(statement);
      version = plan.version == null ? null : plan.version.read(statement, parameter);
      key = plan.dedup == null ? null : plan.dedup.key(parameter);
      replaySlots = plan.dedup == null ? List.of() : plan.dedup.replaySlots(statement, parameter);
    } catch (InvalidGuardException e) {
      restoreVersion();
      throw plan.refusal(e);
    }
  }

  boolean checksVersion() {
    return plan.version != null && plan.version.checks;
  }

  /** Whether success gives the caller's object a new version. */
  boolean raisesVersion() {
    return version != null && versioned != null && versioned.raises();
  }

  void restoreVersion() {
    if (version != null) {
      version.restore();
    }
  }

  @Override
  public BoundSql render(@Nullable Object arguments) {
    BoundSql bound = given != null ? given : statement.getBoundSql(arguments);
    try {
      BoundSql toSend = plan.version == null ? checkWrite(bound) : withVersion(plan.version, bound);
      if (statement.getSqlCommandType() == SqlCommandType.SELECT
          && !Statements.returnsRows(bound.getSql(), syntax)) {
        throw new InvalidGuardException(
            "It is a select whose SQL has no RETURNING, so its outcome cannot be seen. Make it an update.");
      }
      rendered = bound;
      return toSend;
    } catch (UnsafeSqlException | InvalidGuardException e) {
      throw plan.refusal(e);
    }
  }

  /** With RETURNING the driver gives rows in place of a count, and MyBatis would drop them. */
  @Override
  public void executed(Statement jdbc) {
    executed = true;
    if (versioned != null && versioned.returnsRows()) {
      try (ResultSet rows = jdbc.getResultSet()) {
        if (rows != null) {
          returnedRows = 0;
          while (rows.next()) {
            returnedRows++;
          }
        }
      } catch (SQLException e) {
        throw new PersistenceException(
            "Could not count the rows that " + plan.name + " returned", e);
      }
    }
  }

  int rows(int reported) {
    return reported < 0 && returnedRows >= 0 ? returnedRows : reported;
  }

  /** Whether some of the SQL may have been applied although the call failed. */
  boolean mayHaveWritten() {
    return executed || (rendered != null && !Statements.isSingle(rendered.getSql(), syntax));
  }

  List<@Nullable Object> generatedValues() {
    return replaySlots.stream().<@Nullable Object>map(PropertyPath.Slot::get).toList();
  }

  private BoundSql checkWrite(BoundSql bound) {
    String sql = bound.getSql();
    String verb =
        guards.sqlCache.get(DedupRule.class, syntax, sql, () -> Statements.verb(sql, syntax));
    if (!DedupRule.isWrite(verb)) {
      throw new InvalidGuardException(
          "Its SQL is a "
              + verb
              + ", and only INSERT, UPDATE, DELETE, MERGE and REPLACE stay in the key's transaction.");
    }
    return bound;
  }

  private BoundSql withVersion(VersionRule rule, BoundSql bound) {
    VersionRule.Spliced spliced = rule.splice(bound, syntax, guards);
    VersionedSql sql = spliced.sql();
    if (rule.checks && version == null) {
      version = rule.readFromSql(sql, bound, guards.configuration);
    }
    if (version != null && sql.raises()) {
      version.checkRoomToRise();
    }
    BoundSql guarded =
        new BoundSql(
            guards.configuration,
            sql.write().sql(),
            spliced.mappings(),
            bound.getParameterObject());
    guarded.getAdditionalParameters().putAll(bound.getAdditionalParameters());
    if (version != null) {
      guarded.getAdditionalParameters().put(EXPECTED_VERSION, version.expected());
    }
    versioned = sql;
    return guarded;
  }

  static ParameterMapping versionMapping(Configuration configuration) {
    return new ParameterMapping.Builder(configuration, EXPECTED_VERSION, LONG)
        .javaType(Long.class)
        .jdbcType(JdbcType.BIGINT)
        .build();
  }
}
