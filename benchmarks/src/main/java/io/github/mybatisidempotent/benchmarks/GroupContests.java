package io.github.mybatisidempotent.benchmarks;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.ExpectRows;
import io.github.mybatisidempotent.GroupCommit;
import io.github.mybatisidempotent.VersionGuarded;
import io.github.mybatisidempotent.benchmarks.Contest.Entrant;
import io.github.mybatisidempotent.benchmarks.Contest.Kind;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntUnaryOperator;
import java.util.function.ToIntBiFunction;
import java.util.function.ToIntFunction;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;

/** Many callers at once on a pool of 10, each with a session of its own for each call. */
final class GroupContests {
  private static final String INSERT =
      "INSERT INTO orders (request_id, customer, amount) VALUES (#{request}, 7, 100)";
  private static final String TAKE =
      "UPDATE product SET stock = stock - #{n} WHERE id = #{id} AND stock >= #{n}";
  private static final String OURS = "@GroupCommit";
  private static final String BY_HAND = "hand-written";
  private static final String PLUS = "MyBatis-Plus";
  private static final int CALLS = 1_280;

  /** By hand, the calls on one row go one at a time. */
  private static final int HOT_CALLS = 640;

  interface Grouped {
    @GroupCommit
    @DedupInsert(scope = "order", key = "request")
    @Insert(INSERT)
    int create(@Param("request") String request);

    @DedupInsert(scope = "order", key = "request")
    @Insert(INSERT)
    int createAlone(@Param("request") String request);

    @GroupCommit
    @ExpectRows
    @DedupInsert(scope = "take", key = "request")
    @Update(TAKE)
    int take(@Param("request") String request, @Param("id") long id, @Param("n") int n);

    @GroupCommit
    @VersionGuarded
    @Update(
        "UPDATE account SET name = #{name}, point = #{point}, state = #{state}, note = #{note} WHERE id = #{id}")
    int save(Rows.Row row);
  }

  interface ByHand {
    @Insert(
        "INSERT ${before} INTO request (scope, request_id) VALUES ('order', #{request}) ${after}")
    int claim(@Param("request") String request);

    @Insert(INSERT)
    int create(@Param("request") String request);

    @Update(TAKE)
    int take(@Param("id") long id, @Param("n") int n);
  }

  private final AtomicLong keys = new AtomicLong(1_000_000_000_000L);
  private final Arena arena;
  private final TestDatabase db;
  private final SqlSessionFactory ours;

  private GroupContests(Arena arena, Vendor vendor) {
    this.arena = arena;
    db = arena.database(vendor);
    db.dataSource().setMaximumPoolSize(10);
    db.dataSource().getHikariPoolMXBean().softEvictConnections();
    db.execute(
        "CREATE TABLE orders (id "
            + vendor.identity()
            + ", request_id VARCHAR(40), customer BIGINT, amount INT)",
        "CREATE TABLE product (id BIGINT PRIMARY KEY, stock INT NOT NULL)",
        "INSERT INTO product VALUES (1, 1000000000), (2, 1000000000)",
        "CREATE TABLE request (scope VARCHAR(40), request_id VARCHAR(100), created TIMESTAMP(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6),"
            + " PRIMARY KEY (scope, request_id))",
        "CREATE INDEX request_created ON request (created)");
    ours = Arena.ours(db.dataSource(), Grouped.class);
  }

