package io.github.mybatisidempotent.internal;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.sql.Statements;
import io.github.mybatisidempotent.internal.sql.Syntax;
import io.github.mybatisidempotent.internal.sql.UnsafeSqlException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.SqlCommandType;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/**
 * Turns one annotated method into a plan, and notes every mistake that shows without a database.
 */
final class Planner {
  final Configuration configuration;
  private final Class<?> mapper;
  private final String id;
  private final String name;
  private final List<Declaration> overloads;
  private final Set<String> mistakes;

  private Planner(
      Configuration configuration,
      Class<?> mapper,
      String method,
      List<Declaration> overloads,
      Set<String> mistakes) {
    this.configuration = configuration;
    this.mapper = mapper;
    this.id = mapper.getName() + "." + method;
    this.name = mapper.getSimpleName() + "." + method;
    this.overloads = overloads.stream().filter(overload -> !overload.hasBody()).toList();
    this.mistakes = mistakes;
  }

  static void plan(
      Configuration configuration, Class<?> mapper, Map<String, Plan> plans, Set<String> mistakes) {
    Declaration.annotatedIn(mapper)
        .forEach(
            (method, declarations) -> {
              Planner planner = new Planner(configuration, mapper, method, declarations, mistakes);
              if (declarations.stream().anyMatch(d -> d.hasBody() && d.isAnnotated())) {
                planner.mistake(
                    "It is a default or static method, which has no SQL. Move the annotation to the method that it calls.");
              }
              if (planner.overloads.stream().anyMatch(Declaration::isAnnotated)) {
                plans.put(planner.id, planner.plan());
              }
            });
  }

  private Plan plan() {
    Declaration method =
        overloads.stream().filter(Declaration::isAnnotated).findFirst().orElseThrow();
    if (!overloads.stream().allMatch(method::agreesWith)) {
      mistake(
          "Its overloads share one statement but differ in their annotations. Annotate them alike, or rename one.");
    }
    MappedStatement statement = statement();
    if (statement != null) {
      check(() -> DerivedStatement.checkType(statement));
      if (statement.getSqlCommandType() == SqlCommandType.SELECT && !writes(statement)) {
        mistake(
            "It is a select, and only writes can be protected. Remove the annotation; if its dynamic SQL does write, set affectData.");
      }
    }
    if (statement == null) {
      checkParents(mapper, method);
    }
    DedupInsert dedup = method.annotation(DedupInsert.class);
    EachRule each = EachPlanner.plan(method, this);
    return new Plan(
        name,
        VersionRule.plan(method, this),
        dedup == null ? null : new DedupRule(dedup, this),
        each != null ? each : InsertScheme.plan(method, this));
  }

  /**
   * MyBatis may run a parent's statement for the method, and the executor sees only that one's id.
   */
  private void checkParents(Class<?> type, Declaration method) {
    String methodName = method.method.getName();
    for (Class<?> parent : type.getInterfaces()) {
      if (!configuration.hasStatement(parent.getName() + "." + methodName, false)) {
        checkParents(parent, method);
      } else if (Declaration.annotatedIn(parent).getOrDefault(methodName, List.of()).stream()
          .noneMatch(method::agreesWith)) {
        mistake(
            "Its SQL belongs to "
                + parent.getSimpleName()
                + ", whose method is not annotated alike. Put the annotation there.");
      }
    }
  }

  void mistake(String problem) {
    mistakes.add(name + ": " + problem);
  }

  void check(Runnable check) {
    try {
      check.run();
    } catch (InvalidGuardException | UnsafeSqlException e) {
      mistake(String.valueOf(e.getMessage()));
    }
  }

  List<Declaration> overloads() {
    return overloads;
  }

  /** Plans a path, and gives its declared type to {@code typeCheck} wherever that is known. */
  PropertyPath path(String text, Consumer<Class<?>> typeCheck) {
    PropertyPath path = path(text);
    for (Declaration overload : overloads) {
      check(() -> DeclaredPath.typeOf(path, overload, configuration).ifPresent(typeCheck));
    }
    return path;
  }

  /** Plans a path without checking it. */
  PropertyPath path(String text) {
    return new PropertyPath(
        text,
        configuration,
        !overloads.stream().allMatch(Declaration::passesArgumentBare),
        head -> overloads.stream().anyMatch(overload -> namesBareArgument(head, overload)));
  }

  /** Without -parameters a bare argument has no name, but the SQL's placeholder gives it one. */
  private boolean namesBareArgument(String head, Declaration overload) {
    if (!overload.passesArgumentBare()) {
      return false;
    }
    if (head.equals(overload.parameterName(0, configuration)) || head.equals("param1")) {
      return true;
    }
    if (overload.each >= 0 && EachRule.BARE_NAMES.contains(head)) {
      return true;
    }
    BoundSql sample =
        PropertyPath.isValue(Declaration.erase(overload.parameterTypes[0]))
            ? sample(statement())
            : null;
    return sample != null
        && sample.getParameterMappings().stream()
            .anyMatch(mapping -> mapping.getProperty().equals(head));
  }

  /** Null while MyBatis is still reading the mapper; calls check the statement again. */
  @Nullable MappedStatement statement() {
    return configuration.hasStatement(id, false)
        ? configuration.getMappedStatement(id, false)
        : null;
  }

  /** UPDATE ... RETURNING is written as a select. */
  private static boolean writes(MappedStatement select) {
    BoundSql sample = sample(select);
    try {
      return sample == null
          ? select.isDirtySelect()
          : DedupRule.isWrite(Statements.verb(sample.getSql(), Syntax.POSTGRESQL));
    } catch (UnsafeSqlException e) {
      return select.isDirtySelect();
    }
  }

  /** The SQL for no arguments, or null if it cannot be rendered without them. */
  private static @Nullable BoundSql sample(@Nullable MappedStatement statement) {
    try {
      return statement == null ? null : statement.getBoundSql(null);
    } catch (RuntimeException e) {
      return null;
    }
  }
}
