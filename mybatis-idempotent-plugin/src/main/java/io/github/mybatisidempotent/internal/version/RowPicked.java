package io.github.mybatisidempotent.internal.version;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.mapper.Property;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import io.github.mybatisidempotent.internal.mybatis.RenderedStatement;
import io.github.mybatisidempotent.internal.sql.Condition.Equality;
import io.github.mybatisidempotent.internal.sql.UnsafeSqlException;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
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
  private @Nullable RenderedStatement values;
  private GuardedSql.@Nullable Facts known;
  private @Nullable List<@Nullable Object> identity;
  private @Nullable ShownKey shown;
  private boolean raises;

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

  public boolean isSameAs(RowPicked other, SessionConnection connection) throws SQLException {
    List<@Nullable Object> own = identity(connection);
    return own != null && own.equals(other.identity(connection));
  }

  /**
   * Whether a save of this one row can wait in a batch, and raise the object at the flush. It can
   * if the row is known to be the object's, and a change of the object's key will show. This notes
   * that key.
   *
   * @param mapped gives a column's property, where a mapper library knows it
   */
  public boolean canFollow(
      Object holder, Function<String, @Nullable String> mapped, SessionConnection connection)
      throws SQLException {
    GuardedSql.Facts facts = requireNonNull(facts(connection));
    RenderedStatement own = requireNonNull(values);
    if (!raises) {
      return true;
    }
    if (facts.unforeseen() != null
        && requireNonNull(rule.review).find(facts.unforeseen(), statement, own, connection)
            != null) {
      return false;
    }
    if (holder == parameter) {
      return true;
    }
    boolean fixedText = MyBatisInternals.staticSql(statement.getSqlSource()) != null;
    Set<String> boundFromIt = new HashSet<>();
    Map<String, @Nullable Object> apart = new HashMap<>();
    for (Equality pin : facts.key().pins()) {
      String property =
          pin.value().placeholders() == 0 ? null : pathIn(holder, pin.value().first());
      if (property != null) {
        boundFromIt.add(property);
      } else if (pin.value().placeholders() > 0 || !fixedText) {
        apart.put(pin.column(), GuardedSql.valueOf(pin.value(), own));
      }
    }
    if (apart.isEmpty()) {
      return true;
    }
    shown = new ShownKey(statement.getConfiguration().newMetaObject(holder), boundFromIt);
    return shown.keep(facts.table(), apart, mapped);
  }

  /** Where the object has what the placeholder binds. Null if that comes from elsewhere. */
  private @Nullable String pathIn(Object holder, int placeholder) {
    String path = requireNonNull(bound).getParameterMappings().get(placeholder).getProperty();
    String version = requireNonNull(rule.path).text;
    int end = version.lastIndexOf('.') + 1;
    if (end > 0 && path.startsWith(version.substring(0, end))) {
      return path.substring(end);
    }
    // The annotation need not name the parameter.
    int dot = path.indexOf('.');
    return dot > 0
            && parameter instanceof Map<?, ?> named
            && new Property.OfMap(path.substring(0, dot)).get(named) == holder
        ? path.substring(dot + 1)
        : null;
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
    raises = guarded.sql.raises();
    known = guarded.picksOneRow(facts, values, connection) ? facts : null;
    return known;
  }
}
