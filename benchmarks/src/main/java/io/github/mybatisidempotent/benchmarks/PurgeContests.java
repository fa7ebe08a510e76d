package io.github.mybatisidempotent.benchmarks;

import static io.github.mybatisidempotent.benchmarks.Contest.expect;

import io.github.mybatisidempotent.DedupKeys;
import io.github.mybatisidempotent.benchmarks.Contest.Entrant;
import io.github.mybatisidempotent.benchmarks.Contest.Kind;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Deleting expired keys on MySQL. */
final class PurgeContests {
  private static final int KEYS = 20_000;

  private final TestDatabase db;
  private final SqlSessionFactory ours;

  private PurgeContests(Arena arena) {
    db = arena.database(Vendor.MYSQL);
    ours = Arena.ours(db.dataSource(), DedupContests.Guarded.class);
    db.execute(
        "CREATE TABLE thousand (i INT PRIMARY KEY)",
        IntStream.range(0, 1_000)
            .mapToObj(i -> "(" + i + ")")
            .collect(Collectors.joining(", ", "INSERT INTO thousand VALUES ", "")));
  }

  static List<Contest> all() {
    return List.of(
        new Contest(
            "MySQL purge",
            Kind.PAIRED,
            KEYS,
            List.of("purge", "one DELETE for each key", "one DELETE for all"),
            arena -> {
              PurgeContests contest = new PurgeContests(arena);
              return List.of(
                  contest.entrant(KEYS, contest::purge),
                  contest.entrant(KEYS, contest::deleteEach),
                  contest.entrant(
                      KEYS,
                      () -> contest.db.update("DELETE FROM idempotent_key WHERE expires_at > 0")));
            }));
  }

  private Entrant entrant(int keys, LongSupplier purge) {
    return new Entrant(() -> fill(keys), () -> expect(keys, purge.getAsLong()));
  }

  private void fill(int keys) {
    db.execute(
        "TRUNCATE idempotent_key",
        "INSERT INTO idempotent_key (key_scope, key_value, claim_id, first_seen, expires_at)"
            + " SELECT 'order', CONCAT('s:request-', LPAD(n, 28, '0')), n, n, n + 1"
            + " FROM (SELECT 1000 * a.i + b.i AS n FROM thousand a, thousand b WHERE a.i < "
            + keys / 1_000
            + " ORDER BY n) numbers");
  }

  private long purge() {
    try (SqlSession session = ours.openSession(true)) {
      return DedupKeys.of(session).purge();
    }
  }

  /** Locks 200 keys at a time, and deletes them with a JDBC batch. */
  private long deleteEach() {
    JdbcTemplate jdbc = new JdbcTemplate(db.dataSource());
    TransactionTemplate transactions =
        new TransactionTemplate(new DataSourceTransactionManager(db.dataSource()));
    long[] total = {0};
    for (long before = -1; before < total[0]; ) {
      before = total[0];
      transactions.executeWithoutResult(
          status -> {
            List<Object[]> keys =
                jdbc.query(
                    "SELECT key_scope, key_value FROM idempotent_key WHERE expires_at > 0 ORDER BY expires_at LIMIT 200 FOR UPDATE SKIP LOCKED",
                    (row, i) -> new Object[] {row.getBytes(1), row.getBytes(2)});
            total[0] +=
                jdbc.batchUpdate(
                        "DELETE FROM idempotent_key WHERE key_scope = ? AND key_value = ? AND expires_at > 0",
                        keys)
                    .length;
          });
    }
    return total[0];
  }
}
