package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.ibatis.mapping.ResultMapping;
import org.apache.ibatis.session.Configuration;

/** Finds what the application's classes call the version of each declared table. */
final class VersionProperties {
  private record Mapped(Class<?> type, String column, String property) {}

  private final Entities entities;
  private final List<Mapped> mapped = new ArrayList<>();

  VersionProperties(Configuration configuration, Entities entities, List<GuardedTable> declared) {
    this.entities = entities;
    Set<String> columns =
        declared.stream()
            .map(table -> ColumnNames.bare(table.column()))
            .collect(Collectors.toSet());
    if (columns.isEmpty()) {
      return;
    }
    MyBatisInternals.resultMaps(configuration)
        .forEach(
            map -> {
              for (ResultMapping each : map.getResultMappings()) {
                if (each.getColumn() != null
                    && each.getProperty() != null
                    && each.getProperty().indexOf('.') < 0
                    && each.getNestedQueryId() == null
                    && columns.contains(ColumnNames.bare(each.getColumn()))) {
                  mapped.add(new Mapped(map.getType(), each.getColumn(), each.getProperty()));
                }
              }
            });
  }

  /**
   * The declared property, then those of its entities and of its classes' result maps. A subclass
   * may have another table's version too, and so comes last.
   */
  List<String> of(GuardedTable table) {
    Set<String> names = new LinkedHashSet<>(table.properties());
    for (Entity entity : entities.all()) {
      if (table.name().mayBe(entity.table()) || entity.isOf(table.name(), table)) {
        Optional.ofNullable(entity.properties().get(ColumnNames.bare(table.column())))
            .ifPresent(names::add);
      }
    }
    mapped.stream()
        .filter(each -> table.hasColumn(each.column))
        .filter(each -> ClassNames.mayBeOf(each.type, table.name()))
        .sorted(
            Comparator.comparing(
                each -> ClassNames.tableOf(each.type, List.of(table.name())) == null))
        .forEach(each -> names.add(each.property));
    return List.copyOf(names);
  }
}
