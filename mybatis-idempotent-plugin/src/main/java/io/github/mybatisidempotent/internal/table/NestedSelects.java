package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import io.github.mybatisidempotent.internal.mybatis.StatementIds;
import io.github.mybatisidempotent.internal.sql.TableWrite;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.ResultMapping;
import org.apache.ibatis.session.Configuration;

/** Finds the writes that a result map would run as nested selects, which go round every plugin. */
final class NestedSelects {
  private NestedSelects() {}

  /** {@code annotated} has the ids of the statements that have one of our annotations. */
  static List<String> mistakes(
      Configuration configuration, Set<String> annotated, GuardedTables tables, Findings findings) {
    if (annotated.isEmpty() && tables.all.isEmpty()) {
      return List.of();
    }
    return MyBatisInternals.resultMaps(configuration)
        .flatMap(map -> map.getResultMappings().stream())
        .map(ResultMapping::getNestedQueryId)
        .filter(Objects::nonNull)
        .distinct()
        .map(id -> StatementIds.find(configuration, id))
        .filter(Objects::nonNull)
        .filter(
            nested -> annotated.contains(nested.getId()) || writesGuarded(nested, tables, findings))
        .map(
            nested ->
                StatementIds.nameOf(nested.getId())
                    + ": It writes, and a result map runs it as a nested select, which no plugin sees. Call it by itself.")
        .toList();
  }

  private static boolean writesGuarded(
      MappedStatement statement, GuardedTables tables, Findings findings) {
    return !tables.ignores(statement)
        && findings.mayWrite(statement)
        && findings.sketches(statement).stream()
            .flatMap(sketch -> sketch.writes().stream())
            .map(TableWrite::table)
            .anyMatch(
                written -> tables.all.stream().anyMatch(table -> table.name().mayBe(written)));
  }
}
