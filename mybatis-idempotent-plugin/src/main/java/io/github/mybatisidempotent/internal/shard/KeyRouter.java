package io.github.mybatisidempotent.internal.shard;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.internal.dedup.KeyPlaces;
import io.github.mybatisidempotent.internal.dialect.Dialect;
import io.github.mybatisidempotent.internal.dialect.Dialects;
import io.github.mybatisidempotent.internal.jdbc.BoundStatement;
import io.github.mybatisidempotent.internal.sql.Splice;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds the physical dedup table of each key, by the user's own sharding rules, and remembers it
 * until the transaction ends. It refuses rules that cannot keep a key with its row.
 */
public final class KeyRouter implements KeyPlaces {
  private static final String COLUMN = "shard_value";
  private static final String FIX =
      " Shard it by "
          + COLUMN
          + ", with the data sources and the algorithm of the business tables.";

  /** All transactions lock their keys in this order, since no server sees a cycle over two. */
  private static final Comparator<Node> ORDER =
      Comparator.comparing(Node::dataSource).thenComparing(Node::table);

  final ShardingSphere shards;
  private final String table;

  /** By identity, since one key may come with two shard values. */
  private final IdentityHashMap<Key, Node> placed = new IdentityHashMap<>();

  final Set<String> pinned = new HashSet<>();

  private KeyRouter(ShardingSphere shards, String table) {
    this.shards = shards;
    this.table = table;
  }

  /** Returns null for a connection that is not ShardingSphere's. */
  public static @Nullable KeyRouter behind(Connection connection, String table)
      throws SQLException {
    ShardingSphere shards = ShardingSphere.behind(connection);
    return shards == null ? null : new KeyRouter(shards, table);
  }

  @Override
  public Dialect dialect() throws SQLException {
    return Dialects.named(shards.product());
  }

  @Override
  public String name() throws SQLException {
    return shards.name();
  }

  /** ShardingSphere itself requires all parts of a table to be alike. */
  @Override
  public @Nullable Node anyPart(String written) throws SQLException {
    try {
      return shards.route(written, COLUMN, Collections.singletonList(null)).get(0).stream()
          .min(ORDER)
          .orElse(null);
    } catch (RuntimeException notInItsRules) {
      return null;
    }
  }

  @Override
  public @Nullable Node onlyTable(Splice query, BoundStatement values) throws SQLException {
    try {
      List<Node> nodes = shards.groups(query, values);
      return nodes.size() == 1 ? nodes.get(0) : null;
    } catch (InvalidGuardException otherRelease) {
      return null;
    }
  }

  @Override
  public void beforeSavepoint() throws SQLException {
    shards.spreadSavepoint();
  }

  @Override
  public Connection connection(String dataSource) throws SQLException {
    return shards.connection(dataSource);
  }

  @Override
  public Map<Node, List<Key>> place(Collection<Key> keys, String caller) throws SQLException {
    List<Key> fresh = keys.stream().filter(key -> !placed.containsKey(key)).toList();
    if (!fresh.isEmpty()) {
      List<@Nullable Object> values = fresh.stream().<@Nullable Object>map(Key::shard).toList();
      List<List<Node>> routes = route(values, caller);
      for (int i = 0; i < fresh.size(); i++) {
        placed.put(fresh.get(i), only(routes.get(i), fresh.get(i), caller));
      }
    }
    Map<Node, List<Key>> groups = new TreeMap<>(ORDER);
    for (Key key : keys) {
      groups.computeIfAbsent(nodeOf(key), node -> new ArrayList<>()).add(key);
    }
    return groups;
  }

  @Override
  public List<Node> search(@Nullable Object shard, String caller) throws SQLException {
    return route(Collections.singletonList(shard), caller).get(0).stream().sorted(ORDER).toList();
  }

  /** The data sources of keys that this transaction has placed. */
  Set<String> dataSourcesOf(Collection<Key> keys) {
    return keys.stream().map(key -> nodeOf(key).dataSource()).collect(Collectors.toSet());
  }

  @Override
  public void pin(Collection<Key> keys) {
    pinned.addAll(dataSourcesOf(keys));
  }

  @Override
  public Runnable pinOnly(Key key) {
    Set<String> before = Set.copyOf(pinned);
    pinned.clear();
    pin(List.of(key));
    return () -> {
      pinned.clear();
      pinned.addAll(before);
    };
  }

  @Override
  public void transactionEnded() {
    placed.clear();
    pinned.clear();
  }

  private Node nodeOf(Key key) {
    return requireNonNull(placed.get(key));
  }

  private List<List<Node>> route(List<@Nullable Object> values, String caller) throws SQLException {
    Set<String> split = shards.splitTables();
    String name = table.substring(table.indexOf('.') + 1).toLowerCase(Locale.ROOT);
    if (!split.isEmpty() && !split.contains(name)) {
      throw refusal(
          caller,
          "is not sharded over several databases, as other tables are, so a key could not commit with its row."
              + FIX,
          null);
    }
    try {
      return shards.route(table, COLUMN, values);
    } catch (InvalidGuardException e) {
      throw e;
    } catch (RuntimeException e) {
      throw refusal(
          caller,
          "cannot be routed by ShardingSphere. It must exist on every shard before ShardingSphere starts and be in"
              + " its rules, and its algorithm must take a value of the shardBy value's type. See the cause.",
          e);
    }
  }

  private Node only(List<Node> nodes, Key key, String caller) {
    if (nodes.size() == 1) {
      return nodes.get(0);
    }
    throw refusal(
        caller,
        key.shard() == null
            ? "is in "
                + nodes.size()
                + " places, and the key has no shardBy. Give it the value that shards the row."
            : "has " + nodes.size() + " places for one shardBy value." + FIX,
        null);
  }

  private InvalidGuardException refusal(String caller, String what, @Nullable Exception cause) {
    return new InvalidGuardException(caller + ": The dedup table " + table + " " + what, cause);
  }
}
