package io.github.mybatisidempotent.internal.version;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.VersionBumped;
import io.github.mybatisidempotent.VersionGuarded;
import io.github.mybatisidempotent.internal.mapper.DeclaredPath;
import io.github.mybatisidempotent.internal.mapper.MapperMethodInfo;
import io.github.mybatisidempotent.internal.mapper.MethodCheck;
import io.github.mybatisidempotent.internal.mapper.PropertyPath;
import io.github.mybatisidempotent.internal.mybatis.BoundValues;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import io.github.mybatisidempotent.internal.mybatis.RenderedStatement;
import io.github.mybatisidempotent.internal.mybatis.SecondLevelCache;
import io.github.mybatisidempotent.internal.sql.Splice;
import io.github.mybatisidempotent.internal.sql.Syntax;
import io.github.mybatisidempotent.internal.sql.UnsafeSqlException;
import io.github.mybatisidempotent.internal.sql.VersionedSql;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.transaction.SharedState;
import java.lang.reflect.Type;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.ibatis.binding.MapperMethod.ParamMap;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.ParameterMapping;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.type.JdbcType;
import org.apache.ibatis.type.LongTypeHandler;
import org.jspecify.annotations.Nullable;

/** What {@code @VersionGuarded} or {@code @VersionBumped} asks of one method. Thread-safe. */
public final class VersionRule {
  static final String EXPECTED_VERSION = "_expectedVersion";

  /** MyBatis-Plus's SQL binds the expected version under this name, which only its locker adds. */
  public static final String PLUS_ORIGINAL = "MP_OPTLOCK_VERSION_ORIGINAL";

  private static final int MAX_RECENT_CHARS = 1000;
  private static final String DYNAMIC_SQL = "org.mybatis.dynamic.sql.";

  /** The SQL to send, with the user's mappings and the version's in its order. */
  record Spliced(
      String ownSql,
      List<ParameterMapping> own,
      Syntax syntax,
      GuardedSql guarded,
      List<ParameterMapping> mappings) {}

  private record Recent(String text, Syntax syntax, GuardedSql guarded) {}

  /** False if the version is only raised. */
  public final boolean checks;

  public final String column;

  /** Null if the object gets the new version after every success. */
  final @Nullable ObjectKey objectKey;

  /** Null unless {@link #objectKey} rests on what the table's keys were taken to be. */
  final @Nullable KeyReview review;

  private final ParameterMapping versionMapping;

  /** This rule's name in the cache, for SQL that has passed the other plugins. */
  private final Object asSent = new Object();

  /** Null if there is no check, or if the statement itself binds the version. */
  public final @Nullable PropertyPath path;

  /** Static SQL is the same at every call, and so is rendered and spliced once. */
  private volatile @Nullable Spliced fixed;

  /**
   * Dynamic SQL's latest texts, by their lengths: comparing one costs less than hashing it. A race
   * only loses one.
   */
  private final @Nullable Recent[] recent = new Recent[5];

  private volatile @Nullable Boolean sharesObjects;

  private VersionRule(
      boolean checks, String column, @Nullable PropertyPath path, MethodCheck check) {
    this(checks, column, path, null, null, check.configuration);
    check.verify(() -> VersionedSql.checkColumn(this.column));
  }

  /** For a statement that has no annotation, and writes a declared table. */
  public static VersionRule checking(
      String column,
      @Nullable PropertyPath path,
      @Nullable ObjectKey objectKey,
      @Nullable KeyReview review,
      Configuration configuration) {
    return new VersionRule(true, column, path, objectKey, review, configuration);
  }

  private VersionRule(
      boolean checks,
      String column,
      @Nullable PropertyPath path,
      @Nullable ObjectKey objectKey,
      @Nullable KeyReview review,
      Configuration configuration) {
    this.checks = checks;
    this.objectKey = objectKey;
    this.review = review;
    this.column = column.strip();
    this.path = path;
    versionMapping =
        new ParameterMapping.Builder(configuration, EXPECTED_VERSION, new LongTypeHandler())
            .javaType(Long.class)
            .jdbcType(JdbcType.BIGINT)
            .build();
  }

  public static @Nullable VersionRule plan(MapperMethodInfo method, MethodCheck check) {
    VersionGuarded guarded = method.annotation(VersionGuarded.class);
    VersionBumped bumped = method.annotation(VersionBumped.class);
    if (guarded == null) {
      return bumped == null ? null : new VersionRule(false, bumped.column(), null, check);
    }
    if (bumped != null) {
      check.mistake("It has both @VersionGuarded and @VersionBumped. Keep one.");
    }
    if (takesOnlyAStatement(method) && !guarded.property().contains(".")) {
      return new VersionRule(true, guarded.column(), null, check);
    }
    PropertyPath path = check.path(guarded.property(), VersionType::checkDeclared);
    boolean plainParameter = method.indexOf(path.text, check.configuration) >= 0;
    for (Type type : method.parameterTypes) {
      Class<?> element = DeclaredPath.elementType(type);
      if (plainParameter && element != null && path.steps.get(0).ofClass(element) != null) {
        check.mistake(ownVersions());
      }
    }
    return new VersionRule(true, guarded.column(), path, check);
  }

  /** MyBatis Dynamic SQL passes a rendered statement, which has no properties of the row. */
  private static boolean takesOnlyAStatement(MapperMethodInfo method) {
    return method.passesArgumentBare()
        && MapperMethodInfo.erase(method.parameterTypes[0]).getName().startsWith(DYNAMIC_SQL);
  }