  static List<Contest> all() {
    List<Contest> all = new ArrayList<>();
    List<String> pair = List.of(OURS, BY_HAND);
    for (Vendor vendor : List.of(Vendor.MYSQL, Vendor.POSTGRESQL)) {
      String name = vendor == Vendor.MYSQL ? "MySQL" : "PostgreSQL";
      all.add(
          new Contest(
              name + " 64 threads of dedup inserts",
              Kind.PAIRED,
              CALLS,
              pair,
              arena -> new GroupContests(arena, vendor).inserts()));
      all.add(
          new Contest(
              name + " 64 threads of keyed decrements",
              Kind.PAIRED,
              HOT_CALLS,
              pair,
              arena -> new GroupContests(arena, vendor).decrements()));
      all.add(
          new Contest(
              name + " one thread with @GroupCommit",
              Kind.PAIRED,
              2,
              List.of("without", OURS),
              arena -> new GroupContests(arena, vendor).oneThread()));
    }
    all.add(
        new Contest(
            "MySQL 64 threads of guarded updates",
            Kind.PAIRED,
            CALLS,
            List.of(OURS, PLUS),
            arena -> new GroupContests(arena, Vendor.MYSQL).updates()));
    return all;
  }

  private List<Entrant> inserts() {
    Crowd crowd = new Crowd(arena);
    return List.of(
        crowd.entrant(OURS, CALLS, thread -> autoCommit(ours, Grouped.class, m -> m.create(key()))),
        crowd.entrant(BY_HAND, CALLS, claiming(ByHand::create)));
  }

  private List<Entrant> decrements() {
    Crowd crowd = new Crowd(arena);
    return List.of(
        crowd.entrant(
            OURS,
            HOT_CALLS,
            thread -> autoCommit(ours, Grouped.class, m -> m.take(key(), 1, 1 + thread % 3))),
        crowd.entrant(BY_HAND, HOT_CALLS, claiming((m, key) -> m.take(2, 2))));
  }

  private List<Entrant> updates() {
    Crowd crowd = new Crowd(arena);
    Rows table = new Rows(db);
    List<Rows.Row> own = table.add(Crowd.THREADS);
    List<Rows.Row> others = table.add(Crowd.THREADS);
    SqlSessionFactory plus = Arena.myBatisPlus(db.dataSource());
    return List.of(
        crowd.entrant(
            OURS,
            CALLS,
            thread -> autoCommit(ours, Grouped.class, m -> m.save(changed(own.get(thread))))),
        crowd.entrant(
            PLUS,
            CALLS,
            thread ->
                autoCommit(plus, Rows.Plus.class, m -> m.updateById(changed(others.get(thread))))));
  }

  private List<Entrant> oneThread() {
    return List.of(twice(m -> m.createAlone(key())), twice(m -> m.create(key())));
  }

  private Entrant twice(ToIntFunction<Grouped> call) {
    return Entrant.of(
        () ->
            Contest.expect(
                2, autoCommit(ours, Grouped.class, call) + autoCommit(ours, Grouped.class, call)));
  }

  /** The usual way: an insert that ignores a known key, and the write, in one transaction. */
  private IntUnaryOperator claiming(ToIntBiFunction<ByHand, String> write) {
    boolean mysql = db.vendor() == Vendor.MYSQL;
    Configuration configuration =
        new Configuration(
            new Environment("benchmark", new JdbcTransactionFactory(), db.dataSource()));
    // MyBatis puts these in as it reads the mapper, so the SQL is static.
    configuration.getVariables().setProperty("before", mysql ? "IGNORE" : "");
    configuration.getVariables().setProperty("after", mysql ? "" : "ON CONFLICT DO NOTHING");
    configuration.addMapper(ByHand.class);
    SqlSessionFactory hand = new SqlSessionFactoryBuilder().build(configuration);
    return thread -> {
      String key = key();
      return Arena.commit(
          hand, ByHand.class, m -> m.claim(key) == 0 ? 0 : write.applyAsInt(m, key));
    };
  }

  private String key() {
    return "request-" + keys.incrementAndGet();
  }

  private static Rows.Row changed(Rows.Row row) {
    row.point++;
    return row;
  }

  private static <M> int autoCommit(
      SqlSessionFactory factory, Class<M> mapper, ToIntFunction<M> work) {
    try (SqlSession session = factory.openSession(true)) {
      return work.applyAsInt(session.getMapper(mapper));
    }
  }
}
