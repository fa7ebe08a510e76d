package io.github.mybatisidempotent.internal;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.InsertIfAbsent;
import io.github.mybatisidempotent.UniqueInsert;
import io.github.mybatisidempotent.VersionGuarded;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.ibatis.builder.StaticSqlSource;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.SqlCommandType;
import org.apache.ibatis.scripting.defaults.RawSqlSource;
import org.jspecify.annotations.Nullable;

/**
 * Finds the parameter whose elements are guarded one by one: the one with {@code @Each}, or else
 * the one whose elements hold the key of a {@code @DedupInsert}.
 */
final class EachPlanner {
  private EachPlanner() {}

  /** Call before the other rules are planned, so that they see the type of an element. */
  static @Nullable EachRule plan(Declaration method, Planner planner) {
    boolean loops = method.marked.isEmpty();
    int index = loops ? loopedOver(method, planner) : method.marked.first();
    if (index < 0) {
      return null;
    }
    if (method.marked.size() > 1) {
      planner.mistake("It has @Each on two parameters. Pair them up in one collection.");
    }
    if (method.annotation(UniqueInsert.class) != null
        || method.annotation(InsertIfAbsent.class) != null) {
      planner.mistake(
          "@Each does not work with @UniqueInsert or @InsertIfAbsent. Use @DedupInsert, or call it once for each element.");
    }
    MappedStatement statement = planner.statement();
    if (statement != null && statement.getSqlCommandType() == SqlCommandType.SELECT) {
      planner.mistake(EachRule.NOT_FOR_SELECTS);
    }
    for (Declaration overload : planner.overloads()) {
      Class<?> element =
          index < overload.parameterTypes.length
              ? DeclaredPath.elementType(overload.parameterTypes[index])
              : null;
      if (element == null) {
        planner.mistake(
            loops
                ? "Only some of its overloads take a collection. Rename one."
                : "@Each is on a parameter that is neither a collection nor an array. Remove it.");
        return null;
      }
      overload.takeElementOf(index, element, loops);
    }
    return new EachRule(method, planner);
  }

  private static int loopedOver(Declaration method, Planner planner) {
    DedupInsert dedup = method.annotation(DedupInsert.class);
    MappedStatement statement = planner.statement();
    boolean cannotLoop =
        statement != null
            && (statement.getSqlSource() instanceof RawSqlSource
                || statement.getSqlSource() instanceof StaticSqlSource);
    if (dedup == null || cannotLoop || method.annotation(VersionGuarded.class) != null) {
      return -1;
    }
    return Stream.of(dedup.key())
        .mapToInt(key -> holderOf(planner.path(key), method, planner))
        .max()
        .orElse(-1);
  }

  /** The collection whose elements the path leads into, or -1. */
  private static int holderOf(PropertyPath path, Declaration method, Planner planner) {
    PropertyPath.Step head = path.steps.get(0);
    List<Integer> declaring = new ArrayList<>();
    List<Integer> open = new ArrayList<>();
    for (int i = 0; i < method.parameterTypes.length; i++) {
      Class<?> element = DeclaredPath.elementType(method.parameterTypes[i]);
      if (head.name.equals(method.parameterName(i, planner.configuration))
          || head.name.equals("param" + (i + 1))
          || (method.passesArgumentBare() && EachRule.BARE_NAMES.contains(head.name))) {
        return element != null && head.index == null && path.steps.size() > 1 ? i : -1;
      }
      Class<?> type = element != null ? element : Declaration.erase(method.parameterTypes[i]);
      if (head.ofClass(type) != null) {
        declaring.add(i);
      } else if (DeclaredPath.isOpen(type)) {
        open.add(i);
      }
    }
    List<Integer> holders = declaring.isEmpty() ? open : declaring;
    return holders.size() == 1
            && DeclaredPath.elementType(method.parameterTypes[holders.get(0)]) != null
        ? holders.get(0)
        : -1;
  }
}
