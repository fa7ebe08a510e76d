package io.github.mybatisidempotent.compatibility;

import static io.github.mybatisidempotent.compatibility.Apps.app;
import static io.github.mybatisidempotent.compatibility.Apps.failureReport;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.InsertIfAbsent;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.VersionGuarded;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import io.github.mybatisidempotent.spring.IdempotentAutoConfiguration;
import io.github.mybatisidempotent.spring.RetryOnStale;
import java.io.IOException;
import java.io.InputStream;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.mybatis.spring.annotation.MapperScan;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.io.ClassPathResource;

/** What start-up creates, checks and refuses. */
class StartupTest {
  private static final String NEVER = "--mybatis-idempotent.initialize-schema=never";

  @Retention(RetentionPolicy.RUNTIME)
  @interface Wrong {}

  @Wrong
  interface WrongMapper {
    @VersionGuarded
    @Select("SELECT points FROM account")
    int read(Account account);
  }

  @MapperScan(
      basePackageClasses = Apps.class,
      lazyInitialization = "true",
      annotationClass = Wrong.class)
  static class LazyWrongMapper {}

  @DependsOnDatabaseInitialization // The starter of MyBatis for Boot 2.5 does not see to that.
  static class EarlyCaller implements InitializingBean {
    @Autowired OrderMapper orders;

    @Override
    public void afterPropertiesSet() {
      orders.create("early");
      assertThatThrownBy(() -> orders.create("early"))
          .isInstanceOf(DuplicateRequestException.class);
    }
  }

  static class OwnPlugin {
    @Bean
    IdempotentInterceptor plugin() {
      return IdempotentInterceptor.builder().dedupTable("own_keys").build();
    }
  }

  static class UnreachableRetry {
    @RetryOnStale
    final void save() {}
  }

  static class ZeroAttempts {
    @RetryOnStale(maxAttempts = 0)
    void save() {}
  }

  private final TestDatabase db = Apps.database(Vendor.H2);

  @AfterEach
  void drop() {
    db.close();
  }

  @Test
  void embeddedDatabaseHasTheTableInTimeForPostConstruct() {
    app(db, Apps.Mappers.class, EarlyCaller.class).run().close();

    assertThat(db.number("SELECT COUNT(*) FROM idempotent_key")).isEqualTo(1);
  }

  @Test
  void serverIsLeftAloneAndItsMissingTableStopsStartUp() {
    try (TestDatabase server = Apps.database(Vendor.MYSQL)) {
      assertThat(failureReport(app(server, Apps.Mappers.class)))
          .contains("OrderMapper.create", "schema-mysql.sql", "initialize-schema=always");
    }
  }

  @Test
  void tableWithOtherColumnsStopsStartUp() {
    db.execute("CREATE TABLE idempotent_key (id INT)");

    assertThat(failureReport(app(db, Apps.Mappers.class), NEVER))
        .contains("OrderMapper.create", "has no column claim_id");
  }

  @Test
  void unsafeShapeOfTheDedupTableStopsStartUp() {
    db.runScript(Vendor.H2.schemaResource());
    db.execute("ALTER TABLE idempotent_key DROP PRIMARY KEY");

    assertThat(failureReport(app(db, Apps.Mappers.class), NEVER))
        .contains("OrderMapper.create", "no unique key");
  }

  @Test
  void versionColumnThatIsNoIntegerStopsStartUp() {
    db.execute("ALTER TABLE account ALTER COLUMN version VARCHAR(9)");

    assertThat(failureReport(app(db, Apps.Mappers.class)))
        .contains("AccountMapper.", "integer column");
  }

  @Test
  void writtenTableThatCannotRollBackStopsStartUp() {
    try (TestDatabase server = Apps.database(Vendor.MYSQL)) {
      server.runScript(Vendor.MYSQL.schemaResource());
      server.execute("ALTER TABLE orders ENGINE = MyISAM");

      assertThat(failureReport(app(server, Apps.Mappers.class)))
          .contains("OrderMapper.create", "cannot roll back");
    }
  }

  @Test
  void uncheckedTableIsStillMissedAtTheCall() {
    try (var context =
        app(db, Apps.Mappers.class).run(NEVER, "--mybatis-idempotent.check-table=false")) {
      assertThatThrownBy(() -> context.getBean(OrderMapper.class).create("a"))
          .isInstanceOf(InvalidGuardException.class);
    }
  }

  @Test
  void wrongAnnotationStopsEvenALazyStartUp() {
    assertThat(failureReport(app(db, LazyWrongMapper.class).lazyInitialization(true)))
        .contains("WrongMapper.read", "Remove the annotation");
  }

  @Test
  void wrongRetryAnnotationStopsStartUp() {
    assertThat(failureReport(app(db, UnreachableRetry.class)))
        .contains("UnreachableRetry.save", "final");
    assertThat(failureReport(app(db, ZeroAttempts.class)))
        .contains("ZeroAttempts.save", "at least 1");
  }

