package io.github.mybatisidempotent.internal.plugin;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.GroupCommit;
import io.github.mybatisidempotent.InsertIfAbsent;
import io.github.mybatisidempotent.UniqueInsert;
import io.github.mybatisidempotent.VersionIgnored;
import io.github.mybatisidempotent.internal.bulk.EachPlanner;
import io.github.mybatisidempotent.internal.bulk.EachRule;
import io.github.mybatisidempotent.internal.dedup.DedupRule;
import io.github.mybatisidempotent.internal.dedup.KeyTypes;
import io.github.mybatisidempotent.internal.group.GroupRule;
import io.github.mybatisidempotent.internal.mapper.FlexMethods;
import io.github.mybatisidempotent.internal.mapper.MapperMethodInfo;
import io.github.mybatisidempotent.internal.mapper.MethodCheck;
import io.github.mybatisidempotent.internal.mybatis.DerivedStatement;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import io.github.mybatisidempotent.internal.sql.Statements;
import io.github.mybatisidempotent.internal.sql.UnsafeSqlException;
import io.github.mybatisidempotent.internal.unique.IfAbsentRule;
import io.github.mybatisidempotent.internal.unique.IfAbsentRules;
import io.github.mybatisidempotent.internal.unique.UniqueRule;
import io.github.mybatisidempotent.internal.version.VersionRule;
import io.github.mybatisidempotent.internal.write.DirectWriter;
import io.github.mybatisidempotent.internal.write.Plan;
import io.github.mybatisidempotent.internal.write.Request;
import io.github.mybatisidempotent.internal.write.RowRule;
import io.github.mybatisidempotent.internal.write.Writer;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.SqlCommandType;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/** Turns the annotated methods of one configuration into plans. Not thread-safe. */
final class Planner {
  /** Picks the writer for a call. */
  interface Writers {
    Writer of(Request request);
  }

  /** A method's plan, and the way that its calls are written. */
  record Planned(
      Plan plan,
      Writers writers,
      boolean locks,
      @Nullable EachRule each,
      MapperMethodInfo method,
      MethodCheck check) {
    Planned with(Plan other) {
      return new Planned(other, writers, locks, each, method, check);
    }
  }

  /** The ids of the statements that have {@code @VersionIgnored}. */
  final Set<String> ignored = new HashSet<>();

  final Set<String> mistakes = new TreeSet<>();
  final KeyTypes keyTypes = new KeyTypes();
  private final Configuration configuration;
  private final IfAbsentRules ifAbsentRules = new IfAbsentRules();

  Planner(Configuration configuration) {
    this.configuration = configuration;
  }

  /** Adds each annotated method under its statement's id. */
  void plan(Class<?> mapper, Map<String, Planned> plans) {

    MapperMethodInfo.annotatedIn(mapper)
        .forEach(
            (method, overloads) -> {
              MethodCheck check =
                  new MethodCheck(configuration, mapper, method, overloads, mistakes);
              if (overloads.stream().anyMatch(each -> each.hasBody() && each.isAnnotated())) {
                check.mistake(
                    "It is a default or static method, which has no SQL. Move the annotation to the method that it calls.");
              }
              FlexMethods.check(mapper, overloads, check);
              check.overloads.stream()
                  .filter(MapperMethodInfo::isAnnotated)
                  .findFirst()
                  .filter(first -> needsPlan(first, check))
                  .ifPresent(first -> plans.put(check.id, plan(first, check)));
            });
  }

  private boolean needsPlan(MapperMethodInfo method, MethodCheck check) {
    if (!check.overloads.stream().allMatch(method::agreesWith)) {
      check.mistake(
          "Its overloads share one statement but differ in their annotations. Annotate them alike, or rename one.");
    }
    if (method.annotation(VersionIgnored.class) == null) {
      return true;
    }
    ignored.add(check.id);
    return method.annotationCount() > 1 || !method.marked.isEmpty();
  }

  private Planned plan(MapperMethodInfo method, MethodCheck check) {
    checkStatement(check);
    EachRule each = EachPlanner.plan(method, check);
    DedupInsert dedup = method.annotation(DedupInsert.class);
    Plan plan =
        new Plan(
            check.name,
            VersionRule.plan(method, check),
            dedup == null ? null : new DedupRule(dedup, check, keyTypes),
            RowRule.plan(method, check));
    boolean groups = method.annotation(GroupCommit.class) != null;
    int others = method.annotationCount() - (ignored.contains(check.id) ? 1 : 0) - (groups ? 1 : 0);
    if (plan.version != null && ignored.contains(check.id)) {
      check.mistake("It has @VersionIgnored and a version annotation. Keep one.");
    }
    if (each != null && method.annotation(UniqueInsert.class) == null) {
      return new Planned(plan, each::writer, false, each, method, check);
    }
    UniqueInsert unique = method.annotation(UniqueInsert.class);
    InsertIfAbsent ifAbsent = method.annotation(InsertIfAbsent.class);
    if ((unique != null || ifAbsent != null) && others > 1) {
      check.mistake(
          (unique != null ? "@UniqueInsert" : "@InsertIfAbsent")
              + " decides alone whether a row is written, and the method has another of our annotations. Keep one.");
    }
    if (unique != null) {
      UniqueRule rule = new UniqueRule(unique, check);
      Writers writers =
          each == null ? rule::writer : request -> EachPlanner.uniqueWriter(request, each, rule);
      return new Planned(plan, writers, false, each, method, check);
    }
    if (ifAbsent != null) {
      IfAbsentRule rule = new IfAbsentRule(ifAbsent, check, ifAbsentRules);
      ifAbsentRules.add(rule);
      return new Planned(plan, rule::writer, true, null, method, check);
    }
    Writers writers = groups ? new GroupRule(check.name, configuration)::writer : DirectWriter::new;
    return new Planned(plan, writers, false, null, method, check);
  }

  private void checkStatement(MethodCheck check) {
    MappedStatement statement = check.statement();
    if (statement == null) {

      return;
    }
    check.verify(() -> DerivedStatement.checkType(statement));
    if (statement.getSqlCommandType() == SqlCommandType.SELECT
        && !writes(statement, check.sample())) {
      check.mistake(
          "It is a select, and only writes can be protected. Remove the annotation; if its dynamic SQL does write, set affectData.");
    }
  }

  /** UPDATE ... RETURNING is written as a select. */
  private static boolean writes(MappedStatement select, @Nullable BoundSql sample) {
    try {
      return sample == null
          ? MyBatisInternals.isDirtySelect(select)
          : Statements.isWrite(Statements.verb(sample.getSql()));
    } catch (UnsafeSqlException e) {
      return MyBatisInternals.isDirtySelect(select);
    }
  }
}
