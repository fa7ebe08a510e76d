package io.github.mybatisidempotent.benchmarks;

import static io.github.mybatisidempotent.benchmarks.Contest.expect;

import io.github.mybatisidempotent.Each;
import io.github.mybatisidempotent.StaleRetry;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.VersionGuarded;
import io.github.mybatisidempotent.benchmarks.Contest.Entrant;
import io.github.mybatisidempotent.benchmarks.Contest.Kind;
import io.github.mybatisidempotent.benchmarks.Rows.Row;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.IntConsumer;
import java.util.function.IntSupplier;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;

/** Guarded updates on real servers. */
final class UpdateContests {
  private static final String REWRITE = "rewriteBatchedStatements=true";
  private static final int THREADS = 16;
  private static final int INCREMENTS = 20;
  private static final int WIDE_COLUMNS = 30;

  interface Wide {
    @VersionGuarded
    @Update("${sql} WHERE id = #{row.id}")
    int saveAll(@Param("sql") String sql, @Each @Param("row") List<Map<String, Object>> rows);
  }

  interface WideByHand {
    @Update("${sql}, version = version + 1 WHERE id = #{row.id} AND version = #{row.version}")
    int save(@Param("sql") String sql, @Param("row") Map<String, Object> row);
  }

  private UpdateContests() {}

  static List<Contest> all() {
    return List.of(
        new Contest(
            "MySQL one guarded update",
            Kind.PAIRED,
            1,
            List.of("@VersionGuarded", "hand-written", "MyBatis-Plus"),
            UpdateContests::single),
        new Contest(
            "MySQL conflict",
            Kind.PAIRED,
            1,
            List.of("@VersionGuarded", "hand-written, with a read"),
            UpdateContests::conflict),
        bulk("MySQL 1,000 guarded rows", Vendor.MYSQL, 1_000),
        bulk("MySQL 1,000 guarded rows, rewrite", Vendor.MYSQL, 1_000, REWRITE),
        bulk("MySQL 30 guarded rows", Vendor.MYSQL, 30),
        bulk("MySQL 3 guarded rows", Vendor.MYSQL, 3),
        bulk("PostgreSQL 1,000 guarded rows", Vendor.POSTGRESQL, 1_000),
        new Contest(
            "MySQL 1,000 rows in BATCH",
            Kind.PAIRED,
            1_000,
            List.of("@VersionGuarded", "hand-written"),
            UpdateContests::batchSession),
        new Contest(
            "MySQL 1,000 wide rows",
            Kind.PAIRED,
            1_000,
            List.of("@Each", "hand-written BATCH"),
            UpdateContests::wide),
        new Contest(
            "MySQL 16 threads on one row",
            Kind.PAIRED,
            THREADS * INCREMENTS,
            List.of("StaleRetry", "MyBatis-Plus, immediate retry", "MyBatis-Plus, backoff"),
            UpdateContests::hotRow),
        new Contest(
            "MySQL 100,000 guarded rows",
            Kind.SMALL_HEAP,
            100_000,
            List.of("one call", "ten calls of 10,000"),
            UpdateContests::scaling));
  }

  private static List<Entrant> single(Arena arena) {
    TestDatabase db = arena.database(Vendor.MYSQL);
    List<Row> rows = new Rows(db).add(3);
    SqlSessionFactory ours = Arena.ours(db.dataSource(), Rows.Guarded.class);
    SqlSessionFactory hand = Arena.plain(db.dataSource(), Rows.ByHand.class);
    SqlSessionFactory plus = Arena.myBatisPlus(db.dataSource());
    return List.of(
        Entrant.of(
            () -> expect(1, Arena.commit(ours, Rows.Guarded.class, m -> m.save(rows.get(0))))),
        Entrant.of(
            () ->
                expect(
                    1,
                    Arena.commit(
                        hand,
                        Rows.ByHand.class,
                        m -> Rows.raise(rows.get(1), m.save(rows.get(1)))))),
        Entrant.of(
            () -> expect(1, Arena.commit(plus, Rows.Plus.class, m -> m.updateById(rows.get(2))))));
  }

