package io.github.mybatisidempotent.internal.shard;

import io.github.mybatisidempotent.internal.transaction.Routing.Node;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Gives one name to the places where ShardingSphere keeps the same rows. */
final class Copies {
  private final Set<String> broadcast = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);

  /** The rules name a group of replicas, where a hint names its primary. */
  private final Map<String, String> primaries = new HashMap<>();

  Copies(List<Reflected> broadcastRules, List<Reflected> splittingRules) throws SQLException {
    for (Reflected rule : broadcastRules) {
      rule.get("Tables").elements().forEach(table -> broadcast.add(table.text()));
    }
    for (Reflected rule : splittingRules) {
      for (Reflected group : rule.get("DataSourceRuleGroups").elements()) {
        primaries.put(group.get("Name").text(), group.get("WriteDataSource").text());
      }
    }
  }

  /** Takes one unit of a query's route, which may lead to any one of the copies. */
  Node nodeOf(Reflected unit) throws SQLException {
    List<Reflected> tables = unit.get("TableMappers").elements();
    boolean everywhere = !tables.isEmpty();
    // A hint leaves the tables unmapped, so only those count whose names change.
    Set<String> renamed = new TreeSet<>();
    for (Reflected table : tables) {
      String name = table.get("LogicName").text();
      String actual = table.get("ActualName").text();
      everywhere &= broadcast.contains(name);
      if (!actual.equalsIgnoreCase(name)) {
        renamed.add(actual);
      }
    }
    String dataSource = unit.get("DataSourceMapper", "LogicName").text();
    return everywhere
        ? Node.WHOLE
        : new Node(primaries.getOrDefault(dataSource, dataSource), String.join(",", renamed));
  }
}