  @Test
  void applicationsOwnPluginIsKeptWithItsTable() {
    try (var context = app(db, Apps.Mappers.class, OwnPlugin.class, EarlyCaller.class).run()) {
      assertThat(context.getBean(SqlSessionFactory.class).getConfiguration().getInterceptors())
          .filteredOn(IdempotentInterceptor.class::isInstance)
          .containsExactly(context.getBean(IdempotentInterceptor.class));
    }
    assertThat(db.number("SELECT COUNT(*) FROM own_keys")).isEqualTo(1);
  }

  @Test
  void twoNamesForTheTableStopStartUp() {
    assertThat(
            failureReport(app(db, OwnPlugin.class), "--mybatis-idempotent.dedup-table=other_keys"))
        .contains("own_keys", "other_keys");
  }

  @Test
  void nodesThatStartTogetherCreateATableInAnotherSchema() {
    try (TestDatabase server = Apps.database(Vendor.POSTGRESQL)) {
      server.execute("CREATE SCHEMA ops");

      Race.run(4, node -> startBareNode(server));

      assertThat(
              server.number(
                  "SELECT COUNT(*) FROM pg_indexes WHERE schemaname = 'ops' AND tablename = 'request_key'"))
          .isEqualTo(3);
      assertThat(server.number("SELECT COUNT(*) FROM ops.idempotent_lock")).isZero();
    }
  }

  @Test
  void tableIsCheckedAfterFlyway(@TempDir Path migrations) throws IOException {
    try (InputStream schema =
        new ClassPathResource(Vendor.MYSQL.schemaResource()).getInputStream()) {
      Files.copy(schema, migrations.resolve("V1__keys.sql"));
    }
    try (TestDatabase server = TestDatabase.create(Vendor.MYSQL)) {
      withFlyway(server, migrations);

      assertThat(server.number("SELECT COUNT(*) FROM idempotent_key")).isZero();
    }
  }

  @Test
  void tableIsCreatedAfterFlywayWhichWantsAnEmptySchema(@TempDir Path migrations)
      throws IOException {
    Files.writeString(
        migrations.resolve("V1__orders.sql"), "CREATE TABLE orders (request_id VARCHAR(40));");
    try (TestDatabase empty = TestDatabase.create(Vendor.H2)) {
      withFlyway(empty, migrations, EarlyCaller.class);

      assertThat(empty.number("SELECT COUNT(*) FROM orders")).isEqualTo(1);
    }
  }

  @Test
  void tableIsCheckedAfterSqlInitialization() {
    app(db, Apps.Mappers.class)
        .run(NEVER, "--spring.sql.init.schema-locations=classpath:" + Vendor.H2.schemaResource())
        .close();

    assertThat(db.number("SELECT COUNT(*) FROM idempotent_key")).isZero();
  }

  /** Not a SpringApplication, whose logging cannot be set up by two threads at once. */
  private static void startBareNode(TestDatabase server) {
    try (var node = new AnnotationConfigApplicationContext()) {
      Map<String, Object> settings =
          Map.of(
              "mybatis-idempotent.initialize-schema",
              "always",
              "mybatis-idempotent.dedup-table",
              "ops.request_key");
      node.getEnvironment().getPropertySources().addFirst(new MapPropertySource("test", settings));
      node.registerBean(SqlSessionFactory.class, () -> Apps.factory(server.dataSource()));
      node.register(IdempotentAutoConfiguration.class);
      node.refresh();
    }
  }

  private static void withFlyway(TestDatabase target, Path migrations, Class<?>... sources) {
    app(target, sources)
        .sources(Apps.Mappers.class)
        .run("--spring.flyway.enabled=true", "--spring.flyway.locations=filesystem:" + migrations)
        .close();
  }

  static class AnnotatedService {
    @DedupInsert(scope = "order", key = "requestId")
    void place(String requestId) {}
  }

  @Test
  void mapperAnnotationOnAnotherBeanStopsStartUp() {
    assertThat(failureReport(app(db, Apps.Mappers.class, AnnotatedService.class)))
        .contains("AnnotatedService.place", "DedupKeys");
  }

  interface LessonMapper {
    @InsertIfAbsent(where = "id = #{id}")
    @Insert("INSERT INTO account (id) VALUES (#{id})")
    int book(long id);
  }

  static class Lessons {
    Lessons(SqlSessionFactory factory) {
      factory.getConfiguration().addMapper(LessonMapper.class);
    }
  }

  @Test
  void missingLockTableStopsStartUp() {
    app(db, Apps.Mappers.class, Lessons.class).run().close();
    db.execute("DROP TABLE idempotent_lock");

    assertThat(failureReport(app(db, Apps.Mappers.class, Lessons.class), NEVER))
        .contains("LessonMapper.book", "idempotent_lock");
  }
}
