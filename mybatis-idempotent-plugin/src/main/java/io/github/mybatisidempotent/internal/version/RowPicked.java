package io.github.mybatisidempotent.internal.version;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.mapper.Property;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import io.github.mybatisidempotent.internal.mybatis.RenderedStatement;
import io.github.mybatisidempotent.internal.sql.Condition.Equality;
import io.github.mybatisidempotent.internal.sql.UnsafeSqlException;
import io.github.mybatisidempotent.internal.transaction.Routing;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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

  /** The table as the SQL names it, with any schema. */
  private String written = "";

  private Routing.@Nullable Node part;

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

  /** The row that the same arguments pick now. */
  RowPicked now() {
    return new RowPicked(rule, statement, parameter);
  }

  public boolean isOneRow(SessionConnection connection) throws SQLException {
    return identity(connection) != null;
  }

  boolean isSameAs(RowPicked other, SessionConnection connection) throws SQLException {
    return hasKeyOf(other, connection) && !isApartFrom(other, connection);
  }

  /** Whether both pick one row by the same key, in tables of one name. */
  boolean hasKeyOf(RowPicked other, SessionConnection connection) throws SQLException {
    List<@Nullable Object> own = identity(connection);
    return own != null && own.equals(other.identity(connection));
  }

  /** For one row, once that has been asked. */
  Routing.Node part() {
    return requireNonNull(part);
  }

  /**
   * For one row: whether its table has keys that the plan did not know, by which it may not be the
   * object's.
   */
  public boolean raisesDoubt(SessionConnection connection) throws SQLException {
    TableShape table = requireNonNull(facts(connection)).unforeseen();
    return table != null
        && requireNonNull(rule.review).find(table, statement, requireNonNull(values), connection)
            != null;
  }

  /**
   * For one row: the key that the object with the version shows now.
   *
   * @param mapped gives a column's property, where a mapper library knows it
   * @return null if the SQL takes all of the key from the object
   */
  @Nullable ShownKey keyIn(
      Object holder, Function<String, @Nullable String> mapped, SessionConnection connection)
      throws SQLException {
    GuardedSql.Facts facts = requireNonNull(facts(connection));
    // In other SQL, a literal may come from a value that is passed beside the object.
    boolean literalsAreFixed =
        holder == parameter || MyBatisInternals.staticSql(statement.getSqlSource()) != null;
    List<String> boundFromIt = new ArrayList<>();
    List<String> fixed = new ArrayList<>();
    Map<String, @Nullable Object> apart = new HashMap<>();
    for (Equality pin : facts.key().pins()) {
      boolean literal = pin.value().placeholders() == 0;
      String property = literal ? null : pathIn(holder, pin.value().first());
      if (property != null) {
        boundFromIt.add(property);
      } else if (literal && literalsAreFixed) {
        fixed.add(pin.column());
      } else {
        apart.put(pin.column(), GuardedSql.valueOf(pin.value(), requireNonNull(values)));
      }
    }
    if (apart.isEmpty() && fixed.isEmpty()) {
      return null;
    }
    ShownKey shown =
        new ShownKey(statement.getConfiguration().newMetaObject(holder), boundFromIt, fixed);
    if (!apart.isEmpty()) {
      shown.keep(facts, apart, mapped);
    }
    return shown;
  }

  /** Where the object has what the placeholder binds. Null if that comes from elsewhere. */
  private @Nullable String pathIn(Object holder, int placeholder) {
    String path = requireNonNull(bound).getParameterMappings().get(placeholder).getProperty();
    if (holder == parameter) {
      return path;
    }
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

  /** For one row: whether the other is known to be in a table of another name. */
  boolean hasOtherTableThan(RowPicked other, SessionConnection connection) throws SQLException {
    GuardedSql.Facts others = other.facts(connection);
    return others != null && !others.table().equals(requireNonNull(facts(connection)).table());
  }

  /** For one row: whether the other is known to be in another table, schema or part. */
  boolean isApartFrom(RowPicked other, SessionConnection connection) throws SQLException {
    return other.facts(connection) != null
        && !(part().equals(other.part)
            && connection.isSameTable(written, other.written, statement));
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
    written = guarded.sql.table();
    part = guarded.partOfItsRow(facts, values, connection);
    known = part == null ? null : facts;
    return known;
  }
}
