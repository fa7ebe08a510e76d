package io.github.mybatisidempotent.internal.plugin;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dedup.Claim;
import io.github.mybatisidempotent.internal.dedup.DedupTable;
import io.github.mybatisidempotent.internal.dedup.Key;
import io.github.mybatisidempotent.internal.dedup.KeyPlaces;
import io.github.mybatisidempotent.internal.dedup.Purge;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.Boundary;
import io.github.mybatisidempotent.internal.transaction.Framework;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.transaction.SessionTransaction;
import io.github.mybatisidempotent.internal.write.Duplicates;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.ibatis.mapping.MappedStatement;

/** What {@code DedupKeys} does in one transaction. It is counted under the statement. */
record KeyOperations(SessionTransaction transaction, MappedStatement statement, DedupTable table) {
  /** Its SQL is logged under the name of the public class. */
  static final String LOGGER = "io.github.mybatisidempotent.DedupKeys";

  static KeyOperations in(SessionTransaction transaction, Plans plans) throws SQLException {
    DedupTable table = DedupTable.of(transaction.connection, plans.statement(LOGGER), "DedupKeys");
    return new KeyOperations(transaction, plans.statement(Plans.DEDUP_KEYS), table);
  }

  Set<Key> claim(List<Key> keys) throws SQLException {
    SessionConnection connection = transaction.connection;
    if (!transaction.isOpen()
        || (!transaction.isLocal()
            && connection.shared.framework().commitsEachCall(connection.transaction))) {
      throw new InvalidGuardException(
          "DedupKeys.claim: There is no transaction, so the key would stay claimed even if the work failed. Call it inside one.");
    }
    List<Key> won =
        Atomic.run(
            transaction,
            statement.getId(),
            Boundary.NONE,
            attempt -> Claim.of(keys, table, attempt).won());
    if (!won.isEmpty()) {
      if (connection.routing() instanceof KeyPlaces places) {
        places.pin(won);
      }
      transaction.markWritten();
      transaction.count(Framework.Event.WRITE, statement.getId(), won.size());
    }
    Duplicates.count(keys.size() - won.size(), statement, transaction);
    return new HashSet<>(won);
  }

  long purge() throws SQLException {
    long total = 0;
    for (DedupTable part : table.parts()) {
      Purge keys = Purge.ofKeys(part);
      while (goesOn(keys)) {
        int chunk = change(attempt -> keys.runChunk());
        transaction.count(Framework.Event.PURGED, statement.getId(), chunk);
        total += chunk;
      }
      Purge results = Purge.ofResults(part);
      while (part.hasResultColumns() && goesOn(results)) {
        change(attempt -> results.runChunk());
      }
    }
    return total;
  }

  private static boolean goesOn(Purge purge) {
    return purge.advance() && !Thread.currentThread().isInterrupted();
  }

  <T> T change(Atomic.Work<T> work) throws SQLException {
    return Atomic.run(
        transaction,
        statement.getId(),
        Boundary.TRANSACTION,
        attempt -> {
          T result = work.run(attempt);
          transaction.markWritten();
          return result;
        });
  }
}