  private static List<Entrant> conflict(Arena arena) {
    TestDatabase db = arena.database(Vendor.MYSQL);
    Row row = new Rows(db).add(1).get(0);
    row.version = 5L;
    SqlSessionFactory ours = Arena.ours(db.dataSource(), Rows.Guarded.class);
    SqlSessionFactory hand = Arena.plain(db.dataSource(), Rows.ByHand.class);
    ToIntFunction<Rows.Guarded> caught =
        m -> {
          try {
            return m.save(row);
          } catch (StaleVersionException e) {
            return (int) e.actualVersion().orElseThrow();
          }
        };
    return List.of(
        Entrant.of(() -> expect(0, Arena.commit(ours, Rows.Guarded.class, caught))),
        Entrant.of(
            () ->
                expect(
                    0,
                    Arena.commit(
                        hand,
                        Rows.ByHand.class,
                        m -> m.save(row) + m.find(row.id).version.intValue()))));
  }

  private static Contest bulk(String name, Vendor vendor, int size, String... driverOptions) {
    return new Contest(
        name,
        Kind.PAIRED,
        size,
        List.of("@Each", "MyBatis-Plus BATCH"),
        arena -> {
          TestDatabase db = arena.database(vendor, driverOptions);
          Rows table = new Rows(db);
          table.add(20_000); // So that the server plans for a table that is not all being written.
          SqlSessionFactory plus = Arena.myBatisPlus(db.dataSource());
          List<Row> theirs = table.add(size);
          return List.of(
              each(db, table.add(size), size),
              new Entrant(
                  () -> change(theirs),
                  () -> batch(plus, Rows.Plus.class, theirs, (m, row) -> m.updateById(row))));
        });
  }

  private static List<Entrant> batchSession(Arena arena) {
    TestDatabase db = arena.database(Vendor.MYSQL, REWRITE);
    Rows table = new Rows(db);
    List<Row> mine = table.add(1_000);
    List<Row> theirs = table.add(1_000);
    SqlSessionFactory ours = Arena.ours(db.dataSource(), Rows.Guarded.class);
    SqlSessionFactory hand = Arena.plain(db.dataSource(), Rows.ByHand.class);
    return List.of(
        Entrant.of(() -> batch(ours, Rows.Guarded.class, mine, Rows.Guarded::save)),
        Entrant.of(
            () -> {
              batch(hand, Rows.ByHand.class, theirs, Rows.ByHand::save);
              theirs.forEach(row -> Rows.raise(row, 1));
            }));
  }

  private static List<Entrant> wide(Arena arena) {
    TestDatabase db = arena.database(Vendor.MYSQL, REWRITE);
    List<String> columns = IntStream.range(0, WIDE_COLUMNS).mapToObj(i -> "c" + i).toList();
    db.execute(
        "CREATE TABLE wide (id INT PRIMARY KEY, version BIGINT DEFAULT 0, "
            + String.join(" VARCHAR(40), ", columns)
            + " VARCHAR(40))",
        IntStream.range(0, 20_000)
            .mapToObj(id -> "(" + id + ")")
            .collect(Collectors.joining(", ", "INSERT INTO wide (id) VALUES ", "")));
    String sql =
        columns.stream()
            .map(c -> c + " = #{row." + c + "}")
            .collect(Collectors.joining(", ", "UPDATE wide SET ", ""));
    List<Map<String, Object>> rows = new ArrayList<>();
    for (int id = 0; id < 2_000; id++) {
      Map<String, Object> row = new HashMap<>(Map.of("id", id, "version", 0L));
      columns.forEach(column -> row.put(column, "a value for " + column));
      rows.add(row);
    }
    List<Map<String, Object>> theirs = rows.subList(1_000, 2_000);
    SqlSessionFactory ours = Arena.ours(db.dataSource(), Wide.class);
    SqlSessionFactory hand = Arena.plain(db.dataSource(), WideByHand.class);
    return List.of(
        Entrant.of(
            () ->
                expect(
                    1_000,
                    Arena.commit(ours, Wide.class, m -> m.saveAll(sql, rows.subList(0, 1_000))))),
        Entrant.of(
            () -> {
              batch(hand, WideByHand.class, theirs, (m, row) -> m.save(sql, row));
              theirs.forEach(row -> row.merge("version", 1L, (a, b) -> (Long) a + (Long) b));
            }));
  }

