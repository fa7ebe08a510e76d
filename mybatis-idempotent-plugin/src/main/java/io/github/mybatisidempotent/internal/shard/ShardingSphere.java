package io.github.mybatisidempotent.internal.shard;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.jdbc.BoundStatement;
import io.github.mybatisidempotent.internal.sql.Splice;
import io.github.mybatisidempotent.internal.transaction.Routing.Node;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.ibatis.io.Resources;
import org.jspecify.annotations.Nullable;

/**
 * One logical connection of ShardingSphere-JDBC. It has no public way to tell where a statement
 * goes (PREVIEW is for its proxy only), so this asks its own router and statements.
 */
final class ShardingSphere {
  private static final String ROOT = "org.apache.shardingsphere.";

  /** Empty without ShardingSphere on the class path. Release 4 is known only to be refused. */
  private static final Class<?>[] CONNECTION_TYPES =
      Stream.of(
              "driver.jdbc.core.connection.ShardingSphereConnection",
              "shardingjdbc.jdbc.core.connection.ShardingConnection")
          .flatMap(name -> installed(ROOT + name))
          .toArray(Class<?>[]::new);

  private final Connection logical;
  private final Reflected own;
  private @Nullable Copies copies;

  private ShardingSphere(Connection logical) {
    this.logical = logical;
    this.own = new Reflected(logical);
  }

  /** Returns null for any other connection. */
  static @Nullable ShardingSphere behind(Connection connection) throws SQLException {
    for (Class<?> type : CONNECTION_TYPES) {
      if (connection.isWrapperFor(type)) {
        return new ShardingSphere((Connection) connection.unwrap(type));
      }
    }
    return null;
  }

  /** The shards' database product. JDBC's metadata would borrow a connection to a random one. */
  String product() throws SQLException {
    try {
      return storageUnits().elements().get(0).get("StorageType", "Type").text();
    } catch (InvalidGuardException otherRelease) {
      // A version guard needs no more than this, so it works on any release.
      return logical.getMetaData().getDatabaseProductName();
    }
  }

  /** The names, in lower case, of the tables whose rows are split over several databases. */
  Set<String> splitTables() throws SQLException {
    Set<String> names = new HashSet<>();
    for (Reflected rule : rules("sharding.rule.ShardingRule")) {
      for (Reflected table : rule.get("ShardingTables").elements()) {
        if (table.get("ActualDataSourceNames").elements().size() > 1) {
          names.add(table.get("LogicTable").text().toLowerCase(Locale.ROOT));
        }
      }
    }
    return names;
  }

  /**
   * For each value, where a write to the table's rows with that value in the column would go. Null
   * stands for any value. Nothing is sent, and no connection is borrowed.
   */
  List<List<Node>> route(String table, String column, List<@Nullable Object> values)
      throws SQLException {
    String anyRow = "DELETE FROM " + table;
    Map<@Nullable Object, List<Node>> known = new HashMap<>();
    if (values.contains(null)) {
      try (PreparedStatement all = logical.prepareStatement(anyRow)) {
        known.put(null, route(all, table));
      }
    }
    if (!known.keySet().containsAll(values)) {
      try (PreparedStatement some =
          logical.prepareStatement(anyRow + " WHERE " + column + " = ?")) {
        for (Object value : values) {
          if (!known.containsKey(value)) {
            some.setObject(1, value);
            known.put(value, route(some, table));
          }
        }
      }
    }
    return values.stream().map(value -> requireNonNull(known.get(value))).toList();
  }

  /** Where the query would go. All replicas and copies of a table go by one name. */
  List<Node> groups(Splice query, BoundStatement values) throws SQLException {
    try (PreparedStatement statement = logical.prepareStatement(query.sql())) {
      values.bind(statement, query.sources());
      List<Node> nodes = new ArrayList<>();
      for (Reflected unit : routeUnits(statement)) {
        nodes.add(copies().nodeOf(unit));
      }
      return nodes;
    }
  }

