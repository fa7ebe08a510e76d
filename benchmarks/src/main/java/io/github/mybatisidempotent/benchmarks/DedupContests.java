package io.github.mybatisidempotent.benchmarks;

import static io.github.mybatisidempotent.benchmarks.Contest.expect;
import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.Each;
import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.benchmarks.Contest.Entrant;
import io.github.mybatisidempotent.benchmarks.Contest.Kind;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.session.SqlSessionFactory;
import org.springframework.core.io.ClassPathResource;
import org.springframework.integration.jdbc.metadata.JdbcMetadataStore;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import org.springframework.transaction.support.TransactionTemplate;

/** Deduplicated inserts on real servers. */
final class DedupContests {
  private static final String INSERT = "INSERT INTO orders (request_id, customer, amount) VALUES ";
  private static final String ROW = "(#{requestId}, #{customer}, #{amount})";
  private static final int STORED_KEYS = 5_000_000;

  record Order(String requestId, long customer, int amount) {}

  interface Guarded {
    @DedupInsert(scope = "order", key = "requestId", onDuplicate = OnDuplicate.SKIP)
    @Insert(INSERT + ROW)
    int create(Order order);

    @DedupInsert(scope = "order", key = "requestId", onDuplicate = OnDuplicate.SKIP)
    @Insert(INSERT + ROW)
    int createAll(@Each List<Order> orders);
  }

  interface ByHand {
    @Insert("INSERT IGNORE INTO request (scope, request_id) VALUES ('order', #{requestId})")
    int claim(String requestId);

    @Insert(INSERT + ROW)
    int create(Order order);
  }

  /** Gives each entrant keys of its own. */
  private long nextKey = STORED_KEYS;

  private final TestDatabase db;

  private DedupContests(Arena arena, Vendor vendor) {
    db = arena.database(vendor);
    db.execute(
        "CREATE TABLE orders (id "
            + vendor.identity()
            + ", request_id VARCHAR(40), customer BIGINT, amount INT)");
  }

  static List<Contest> all() {
    List<Contest> all = new ArrayList<>();
    List<String> singles = List.of("@DedupInsert", "hand-written", "Spring Integration");
    all.add(
        new Contest(
            "MySQL one dedup insert",
            Kind.PAIRED,
            1,
            singles,
            arena -> new DedupContests(arena, Vendor.MYSQL).single(0)));
    all.add(
        new Contest(
            "MySQL one duplicate",
            Kind.PAIRED,
            1,
            singles,
            arena -> new DedupContests(arena, Vendor.MYSQL).single(100)));
    for (Vendor vendor : List.of(Vendor.MYSQL, Vendor.POSTGRESQL)) {
      for (int percent : new int[] {0, 1, 50}) {
        all.add(bulk(vendor, 1_000, percent));
      }
    }
    all.add(bulk(Vendor.MYSQL, 30, 0));
    all.add(bulk(Vendor.MYSQL, 3, 0));
    for (boolean random : new boolean[] {false, true}) {
      all.add(
          new Contest(
              "MySQL 5 million " + (random ? "random" : "time-ordered") + " keys",
              Kind.PAIRED,
              100,
              List.of(
                  "full table, one by one",
                  "empty table, one by one",
                  "full table, @Each",
                  "empty table, @Each"),
              arena -> new DedupContests(arena, Vendor.MYSQL).fullTable(random)));
    }
    return all;
  }

  private static Contest bulk(Vendor vendor, int size, int percent) {
    return new Contest(
        "%s %,d dedup inserts, %d%% duplicates"
            .formatted(vendor == Vendor.MYSQL ? "MySQL" : "PostgreSQL", size, percent),
        Kind.PAIRED,
        size,
        List.of("@Each", "Spring Integration"),
        arena -> {
          DedupContests contest = new DedupContests(arena, vendor);
          SqlSessionFactory ours = Arena.ours(contest.db.dataSource(), Guarded.class);
          return List.of(
              contest.entrant(
                  size,
                  percent,
                  false,
                  orders -> Arena.commit(ours, Guarded.class, m -> m.createAll(orders))),
              contest.entrant(size, percent, false, contest.springIntegration()));
        });
  }

  private List<Entrant> single(int percent) {
    db.execute(
        "CREATE TABLE request (scope VARBINARY(255), request_id VARBINARY(255), created DATETIME(6) NOT NULL DEFAULT NOW(6),"
            + " PRIMARY KEY (scope, request_id), KEY (created))");
    SqlSessionFactory ours = Arena.ours(db.dataSource(), Guarded.class);
    SqlSessionFactory hand = Arena.plain(db.dataSource(), ByHand.class);
    return List.of(
        entrant(
            1,
            percent,
            false,
            orders -> Arena.commit(ours, Guarded.class, m -> m.create(orders.get(0)))),
        entrant(
            1,
            percent,
            false,
            orders ->
                Arena.commit(
                    hand,
                    ByHand.class,
                    m -> m.claim(orders.get(0).requestId()) == 0 ? 0 : m.create(orders.get(0)))),
        entrant(1, percent, false, springIntegration()));
  }

