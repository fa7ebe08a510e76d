package io.github.mybatisidempotent.example.tour;

import io.github.mybatisidempotent.example.ExampleApplication;
import io.github.mybatisidempotent.example.account.AccountMapper;
import java.io.PrintStream;
import java.sql.DatabaseMetaData;
import java.util.concurrent.ExecutionException;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.sql.DataSource;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.jdbc.support.JdbcUtils;
import org.springframework.jdbc.support.MetaDataAccessException;

/** Runs two races without and with the annotations, and prints the SQL and the counts. */
public final class Tour {
  private static final Pattern SQL_LINE = Pattern.compile("(.{1,88}|\\S+)(?: |$)");

  private final PrintStream out;

  Tour(PrintStream out) {
    this.out = out;
  }

  public static void main(String[] args) {
    System.exit(new Tour(System.out).run(System.err, args));
  }

  /** Returns the exit status, which is 0 only if the annotated runs were exact. */
  int run(PrintStream err, String... args) {
    try (ConfigurableApplicationContext beans =
        new SpringApplicationBuilder(ExampleApplication.class, SqlRecorder.class)
            .profiles("tour")
            .run(args)) {
      if (race(beans)) {
        out.println("\nWith the annotations, nothing was lost or duplicated.");
        return 0;
      }
      err.println("FAILED: an annotated run lost or duplicated a write.");
    } catch (Exception e) {
      err.println(
          "The tour could not run: " + NestedExceptionUtils.getMostSpecificCause(e).getMessage());
    }
    return 1;
  }

  private boolean race(ApplicationContext beans)
      throws InterruptedException, ExecutionException, MetaDataAccessException {
    String database =
        JdbcUtils.extractDatabaseMetaData(
            beans.getBean(DataSource.class), DatabaseMetaData::getDatabaseProductName);
    out.println(
        "mybatis-idempotent on "
            + database
            + ". Each statement is shown with how often it was sent.");

    TourMapper mapper = beans.getBean(TourMapper.class);
    SqlRecorder recorder = beans.getBean(SqlRecorder.class);

    out.println("\n1. " + PointsRace.STORY);
    PointsRace points = new PointsRace(beans.getBean(AccountMapper.class), recorder);
    print("No annotation", points.run(mapper::save));
    Outcome guarded = points.run(mapper::saveGuarded);
    print("@VersionGuarded, and a retry after each StaleVersionException", guarded);

    out.println("\n2. " + OrderResends.STORY);
    OrderResends orders = new OrderResends(mapper, recorder);
    print("No annotation", orders.run(mapper::create));
    Outcome deduplicated = orders.run(mapper::createOnce);
    print("@DedupInsert, which first claims the request id in the dedup table", deduplicated);

    return guarded.exact() && deduplicated.exact();
  }

  private void print(String title, Outcome outcome) {
    out.println("\n   " + title);
    outcome.sql().forEach((sql, count) -> out.printf("   %5d x %s%n", count, wrap(sql)));
    out.println("   => " + outcome.counts());
  }

  private static String wrap(String sql) {
    return SQL_LINE
        .matcher(sql)
        .results()
        .map(line -> line.group(1))
        .collect(Collectors.joining("\n" + " ".repeat(13)));
  }
}