  private Copies copies() throws SQLException {
    if (copies == null) {
      copies =
          new Copies(
              rules("broadcast.rule.BroadcastRule"),
              rules("readwritesplitting.rule.ReadwriteSplittingRule"));
    }
    return copies;
  }

  private List<Reflected> rules(String type) throws SQLException {
    return database().get("RuleMetaData", "Rules").elements().stream()
        .filter(rule -> rule.value().getClass().getName().equals(ROOT + type))
        .toList();
  }

  /** The connection on which the logical one runs a single write to that data source. */
  Connection connection(String dataSource) throws SQLException {
    own.call("beginTransactionIfNeededWhenAutoCommitFalse");
    Reflected mode =
        own.constant(ROOT + "infra.executor.sql.execute.engine.ConnectionMode", "MEMORY_STRICTLY");
    Reflected connections =
        own.get("DatabaseConnectionManager")
            .call("getConnections", databaseName(), dataSource, 0, 1, mode.value());
    return (Connection) connections.elements().get(0).value();
  }

  /** The driver's own connections on which a statement has just run. */
  Set<Connection> usedBy(Statement statement) throws SQLException {
    Set<Connection> used = Collections.newSetFromMap(new IdentityHashMap<>());
    Reflected unwrapped =
        own.unwrap(statement, ROOT + "driver.jdbc.adapter.AbstractStatementAdapter");
    for (Reflected routed : unwrapped.get("RoutedStatements").elements()) {
      used.add(((Statement) routed.value()).getConnection().unwrap(Connection.class));
    }
    return used;
  }

  /**
   * Call before setting a savepoint. A shard that joins the transaction later is given only the
   * latest one, so if the caller has set one, every shard has to join now.
   */
  void spreadSavepoint() throws SQLException {
    Reflected replayed =
        own.get("DatabaseConnectionManager")
            .field("methodInvocationRecorder")
            .field("methodInvocations");
    if (((Map<?, ?>) replayed.value()).containsKey("setSavepoint")) {
      for (Object dataSource : ((Map<?, ?>) storageUnits().value()).keySet()) {
        connection((String) dataSource);
      }
    }
  }

  private List<Reflected> routeUnits(PreparedStatement statement) throws SQLException {
    Reflected query = new Reflected(statement).call("createQueryContext");
    Reflected database = query.get("UsedDatabase");
    Reflected router =
        own.create(
            ROOT + "infra.route.engine.SQLRouteEngine",
            database.get("RuleMetaData", "Rules").value(),
            query.get("MetaData", "Props").value());
    Object globalRules = query.get("MetaData", "GlobalRuleMetaData").value();
    return router
        .call("route", query.value(), globalRules, database.value())
        .get("RouteUnits")
        .elements();
  }

  private List<Node> route(PreparedStatement statement, String table) throws SQLException {
    List<Node> nodes = new ArrayList<>();
    for (Reflected unit : routeUnits(statement)) {
      List<Reflected> tables = unit.get("TableMappers").elements();
      nodes.add(
          new Node(
              unit.get("DataSourceMapper", "ActualName").text(),
              tables.isEmpty() ? table : tables.get(0).get("ActualName").text()));
    }
    return nodes;
  }

  /** Two data sources may have logical databases of one name, but never one context. */
  String name() throws SQLException {
    try {
      return databaseName() + "@" + System.identityHashCode(own.get("ContextManager").value());
    } catch (InvalidGuardException otherRelease) {
      return String.valueOf(logical.getCatalog());
    }
  }

  private String databaseName() throws SQLException {
    return own.get("CurrentDatabaseName").text();
  }

  private Reflected database() throws SQLException {
    return own.get("ContextManager").call("getDatabase", databaseName());
  }

  private Reflected storageUnits() throws SQLException {
    return database().get("ResourceMetaData", "StorageUnits");
  }

  private static Stream<Class<?>> installed(String name) {
    try {
      return Stream.of(Resources.classForName(name));
    } catch (ClassNotFoundException e) {
      return Stream.empty();
    }
  }
}
