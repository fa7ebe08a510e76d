package io.github.mybatisidempotent.internal.dedup;

import io.github.mybatisidempotent.internal.transaction.Routing;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Tells which physical table holds a key, where the dedup table is sharded. */
public interface KeyPlaces extends Routing {

  /** Sorts keys that are being claimed, or are held, by their tables, and keeps their order. */
  Map<Node, List<Key>> place(Collection<Key> keys, String caller) throws SQLException;

  /** The tables that may hold a key with this shard value; all of them for null. */
  List<Node> search(@Nullable Object shard, String caller) throws SQLException;

  /** Notes keys that stand for the rest of the transaction's work. */
  void pin(Collection<Key> keys);

  /** Makes one key stand for the work that follows, until what is returned has been run. */
  Runnable pinOnly(Key key);
}
