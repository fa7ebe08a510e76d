package io.github.mybatisidempotent.internal.shard;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.internal.mybatis.DerivedStatement;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.transaction.SessionTransaction;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/**
 * Sends a write through ShardingSphere, and checks that it ran on its key's physical connection and
 * on no other: only then do the two commit together. It looks afterwards, because other plugins,
 * hints and generated keys all have a say in the route.
 */
public final class ShardCheck implements DerivedStatement.Renderer {
  private final KeyRouter router;
  private final MappedStatement statement;
  private final List<Key> keys;
  private boolean rendered;
  private boolean executed;

  private ShardCheck(KeyRouter router, MappedStatement statement, List<Key> keys) {
    this.router = router;
    this.statement = statement;
    this.keys = keys;
  }

  /** Whether a write, with a key of its own or without, has a shard that it must go to. */
  public static boolean applies(SessionConnection connection, boolean hasKey) {
    return connection.routing() instanceof KeyRouter router && (hasKey || !router.pinned.isEmpty());
  }

  /**
   * Adds the check to a sender, where it applies. There the sender must run the statement at once.
   *
   * @param keys claimed by the time that the write is sent; with none, the write must go where
   *     {@code DedupKeys} has claimed one
   */
  public static DerivedStatement.Sender around(
      SessionTransaction transaction, List<Key> keys, DerivedStatement.Sender sender) {
    return applies(transaction.connection, !keys.isEmpty())
            && transaction.connection.routing() instanceof KeyRouter router
        ? (statement, parameter) ->
            new ShardCheck(router, statement, keys).send(transaction, parameter, sender)
        : sender;
  }

  @Override
  public BoundSql render(@Nullable Object parameter) {
    BoundSql sql = statement.getBoundSql(parameter);
    rendered = true;
    return sql;
  }

  @Override
  public void executed(Statement jdbc) {
    executed = true;
    try {
      check(router.shards.usedBy(jdbc));
    } catch (SQLException e) {
      throw refusal(
          "Its route could not be seen. Remove what hides ShardingSphere's statement.", e);
    }
  }

  private int send(
      SessionTransaction transaction, @Nullable Object parameter, DerivedStatement.Sender sender)
      throws SQLException {
    try {
      int rows = new DerivedStatement(statement, false, false).send(this, parameter, sender);
      if (!executed) {
        rendered = true;
        throw refusal(
            "Its route could not be seen. Map it as a write, and let no plugin skip it.", null);
      }
      return rows;
    } catch (SQLException | RuntimeException e) {
      // A statement that failed on one shard may have written on another.
      if (rendered) {
        Atomic.brokenBy(e, transaction);
      }
      throw e;
    }
  }

  private void check(Set<Connection> used) throws SQLException {
    if (used.size() != 1) {
      throw refusal(
          "It ran on "
              + used.size()
              + " connections, and a key commits with only one. Name one shard's value of the sharding column in the SQL.",
          null);
    }
    Set<String> allowed = keys.isEmpty() ? router.pinned : router.dataSourcesOf(keys);
    if (!keys.isEmpty() && allowed.size() > 1) {
      throw refusal(
          "It is one statement for the keys of several shards. Write it for one element, and use @Each.",
          null);
    }
    for (String dataSource : allowed) {
      if (used.contains(router.shards.connection(dataSource).unwrap(Connection.class))) {
        return;
      }
    }
    throw refusal(
        "It ran on another shard than its key's, which is "
            + String.join(" or ", new TreeSet<>(allowed))
            + ". Make shardBy the value that shards the row, and give the dedup table the row's algorithm.",
        null);
  }

  /** Throws unless the connection leads to one database, for what cannot span several. */
  public static void requireUnsharded(SessionConnection connection, String method) {
    if (connection.routing() != null) {
      throw new InvalidGuardException(
          method
              + ": Its annotation does not work through ShardingSphere, where an index or a lock covers only one shard."
              + " Use @DedupInsert with shardBy.");
    }
  }

  private InvalidGuardException refusal(String why, @Nullable Exception cause) {
    return new InvalidGuardException(
        statement.getId() + ": " + why + " The transaction cannot commit.", cause);
  }
}
