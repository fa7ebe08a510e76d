package io.github.mybatisidempotent.benchmarks;

import static io.github.mybatisidempotent.benchmarks.Contest.expect;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.zaxxer.hikari.HikariDataSource;
import io.github.mybatisidempotent.StaleRetry;
import io.github.mybatisidempotent.VersionGuarded;
import io.github.mybatisidempotent.benchmarks.Contest.Entrant;
import io.github.mybatisidempotent.benchmarks.Contest.Kind;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import io.github.mybatisidempotent.spring.RetryOnStale;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.SqlSessionFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.transaction.annotation.Transactional;

/**
 * Many threads read, change and write one row, through a pool of 10 in each process. A call that
 * gives up fails the contest.
 */
public final class HotRowContests {
  private static final int CALLS = 800;
  private static final String FIND =
      "SELECT id, name, point, state, note, version FROM account WHERE id = #{id}";

  interface Points {
    @Select(FIND)
    Rows.Row find(long id);

    @VersionGuarded
    @Update("UPDATE account SET point = #{point} WHERE id = #{id}")
    int save(Rows.Row row);

    @Select(FIND + " FOR UPDATE")
    Rows.Row lock(long id);

    @Update("UPDATE account SET point = #{point}, version = version + 1 WHERE id = #{id}")
    int overwrite(Rows.Row row);
  }

  static class Service {
    @RetryOnStale
    @Transactional
    public int retried(Points points, long id) {
      return points.save(increment(points.find(id)));
    }

    @Transactional
    public int locked(Points points, long id) {
      return points.overwrite(increment(points.lock(id)));
    }
  }

  private HotRowContests() {}

  static List<Contest> all() {
    List<Contest> all = new ArrayList<>();
    for (Vendor vendor : List.of(Vendor.MYSQL, Vendor.POSTGRESQL)) {
      String name = (vendor == Vendor.MYSQL ? "MySQL" : "PostgreSQL") + " hot row, ";
      all.add(contest(name + "64 threads", vendor, 64, false, false));
      all.add(contest(name + "200 threads", vendor, 200, false, false));
      all.add(contest(name + "two processes of 32 threads", vendor, 32, false, true));
      all.add(contest(name + "64 threads under Spring", vendor, 64, true, false));
    }
    return all;
  }

  private static Contest contest(
      String name, Vendor vendor, int threads, boolean spring, boolean twoProcesses) {
    List<String> names = List.of(spring ? "@RetryOnStale" : "StaleRetry", "SELECT ... FOR UPDATE");
    return new Contest(
        name,
        Kind.PAIRED,
        CALLS,
        names,
        arena -> {
          TestDatabase db = arena.database(vendor);
          new Rows(db).add(1);
          HikariDataSource pool = pool(db.url());
          arena.onClose(pool::close);
          List<Runnable> ways = spring ? underSpring(arena, pool) : ways(pool);
          Second second = twoProcesses ? new Second(arena, db.url(), threads) : null;
          return IntStream.range(0, 2)
              .mapToObj(
                  way -> {
                    List<Long> p99s = new ArrayList<>();
                    arena.onClose(
                        () ->
                            System.out.printf(
                                Locale.ROOT,
                                "%n%s p99 of %s: %.1f ms%n",
                                Main.NOTE,
                                names.get(way),
                                p99s.stream().sorted().toList().get(p99s.size() / 2) / 1e6));
                    return new Entrant(
                        () -> db.execute("UPDATE account SET point = 0"),
                        () -> {
                          if (second != null) {
                            second.input.println(way);
                          }
                          long own =
                              race(ways.get(way), threads, second == null ? CALLS : CALLS / 2);
                          p99s.add(second == null ? own : Math.max(own, second.p99()));
                          expect(CALLS, db.number("SELECT point FROM account"));
                        });
                  })
              .toList();
        });
  }

  private static HikariDataSource pool(String url) {
    HikariDataSource pool = new HikariDataSource();
    pool.setJdbcUrl(url);
    pool.setMaximumPoolSize(10);
    return pool;
  }

  private static List<Runnable> ways(DataSource pool) {
    SqlSessionFactory ours = Arena.ours(pool, Points.class);
    SqlSessionFactory hand = Arena.plain(pool, Points.class);
    return List.of(
        () ->
            StaleRetry.defaults()
                .inTransaction(
                    ours,
                    session -> {
                      Points points = session.getMapper(Points.class);
                      return points.save(increment(points.find(1)));
                    }),
        () ->
            Arena.commit(
                hand, Points.class, points -> points.overwrite(increment(points.lock(1)))));
  }

  private static List<Runnable> underSpring(Arena arena, DataSource pool) {
    ConfigurableApplicationContext context =
        SpringApp.start(arena, pool, List.of(Service.class), SpringApp.WITHOUT_REDIS);
    Service service = context.getBean(Service.class);
    Points points = SpringApp.mapper(context, Points.class);
    return List.of(() -> service.retried(points, 1), () -> service.locked(points, 1));
  }

  private static Rows.Row increment(Rows.Row row) {
    row.setPoint(row.getPoint() + 1);
    return row;
  }

  /** Returns the 99th percentile of a call's time, in nanoseconds. */
  private static long race(Runnable call, int threads, int calls) {
    long[] nanos = new long[calls];
    AtomicInteger next = new AtomicInteger();
    Race.run(
        threads,
        thread -> {
          for (int i = next.getAndIncrement(); i < calls; i = next.getAndIncrement()) {
            long start = System.nanoTime();
            call.run();
            nanos[i] = System.nanoTime() - start;
          }
        });
    Arrays.sort(nanos);
    return nanos[calls * 99 / 100];
  }

  /**
   * The second process. It takes a URL and a number of threads, and runs the entrant that each line
   * of input names.
   */
  public static void main(String[] arguments) {
    try (HikariDataSource pool = pool(arguments[0])) {
      List<Runnable> ways = ways(pool);
      new BufferedReader(new InputStreamReader(System.in, UTF_8))
          .lines()
          .forEach(
              way ->
                  System.out.println(
                      race(
                          ways.get(Integer.parseInt(way)),
                          Integer.parseInt(arguments[1]),
                          CALLS / 2)));
    }
  }

  private static final class Second {
    final PrintStream input;
    private final BufferedReader output;

    Second(Arena arena, String url, int threads) {
      try {
        Process process =
            new ProcessBuilder(
                    Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                    "-cp",
                    System.getProperty("java.class.path"),
                    HotRowContests.class.getName(),
                    url,
                    String.valueOf(threads))
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        arena.onClose(process::destroy);
        input = new PrintStream(process.getOutputStream(), true, UTF_8);
        output = process.inputReader(UTF_8);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    long p99() {
      try {
        return Long.parseLong(output.readLine());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
