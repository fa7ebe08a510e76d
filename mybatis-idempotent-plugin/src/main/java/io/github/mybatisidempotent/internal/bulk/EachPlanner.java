package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.InsertIfAbsent;
import io.github.mybatisidempotent.VersionGuarded;
import io.github.mybatisidempotent.internal.mapper.DeclaredPath;
import io.github.mybatisidempotent.internal.mapper.MapperMethodInfo;
import io.github.mybatisidempotent.internal.mapper.MethodCheck;
import io.github.mybatisidempotent.internal.unique.UniqueRule;
import io.github.mybatisidempotent.internal.write.Request;
import io.github.mybatisidempotent.internal.write.Writer;
import java.util.stream.Stream;
import org.apache.ibatis.builder.StaticSqlSource;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.SqlCommandType;
import org.apache.ibatis.mapping.SqlSource;
import org.apache.ibatis.scripting.defaults.RawSqlSource;
import org.jspecify.annotations.Nullable;

/**
 * Finds the parameter whose elements are guarded one by one: the one with {@code @Each}, or else
 * the one whose elements hold the key of a {@code @DedupInsert}.
 */
public final class EachPlanner {
  private EachPlanner() {}

  /** Call before the other rules are planned, so that they see the type of an element. */
  public static @Nullable EachRule plan(MapperMethodInfo method, MethodCheck check) {
    boolean loops = method.marked.isEmpty();
    int index = loops ? loopedOver(method, check) : method.marked.first();
    if (index < 0) {
      return null;
    }
    if (method.marked.size() > 1) {
      check.mistake("It has @Each on two parameters. Pair them up in one collection.");
    }
    if (method.annotation(InsertIfAbsent.class) != null) {
      check.mistake(
          "@Each does not work with @InsertIfAbsent. Use @UniqueInsert or @DedupInsert, or call it once for each element.");
    }
    MappedStatement statement = check.statement();
    if (statement != null && statement.getSqlCommandType() == SqlCommandType.SELECT) {
      check.mistake(EachRule.NOT_FOR_SELECTS);
    }
    for (MapperMethodInfo overload : check.overloads) {
      Class<?> element =
          index < overload.parameterTypes.length
              ? DeclaredPath.elementType(overload.parameterTypes[index])
              : null;
      if (element == null) {
        check.mistake(
            loops
                ? "Only some of its overloads take a collection. Rename one."
                : "@Each is on a parameter that is neither a collection nor an array. Remove it.");
        return null;
      }
      overload.takeElementOf(index, element, loops);
    }
    return new EachRule(method, check);
  }

  /** Makes the writer of each call, for a method that has {@code @UniqueInsert} too. */
  public static Writer uniqueWriter(Request request, EachRule each, UniqueRule unique) {
    if (request.returned() != null) {
      throw request.plan().refusal(EachRule.NOT_FOR_SELECTS);
    }
    return new UniqueElementWriter(request, each, unique);
  }

  private static int loopedOver(MapperMethodInfo method, MethodCheck check) {
    DedupInsert dedup = method.annotation(DedupInsert.class);
    MappedStatement statement = check.statement();
    SqlSource sql = statement == null ? null : statement.getSqlSource();
    boolean cannotLoop = sql instanceof RawSqlSource || sql instanceof StaticSqlSource;
    if (dedup == null || cannotLoop || method.annotation(VersionGuarded.class) != null) {
      return -1;
    }
    return Stream.of(dedup.key())
        .mapToInt(key -> DeclaredPath.collectionOf(check.path(key), method, check.configuration))
        .max()
        .orElse(-1);
  }
}
