package io.github.mybatisidempotent.internal;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.VersionBumped;
import io.github.mybatisidempotent.VersionGuarded;
import io.github.mybatisidempotent.internal.sql.Syntax;
import io.github.mybatisidempotent.internal.sql.VersionedSql;
import java.lang.reflect.Type;
import java.util.stream.IntStream;
import org.apache.ibatis.binding.MapperMethod.ParamMap;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.ParameterMapping;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/** What {@code @VersionGuarded} or {@code @VersionBumped} asks of one method. Thread-safe. */
final class VersionRule {
  private static final String DYNAMIC_SQL = "org.mybatis.dynamic.sql.";

  private record Spliced(String sql, Syntax syntax, VersionedSql result) {}

  /** False if the version is only raised. */
  final boolean checks;

  private final String column;

  /** Null if there is no check, or if the statement itself binds the version. */
  private final @Nullable PropertyPath path;

  /** Most methods always render the same SQL, and so skip the shared cache. */
  private volatile @Nullable Spliced latest;

  private volatile @Nullable Boolean sharesObjects;

  private VersionRule(boolean checks, String column, @Nullable PropertyPath path, Planner planner) {
    this.checks = checks;
    this.column = column.strip();
    this.path = path;
    planner.check(() -> VersionedSql.checkColumn(this.column));
  }

  static @Nullable VersionRule plan(Declaration method, Planner planner) {
    VersionGuarded guarded = method.annotation(VersionGuarded.class);
    VersionBumped bumped = method.annotation(VersionBumped.class);
    if (guarded == null) {
      return bumped == null ? null : new VersionRule(false, bumped.column(), null, planner);
    }
    if (bumped != null) {
      planner.mistake("It has both @VersionGuarded and @VersionBumped. Keep one.");
    }
    if (takesOnlyAStatement(method) && !guarded.property().contains(".")) {
      return new VersionRule(true, guarded.column(), null, planner);
    }
    PropertyPath path = planner.path(guarded.property(), VersionType::checkDeclared);
    boolean plainParameter =
        IntStream.range(0, method.parameterTypes.length)
            .anyMatch(i -> method.parameterName(i, planner.configuration).equals(path.text));
    for (Type type : method.parameterTypes) {
      Class<?> element = DeclaredPath.elementType(type);
      if (plainParameter && element != null && path.steps.get(0).ofClass(element) != null) {
        planner.mistake(ownVersions());
      }
    }
    return new VersionRule(true, guarded.column(), path, planner);
  }

  /** MyBatis Dynamic SQL passes a rendered statement, which has no properties of the row. */
  private static boolean takesOnlyAStatement(Declaration method) {
    return method.passesArgumentBare()
        && Declaration.erase(method.parameterTypes[0]).getName().startsWith(DYNAMIC_SQL);
  }

  private static String ownVersions() {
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
    return MyBatisPlusLocker.seeThrough(
        Version.of(value, slot.holder(), slot.property(), path.text), statement, parameter, column);
  }

  /** Raising a shared object would give its other readers the new version with their old data. */
  private boolean sharesObjects(MappedStatement statement) {
    Boolean known = sharesObjects;
    if (known == null) {
      known = SharedCache.sharesObjects(SharedCache.of(statement));
      sharesObjects = known;
    }
    return known;
  }

  Version readFromSql(VersionedSql sql, BoundSql bound, Configuration configuration) {
    if (sql.boundVersion() < 0) {
      throw new InvalidGuardException(
          "The statement binds no value to "
              + column
              + ", so there is nothing to check. Add the version that was read to its WHERE.");
    }
    return Version.of(
        BoundValues.read(configuration, bound, sql.boundVersion()), null, null, column);
  }

  VersionedSql splice(BoundSql bound, Syntax syntax, Guards guards) {
    String sql = bound.getSql();
    Spliced known = latest;
    if (known != null && known.syntax == syntax && known.sql.equals(sql)) {
      return known.result;
    }
    VersionedSql result =
        guards.sqlCache.get(
            this, syntax, sql, () -> spliceNew(bound, syntax, guards.configuration));
    if (known == null && sql.length() <= SqlCache.MAX_SQL_CHARS) {
      latest = new Spliced(sql, syntax, result);
    }
    return result;
  }

  private VersionedSql spliceNew(BoundSql bound, Syntax syntax, Configuration configuration) {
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
    return checks
        ? VersionedSql.guard(bound.getSql(), syntax, column)
        : VersionedSql.bump(bound.getSql(), syntax, column);
  }
}
