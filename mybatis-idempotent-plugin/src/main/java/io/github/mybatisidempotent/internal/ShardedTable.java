package io.github.mybatisidempotent.internal;

import io.github.mybatisidempotent.internal.dedup.DedupTable;
import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.internal.shard.KeyRouter;
import io.github.mybatisidempotent.internal.shard.ShardingSphere.Node;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/**
 * The parts of a sharded dedup table. Their SQL goes straight to the shard's primary, on the
 * connection that the session's own writes use, so it is the same SQL as on a single database.
 */
record ShardedTable(Link link, KeyRouter router, MappedStatement statement, String caller)
    implements DedupTable.Parts {
  @Override
  public Map<DedupTable, List<Key>> split(Collection<Key> keys) throws SQLException {
    Map<DedupTable, List<Key>> parts = new LinkedHashMap<>();
    for (Map.Entry<Node, List<Key>> group : router.place(keys, caller).entrySet()) {
      parts.put(part(group.getKey()), group.getValue());
    }
    return parts;
  }

  @Override
  public List<DedupTable> holding(@Nullable Object shard) throws SQLException {
    List<DedupTable> parts = new ArrayList<>();
    for (Node node : router.search(shard, caller)) {
      parts.add(part(node));
    }
    return parts;
  }

  private DedupTable part(Node node) throws SQLException {
    return new DedupTable(
        node.table(),
        link.dialect(),
        sql -> link.prepare(router.shards().connection(node.dataSource()), statement, sql),
        null);
  }
}