  private static List<Entrant> hotRow(Arena arena) {
    TestDatabase db = arena.database(Vendor.MYSQL);
    new Rows(db).add(1);
    SqlSessionFactory ours = Arena.ours(db.dataSource(), Rows.Guarded.class);
    SqlSessionFactory plus = Arena.myBatisPlus(db.dataSource());
    IntSupplier plusAttempt =
        () -> Arena.commit(plus, Rows.Plus.class, m -> m.updateById(increment(m.selectById(1L))));
    return Stream.<Runnable>of(
            () ->
                StaleRetry.defaults()
                    .inTransaction(
                        ours,
                        session -> {
                          Rows.Guarded mapper = session.getMapper(Rows.Guarded.class);
                          return mapper.save(increment(mapper.find(1)));
                        }),
            () -> retry(plusAttempt, attempt -> {}),
            // Full jitter, from 1 ms and doubling up to 100 ms.
            () ->
                retry(
                    plusAttempt,
                    attempt ->
                        LockSupport.parkNanos(
                            ThreadLocalRandom.current()
                                .nextLong(Math.min(100, 1L << Math.min(attempt, 7)) * 1_000_000))))
        .map(
            addOne ->
                new Entrant(
                    () -> db.execute("UPDATE account SET point = 0"),
                    () -> {
                      Race.run(
                          THREADS,
                          thread -> {
                            for (int i = 0; i < INCREMENTS; i++) {
                              addOne.run();
                              Race.progress();
                            }
                          });
                      expect((long) THREADS * INCREMENTS, db.number("SELECT point FROM account"));
                    }))
        .toList();
  }

  private static void retry(IntSupplier attempt, IntConsumer pause) {
    for (int failures = 0; attempt.getAsInt() == 0; failures++) {
      pause.accept(failures);
    }
  }

  private static List<Entrant> scaling(Arena arena) {
    TestDatabase db = arena.database(Vendor.MYSQL);
    List<Row> rows = new Rows(db).add(100_000);
    return List.of(each(db, rows, 100_000), each(db, rows, 10_000));
  }

  private static Entrant each(TestDatabase db, List<Row> rows, int perCall) {
    SqlSessionFactory ours = Arena.ours(db.dataSource(), Rows.Guarded.class);
    return new Entrant(
        () -> change(rows),
        () -> {
          for (int from = 0; from < rows.size(); from += perCall) {
            List<Row> part = rows.subList(from, from + perCall);
            expect(perCall, Arena.commit(ours, Rows.Guarded.class, m -> m.saveAll(part)));
          }
        });
  }

  /** A BATCH session whose counts are checked before it commits. */
  private static <M, R> void batch(
      SqlSessionFactory factory, Class<M> type, List<R> rows, BiConsumer<M, R> save) {
    try (SqlSession session = factory.openSession(ExecutorType.BATCH)) {
      M mapper = session.getMapper(type);
      rows.forEach(row -> save.accept(mapper, row));
      expect(
          rows.size(),
          session.flushStatements().stream()
              .flatMapToInt(result -> IntStream.of(result.getUpdateCounts()))
              .sum());
      session.commit();
    }
  }

  private static void change(List<Row> rows) {
    Random random = ThreadLocalRandom.current();
    for (Row row : rows) {
      row.point = random.nextInt(1_000_000);
      row.name = "name " + random.nextInt(1_000);
    }
  }

  private static Row increment(Row row) {
    row.point++;
    return row;
  }
}
