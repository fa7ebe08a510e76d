package io.github.mybatisidempotent.internal.mapper;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.mybatis.MapperInternals;
import io.github.mybatisidempotent.internal.mybatis.StatementIds;
import io.github.mybatisidempotent.internal.sql.UnsafeSqlException;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/**
 * One annotated method while it is planned. It notes every mistake that shows without a database.
 */
public final class MethodCheck {

  public final Configuration configuration;
  public final String id;
  public final String name;
  public final List<MapperMethodInfo> overloads;
  private final Set<String> mistakes;

  public MethodCheck(
      Configuration configuration,
      Class<?> mapper,
      String method,
      List<MapperMethodInfo> overloads,
      Set<String> mistakes) {
    this.configuration = configuration;
    this.id = mapper.getName() + "." + method;
    this.name = mapper.getSimpleName() + "." + method;
    this.overloads = overloads.stream().filter(overload -> !overload.hasBody()).toList();
    this.mistakes = mistakes;
  }

  public void mistake(String problem) {
    mistakes.add(name + ": " + problem);
  }

  public void verify(Runnable check) {
    try {
      check.run();
    } catch (InvalidGuardException | UnsafeSqlException e) {
      mistake(String.valueOf(e.getMessage()));
    }
  }

  /** Plans a path, and gives its declared type to {@code typeCheck} wherever that is known. */
  public PropertyPath path(String text, Consumer<Class<?>> typeCheck) {
    PropertyPath path = path(text);
    for (MapperMethodInfo overload : overloads) {
      verify(() -> DeclaredPath.typeOf(path, overload, configuration).ifPresent(typeCheck));
    }
    return path;
  }

  /** Plans a path without checking it. */
  public PropertyPath path(String text) {
    return new PropertyPath(
        text,
        configuration,
        !overloads.stream().allMatch(MapperMethodInfo::passesArgumentBare),
        head -> overloads.stream().anyMatch(overload -> namesBareArgument(head, overload)));
  }

  /** Without -parameters a bare argument has no name, but the SQL's placeholder gives it one. */
  private boolean namesBareArgument(String head, MapperMethodInfo overload) {
    if (!overload.passesArgumentBare()) {
      return false;
    }
    if (overload.indexOf(head, configuration) == 0) {
      return true;
    }
    if (overload.each >= 0 && DeclaredPath.BARE_NAMES.contains(head)) {
      return true;
    }
    BoundSql sample =
        PropertyPath.isValue(MapperMethodInfo.erase(overload.parameterTypes[0])) ? sample() : null;
    return sample != null
        && sample.getParameterMappings().stream()
            .anyMatch(mapping -> mapping.getProperty().equals(head));
  }

  /**
   * Null while MyBatis or tk.mybatis is still reading the mapper; calls check the statement again.
   */
  public @Nullable MappedStatement statement() {
    MappedStatement statement = StatementIds.find(configuration, id);
    return statement == null || MapperInternals.isTemplate(statement) ? null : statement;
  }

  /** The SQL for no arguments, or null if it cannot be rendered without them. */
  public @Nullable BoundSql sample() {
    MappedStatement statement = statement();
    try {
      return statement == null ? null : statement.getBoundSql(null);
    } catch (RuntimeException e) {
      return null;
    }
  }
}
