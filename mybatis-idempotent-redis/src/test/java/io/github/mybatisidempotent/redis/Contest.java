package io.github.mybatisidempotent.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.spring.InvalidTokenException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;

/** One process's half of a race. As a program, it is the second process. */
final class Contest {
  static final int THREADS = 8;
  static final int CALLS = 10;
  static final String LEASE = "mybatis-idempotent.redis.lock-lease=1500ms";

  private Contest() {}

  /** Adds points under the lock, then tries to spend every token on every thread. */
  static void run(App app, List<String> tokens) {
    Race.run(
        THREADS,
        thread -> {
          for (int i = 0; i < CALLS; i++) {
            app.shop.addPoints(1, 1);
            Race.progress();
          }
        });
    Race.run(
        THREADS,
        thread -> {
          for (String token : tokens) {
            try {
              app.guarded.submit(token, () -> app.update("INSERT INTO orders VALUES (1)"));
            } catch (InvalidTokenException e) {
              assertThat(e.reason()).isEqualTo(InvalidTokenException.Reason.USED);
            }
            Race.progress();
          }
        });
  }

  /** Takes Redis's URL, then a URL, user and password for each database. Ends with its input. */
  public static void main(String[] arguments) throws IOException {
    try {
      BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
      App app = null;
      for (int i = 1; i < arguments.length; i += 3) {
        HikariDataSource source = new HikariDataSource();
        source.setJdbcUrl(arguments[i]);
        source.setUsername(arguments[i + 1]);
        source.setPassword(arguments[i + 2]);
        source.setMinimumIdle(0);
        app = new App(source, arguments[0], LEASE);
        app.token();
        System.out.println("ready");
        run(app, List.of(input.readLine().split(" ", -1)));
        System.out.println("done");
      }
      App holder = app;
      input.readLine();
      holder.guarded.lockedInTransaction(
          1,
          () -> {
            holder.addPoint();
            System.out.println("holding");
            input.lines().forEach(line -> {});
          });
    } catch (RuntimeException | AssertionError e) {
      // With its stacks, on the one line that the test reads.
      StringWriter trace = new StringWriter();
      e.printStackTrace(new PrintWriter(trace));
      System.out.println(trace.toString().replaceAll("\\R", " "));
    } finally {
      System.exit(1);
    }
  }
}
