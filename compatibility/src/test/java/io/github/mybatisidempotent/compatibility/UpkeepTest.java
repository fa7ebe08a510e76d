package io.github.mybatisidempotent.compatibility;

import static io.github.mybatisidempotent.compatibility.Apps.app;
import static io.github.mybatisidempotent.compatibility.Apps.beans;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import com.zaxxer.hikari.HikariDataSource;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.slf4j.LoggerFactory;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;

/** The purge and the table check, also behind a routing data source. */
class UpkeepTest {
  private static final String OFTEN = "--mybatis-idempotent.purge.interval=10ms";

  /** A database that is down, and counts who tries it. */
  private static final class Down extends DelegatingDataSource {
    final AtomicInteger tries = new AtomicInteger();

    Down(DataSource unused) {
      super(unused);
    }

    @Override
    public Connection getConnection() throws SQLException {
      tries.incrementAndGet();
      throw new SQLException("Down", "08001");
    }
  }

  private final TestDatabase main = withTable(Vendor.H2);

  @AfterEach
  void drop() {
    main.close();
  }

  @Test
  void twoNodesPurgeEachExpiredKeyOnceAndStopAtShutdown() {
    MeterRegistry meters = new SimpleMeterRegistry();
    try (TestDatabase db = withTable(Vendor.MYSQL)) {
      Supplier<ConfigurableApplicationContext> node =
          () ->
              app(db, Apps.Mappers.class)
                  .initializers(
                      beans(all -> all.getBeanFactory().registerSingleton("meters", meters)))
                  .run(OFTEN, "--spring.datasource.hikari.auto-commit=false");
      try (var one = node.get();
          var other = node.get()) {
        one.getBean(OrderMapper.class).create("never expires");
        addExpiredKeys(db, 500);

        await().until(() -> keys(db) == 1);
        assertThat(other.getBeansOfType(ScheduledAnnotationBeanPostProcessor.class)).isEmpty();
      }

      assertThat(meters.get("mybatis.idempotent.purged").counter().count()).isEqualTo(500);
      await()
          .until(
              () ->
                  Thread.getAllStackTraces().keySet().stream()
                      .noneMatch(thread -> thread.getName().contains("idempotent-purge")));
    }
  }

  @Test
  void purgeReachesEveryWritableTargetOfARouter() {
    try (TestDatabase shard = withTable(Vendor.POSTGRESQL);
        TestDatabase replica = withTable(Vendor.MYSQL);
        var readOnly = new HikariDataSource()) {
      readOnly.setJdbcUrl(replica.url());
      readOnly.setMaximumPoolSize(1);
      readOnly.setReadOnly(true);
      List.of(main, shard, replica).forEach(db -> addExpiredKeys(db, 3));
      Down down = new Down(main.dataSource());

      var context =
          routed(down, readOnly, shard.dataSource())
              .run(OFTEN, "--mybatis-idempotent.initialize-schema=always");
      try (context) {
        await().until(() -> keys(main) + keys(shard) == 0);
        int tries = down.tries.get();
        await().until(() -> down.tries.get() > tries + 1);
      }

      assertThat(keys(replica)).isEqualTo(3);
    }
  }

  @ParameterizedTest
  @EnumSource(Vendor.class)
  void purgeThatIsRefusedIsLoggedAndCountedAndGoesOn(Vendor vendor) {
    ListAppender<ILoggingEvent> log = new ListAppender<>();
    log.list = new CopyOnWriteArrayList<>();
    log.start();
    try (TestDatabase db = withTable(vendor);
        var context = app(db, Apps.Mappers.class, SimpleMeterRegistry.class).run(OFTEN)) {
      Logger logger = (Logger) LoggerFactory.getLogger("io.github.mybatisidempotent.spring");
      logger.setLevel(Level.WARN);
      logger.setAdditive(false);
      logger.addAppender(log);
      try {
        db.execute("DROP TABLE idempotent_key");
        await().until(() -> failures(context) >= 2);
        assertThat(log.list)
            .anyMatch(
                event ->
                    event.getLevel().equals(Level.WARN)
                        && event.getFormattedMessage().contains("Could not purge idempotent_key"));

        db.runScript(vendor.schemaResource());
        addExpiredKeys(db, 3);
        await().until(() -> keys(db) == 0);
      } finally {
        logger.detachAppender(log);
        logger.setAdditive(true);
        logger.setLevel(null);
      }
    }
  }

  @Test
  void purgeOfADatabaseThatIsDownIsCounted() {
    try (var context =
        routed(new Down(main.dataSource()))
            .sources(SimpleMeterRegistry.class)
            .run(OFTEN, "--mybatis-idempotent.initialize-schema=never")) {
      await().untilAsserted(() -> assertThat(failures(context)).isPositive());
    }
  }

  private static double failures(ConfigurableApplicationContext context) {
    return context
        .getBean(MeterRegistry.class)
        .find("mybatis.idempotent.purge.failures")
        .counters()
        .stream()
        .mapToDouble(Counter::count)
        .sum();
  }

  @Test
  void targetWithoutTheTableStopsStartUp() {
    try (TestDatabase shard = Apps.database(Vendor.POSTGRESQL)) {
      assertThat(Apps.failureReport(routed(shard.dataSource())))
          .contains("OrderMapper.create", "schema-postgresql.sql");
    }
  }

  @Test
  void purgeLeavesAloneAFactoryThatUsesNoKeys() {
    Down unused = new Down(main.dataSource());
    Down used = new Down(main.dataSource());
    var context =
        app(main)
            .initializers(
                beans(
                    all -> {
                      all.registerBean(
                          "unused",
                          SqlSessionFactory.class,
                          () -> Apps.factory(unused, AccountMapper.class));
                      all.registerBean(
                          "used",
                          SqlSessionFactory.class,
                          () -> Apps.factory(used),
                          definition -> definition.setPrimary(true));
                    }))
            .run(OFTEN, "--mybatis-idempotent.initialize-schema=never");

    int atStartUp = unused.tries.get();
    try (context) {
      await().until(() -> used.tries.get() > 4);
    }

    assertThat(unused.tries).hasValue(atStartUp);
  }

  private SpringApplicationBuilder routed(DataSource... others) {
    AbstractRoutingDataSource router =
        new AbstractRoutingDataSource() {
          @Override
          protected Object determineCurrentLookupKey() {
            return null;
          }
        };
    router.setTargetDataSources(
        Arrays.stream(others).collect(Collectors.toMap(other -> other, other -> other)));
    router.setDefaultTargetDataSource(main.dataSource());
    router.afterPropertiesSet();
    return app(main, Apps.Mappers.class)
        .initializers(
            beans(
                all ->
                    all.registerBean(
                        DataSource.class, () -> new LazyConnectionDataSourceProxy(router))));
  }

  private static TestDatabase withTable(Vendor vendor) {
    TestDatabase db = Apps.database(vendor);
    db.runScript(vendor.schemaResource());
    return db;
  }

  /** H2 1.4 reads text as hex where the others take its bytes. */
  private static void addExpiredKeys(TestDatabase db, int count) {
    db.execute(
        "INSERT INTO idempotent_key (key_scope, key_value, claim_id, first_seen, expires_at) VALUES "
            + IntStream.range(0, count)
                .mapToObj(i -> "('01', '%04d', 0, 1, 2)".formatted(i))
                .collect(Collectors.joining(", ")));
  }

  private static long keys(TestDatabase db) {
    return db.number("SELECT COUNT(*) FROM idempotent_key");
  }
}
