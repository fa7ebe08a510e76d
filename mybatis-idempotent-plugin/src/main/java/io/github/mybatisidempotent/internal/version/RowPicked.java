package io.github.mybatisidempotent.internal.version;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.jdbc.BoundStatement;
import io.github.mybatisidempotent.internal.mybatis.RenderedStatement;
import io.github.mybatisidempotent.internal.sql.Fragment;
import io.github.mybatisidempotent.internal.sql.UnsafeSqlException;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Function;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/**
 * Which row a guarded call's arguments pick at one moment. It takes no connection until it is
 * asked.
 */
public final class RowPicked {
  private final VersionRule rule;
  private final MappedStatement statement;
  private final @Nullable Object parameter;
  private @Nullable BoundSql bound;
  private @Nullable BoundStatement values;
  private GuardedSql.@Nullable Facts known;
  private @Nullable List<@Nullable Object> identity;
  private @Nullable ShownKey shown;

  public RowPicked(VersionRule rule, MappedStatement statement, @Nullable Object parameter) {
    this.rule = rule;
    this.statement = statement;
    this.parameter = parameter;
    try {
      bound = statement.getBoundSql(parameter);
      values = new RenderedStatement(statement, bound).keepValues();
    } catch (RuntimeException needsAPluginOrASelectKeyFirst) {
      // Then no row is known. If the SQL is really at fault, the write will say so.
    }
  }

  public boolean isOneRow(SessionConnection connection) throws SQLException {
    return identity(connection) != null;
  }

  /** Whether the table has more to its primary key than the call was planned with. */
  public boolean hasGuessedTooLittle(SessionConnection connection) throws SQLException {
    GuardedSql.Facts facts = rule.guessedKey == null ? null : facts(connection);
    return facts != null && facts.isPartOfKey(rule.guessedKey);
  }

  public boolean isSameAs(RowPicked other, SessionConnection connection) throws SQLException {
    List<@Nullable Object> own = identity(connection);
    return own != null && own.equals(other.identity(connection));
  }

  /**
   * Notes the key that the object with the version has now, unless the SQL binds it from there.
   *
   * @param mapped gives a column's property, where a mapper library knows it
   */
  public void keepKeyOf(
      Object holder, Function<String, @Nullable String> mapped, SessionConnection connection)
      throws SQLException {
    String path = requireNonNull(rule.path).text;
    String inHolder = path.substring(0, path.lastIndexOf('.') + 1);
    GuardedSql.Facts facts = holder == parameter ? null : facts(connection);
    if (facts != null
        && !facts.key().pins().stream().allMatch(pin -> isBoundFrom(inHolder, pin.value()))) {
      shown =
          new ShownKey(
              statement.getConfiguration().newMetaObject(holder),
              facts.table(),
              facts.keyValues(requireNonNull(values)),
              mapped);
    }
  }

  private boolean isBoundFrom(String prefix, Fragment value) {
    return !prefix.isEmpty()
        && value.placeholders() > 0
        && requireNonNull(bound)
            .getParameterMappings()
            .get(value.first())
            .getProperty()
            .startsWith(prefix);
  }

  /** Whether that object still stands for this row, given what the same arguments pick now. */
  public boolean isStillItsRow(RowPicked now, SessionConnection connection) throws SQLException {
    if (shown != null && shown.hasChanged()) {
      return false;
    }
    if (isSameAs(now, connection)) {
      return true;
    }
    // The caller may have reused a wrapper for the next object.
    GuardedSql.Facts own = facts(connection);
    GuardedSql.Facts later = now.facts(connection);
    return own != null
        && shown != null
        && shown.isMappedWhole()
        && (later == null || later.table().equals(own.table()));
  }

  /** The table, and the values of the unique key. Null if no key picks the row. */
  private @Nullable List<@Nullable Object> identity(SessionConnection connection)
      throws SQLException {
    if (identity == null) {
      GuardedSql.Facts facts = facts(connection);
      identity = facts == null ? null : facts.identity(requireNonNull(values));
    }
    return identity;
  }

  /** Null if no key picks the row. */
  private GuardedSql.@Nullable Facts facts(SessionConnection connection) throws SQLException {
    if (known != null || bound == null || values == null) {
      return known;
    }
    GuardedSql guarded;
    GuardedSql.Facts facts;
    try {
      guarded =
          rule.splice(statement, bound, connection.dialect().syntax(), connection.shared).guarded();
      facts = guarded.facts(connection.database(), connection, statement);
    } catch (UnsafeSqlException | InvalidGuardException refusedByTheWrite) {
      return null;
    }
    known = guarded.picksOneRow(facts, values, connection) ? facts : null;
    return known;
  }
}