  private List<Entrant> fullTable(boolean random) {
    // Random keys are loaded in order, spread evenly over the range that new ones fall into.
    String key =
        random
            ? "CONCAT(LOWER(LPAD(HEX(n * 858), 8, '0')), LEFT(MD5(n), 28))"
            : "CONCAT('request-', LPAD(n, 28, '0'))";
    db.execute(
        "CREATE TABLE empty_key LIKE idempotent_key",
        "CREATE TABLE thousand (i INT PRIMARY KEY)",
        IntStream.range(0, 1_000)
            .mapToObj(i -> "(" + i + ")")
            .collect(Collectors.joining(", ", "INSERT INTO thousand VALUES ", "")));
    for (int million = 0; million < STORED_KEYS; million += 1_000_000) {
      db.execute(
          "SET sql_log_bin = 0",
          "INSERT INTO idempotent_key (key_scope, key_value, claim_id, first_seen) SELECT 'order', CONCAT('s:', "
              + key
              + "), n, n FROM (SELECT "
              + million
              + " + 1000 * a.i + b.i AS n FROM thousand a, thousand b ORDER BY n) numbers",
          "SET sql_log_bin = 1");
    }
    expect(STORED_KEYS, db.number("SELECT COUNT(*) FROM idempotent_key"));
    SqlSessionFactory full = Arena.ours(db.dataSource(), Guarded.class);
    SqlSessionFactory empty = Arena.plain(db.dataSource(), Guarded.class);
    empty
        .getConfiguration()
        .addInterceptor(IdempotentInterceptor.builder().dedupTable("empty_key").build());
    List<Entrant> entrants = new ArrayList<>();
    for (SqlSessionFactory factory : List.of(full, empty)) {
      entrants.add(
          entrant(
              100,
              0,
              random,
              orders ->
                  orders.stream()
                      .mapToInt(order -> Arena.commit(factory, Guarded.class, m -> m.create(order)))
                      .sum()));
    }
    for (SqlSessionFactory factory : List.of(full, empty)) {
      entrants.add(
          entrant(
              100,
              0,
              random,
              orders -> Arena.commit(factory, Guarded.class, m -> m.createAll(orders))));
    }
    return entrants;
  }

  /** One putIfAbsent for each key and one multi-row insert, in one transaction. */
  private ToIntFunction<List<Order>> springIntegration() {
    String schema =
        "org/springframework/integration/jdbc/schema-"
            + db.vendor().name().toLowerCase(Locale.ROOT)
            + ".sql";
    new ResourceDatabasePopulator(new ClassPathResource(schema)).execute(db.dataSource());
    JdbcTemplate jdbc = new JdbcTemplate(db.dataSource());
    JdbcMetadataStore store = new JdbcMetadataStore(jdbc);
    store.afterPropertiesSet();
    TransactionTemplate transactions =
        new TransactionTemplate(new DataSourceTransactionManager(db.dataSource()));
    return orders ->
        requireNonNull(
            transactions.execute(
                status -> {
                  List<Order> fresh =
                      orders.stream()
                          .filter(order -> store.putIfAbsent(order.requestId(), "order") == null)
                          .toList();
                  Object[] values =
                      fresh.stream()
                          .<Object>flatMap(
                              order ->
                                  Stream.of(order.requestId(), order.customer(), order.amount()))
                          .toArray();
                  return fresh.isEmpty()
                      ? 0
                      : jdbc.update(
                          INSERT
                              + String.join(", ", Collections.nCopies(fresh.size(), "(?, ?, ?)")),
                          values);
                }));
  }

  /**
   * Each run sends new orders, with the given share of them replaced by resends from the run
   * before.
   */
  private Entrant entrant(
      int size, int percent, boolean randomKeys, ToIntFunction<List<Order>> send) {
    Supplier<Order> fresh =
        () ->
            new Order(
                randomKeys ? UUID.randomUUID().toString() : "request-%028d".formatted(nextKey++),
                nextKey % 1_000,
                100);
    List<Order> orders = new ArrayList<>(Stream.generate(fresh).limit(size).toList());
    expect(size, send.applyAsInt(orders));
    int duplicates = size * percent / 100;
    return new Entrant(
        () -> {
          Collections.shuffle(orders);
          orders.subList(duplicates, size).replaceAll(sent -> fresh.get());
        },
        () -> expect(size - duplicates, send.applyAsInt(orders)));
  }
}
