package io.github.mybatisidempotent.benchmarks;

import static io.github.mybatisidempotent.benchmarks.Contest.expect;

import io.github.mybatisidempotent.DedupKeys;
import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.benchmarks.Contest.Entrant;
import io.github.mybatisidempotent.benchmarks.Contest.Kind;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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
  private static final int MANY_KEYS = 2_000_000;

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
                  contest.entrant(KEYS, () -> purge(contest.ours)),
                  contest.entrant(KEYS, contest::deleteEach),
                  contest.entrant(
                      KEYS,
                      () -> contest.db.update("DELETE FROM idempotent_key WHERE expires_at > 0")));
            }),
        new Contest(
            "MySQL purge of 2 million keys",
            Kind.LONG,
            MANY_KEYS,
            List.of("ten tables of 200,000", "one table"),
            arena -> {
              PurgeContests contest = new PurgeContests(arena);
              return List.of(contest.spreadOver(10), contest.spreadOver(1));
            }));
  }

  private Entrant spreadOver(int count) {
    Map<String, SqlSessionFactory> tables = new LinkedHashMap<>();
    for (int i = 0; i < count; i++) {
      String table = "key_" + i + "_of_" + count;
      db.execute("CREATE TABLE " + table + " LIKE idempotent_key");
      SqlSessionFactory factory = Arena.plain(db.dataSource(), DedupContests.Guarded.class);
      factory
          .getConfiguration()
          .addInterceptor(IdempotentInterceptor.builder().dedupTable(table).build());
      tables.put(table, factory);
    }
    return new Entrant(
        () -> tables.keySet().forEach(table -> fill(table, MANY_KEYS / count)),
        () -> expect(MANY_KEYS, tables.values().stream().mapToLong(PurgeContests::purge).sum()));
  }

  private Entrant entrant(int keys, LongSupplier purge) {
    return new Entrant(() -> fill("idempotent_key", keys), () -> expect(keys, purge.getAsLong()));
  }

  private void fill(String table, int keys) {
    db.execute("TRUNCATE " + table);
    for (int from = 0; from < keys; from += 1_000_000) {
      db.execute(
          "INSERT INTO "
              + table
              + " (key_scope, key_value, claim_id, first_seen, expires_at)"
              + " SELECT 'order', CONCAT('s:request-', LPAD(n, 28, '0')), n, n, n + 1"
              + " FROM (SELECT "
              + from
              + " + 1000 * a.i + b.i AS n FROM thousand a, thousand b WHERE a.i < "
              + (keys - from) / 1_000
              + " ORDER BY n) numbers");
    }
  }

  private static long purge(SqlSessionFactory factory) {
    try (SqlSession session = factory.openSession(true)) {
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