  public static String ownVersions() {
    return "The elements of its collection have their own versions, which one statement's count cannot check."
        + " Write the SQL for one element, without <foreach>, and mark the parameter @Each.";
  }

  /** Returns null if there is no check, or if only the rendered SQL can tell. */
  @Nullable Version read(MappedStatement statement, @Nullable Object parameter) {
    if (path == null) {
      return null;
    }
    PropertyPath.Slot slot = path.locate(parameter);
    Object value = slot == null ? null : slot.get();
    if (slot == null
        || slot.property() == null
        || slot.holder() instanceof ParamMap
        || sharesObjects(statement)) {
      return Version.of(value, null, null, path.text);
    }
    return Version.of(value, slot.holder(), slot.property(), path.text);
  }

  /** Raising a shared object would give its other readers the new version with their old data. */
  private boolean sharesObjects(MappedStatement statement) {
    Boolean known = sharesObjects;
    if (known == null) {
      known = SecondLevelCache.sharesObjects(SecondLevelCache.of(statement));
      sharesObjects = known;
    }
    return known;
  }

  Version readFromSql(VersionedSql sql, RenderedStatement own) {
    if (sql.boundVersion() < 0) {
      throw new InvalidGuardException(
          "The statement binds no value to "
              + column
              + ", so there is nothing to check. Add the version that was read to its WHERE.");
    }
    return Version.of(own.value(sql.boundVersion()), null, null, column);
  }

  /** The splice of a statement with static SQL, if a call has made it already. */
  @SuppressWarnings("ReferenceEquality") // Only the very same text is sure to need no new splice.
  @Nullable Spliced known(MappedStatement statement, Syntax syntax) {
    Spliced known = fixed;
    return known != null
            && known.syntax == syntax
            && known.ownSql == MyBatisInternals.staticSql(statement.getSqlSource())
        ? known
        : null;
  }

  Spliced splice(MappedStatement statement, BoundSql bound, Syntax syntax, SharedState shared) {
    String text = bound.getSql();
    List<ParameterMapping> own = bound.getParameterMappings();
    GuardedSql guarded = guarded(bound, syntax, shared);
    VersionedSql sql = guarded.sql;
    BoundValues.requireCount(bound, sql.placeholders(), "Its SQL");
    int[] sources = sql.write().sources();
    List<ParameterMapping> mappings = new ArrayList<>(sources.length);
    for (int source : sources) {
      boolean expected =
          source == Splice.VERSION
              || (path != null && own.get(source).getProperty().equals(PLUS_ORIGINAL));
      mappings.add(expected ? versionMapping : own.get(source));
    }
    Spliced spliced = new Spliced(text, own, syntax, guarded, mappings);
    // The mappings of dynamic SQL may hold the caller's values.
    if (fixed == null && text.equals(MyBatisInternals.staticSql(statement.getSqlSource()))) {
      fixed = spliced;
    }
    return spliced;
  }

  private GuardedSql guarded(BoundSql bound, Syntax syntax, SharedState shared) {
    String text = bound.getSql();
    int slot = text.length() % recent.length;
    Recent known = recent[slot];
    if (known != null && known.syntax == syntax && known.text.equals(text)) {
      return known.guarded;
    }
    GuardedSql guarded =
        shared.sqlCache.get(
            this, syntax, text, () -> spliceNew(bound, syntax, shared.configuration));
    if (text.length() <= MAX_RECENT_CHARS) {
      recent[slot] = new Recent(text, syntax, guarded);
    }
    return guarded;
  }

  private GuardedSql spliceNew(BoundSql bound, Syntax syntax, Configuration configuration) {
    if (path != null) {
      String suffix = "." + path.lastName();
      for (ParameterMapping mapping : bound.getParameterMappings()) {
        String property = mapping.getProperty();
        if (property.endsWith(suffix)
            && !property.equals(path.text)
            && BoundValues.isOfLoopElement(configuration, bound, property)) {
          throw new InvalidGuardException(ownVersions());
        }
      }
    }
    return read(bound.getSql(), syntax, false);
  }

  /** Reads SQL that has passed the other plugins. Null for a statement that is not our write. */
  @Nullable GuardedSql recognise(String sent, Syntax syntax, SharedState shared) {
    return shared
        .sqlCache
        .<Optional<GuardedSql>>get(
            asSent,
            syntax,
            sent,
            () -> {
              try {
                GuardedSql read = read(sent, syntax, true);
                return Optional.of(read)
                    .filter(own -> checks ? own.sql.checksByHand() : own.sql.assignsVersion());
              } catch (UnsafeSqlException anotherStatement) {
                return Optional.empty();
              }
            })
        .orElse(null);
  }

  /** Checks the table of a statement before any call. */
  public void verifyTable(
      String sql, boolean requireColumn, SessionConnection connection, MappedStatement statement)
      throws SQLException {
    GuardedSql guarded = read(sql, connection.dialect().syntax(), false);
    if (requireColumn
        || connection.verify(
            statement,
            guarded.sql.table(),
            table -> table != null && table.column(guarded.sql.column()) != null)) {
      guarded.facts(connection.database(), connection, statement);
    }
  }

  private GuardedSql read(String sql, Syntax syntax, boolean spliced) {
    return new GuardedSql(
        checks ? VersionedSql.guard(sql, syntax, column) : VersionedSql.bump(sql, syntax, column),
        checks,
        spliced,
        review == null ? null : review.assumed());
  }
}
