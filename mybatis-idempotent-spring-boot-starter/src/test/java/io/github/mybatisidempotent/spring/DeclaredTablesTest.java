package io.github.mybatisidempotent.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.VersionCoverage;
import io.github.mybatisidempotent.VersionGuarded;
import io.github.mybatisidempotent.fixtures.DocSnippets;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.List;
import javax.sql.DataSource;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.mybatis.spring.SqlSessionTemplate;
import org.mybatis.spring.transaction.SpringManagedTransactionFactory;
import org.slf4j.LoggerFactory;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** The starter's settings for whole tables, its checks of them, and its reports. */
class DeclaredTablesTest {
  private static final String GUIDE =
      DocSnippets.of("docs/guide/whole-tables.md").block("properties", "versioned-tables").strip();

  interface Accounts {
    @Update("UPDATE account SET points = 5 WHERE id = #{id}")
    int save(@Param("id") long id, @Param("version") long version);

    @Update("UPDATE account SET points = 0")
    int reset();
  }

  interface Members {
    @Update("UPDATE members SET points = 0")
    int reset();
  }

  interface GuardedOrders {
    @VersionGuarded
    @Update("UPDATE orders SET id = id WHERE id = 1")
    int touch(@Param("version") long version);
  }

  private TestDatabase db;

  @BeforeEach
  void create() {
    db = TestDatabase.create(Vendor.H2);
    db.execute(
        "CREATE TABLE account (id BIGINT PRIMARY KEY, points INT, version INT)",
        "CREATE TABLE orders (id BIGINT PRIMARY KEY, version INT)",
        "INSERT INTO account VALUES (1, 0, 0)");
  }

  @AfterEach
  void drop() {
    db.close();
  }

  private ApplicationContextRunner app(Interceptor... plugins) {
    return new ApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(IdempotentAutoConfiguration.class))
        .withBean("shop", SqlSessionFactory.class, () -> factory(db.dataSource(), plugins));
  }

  private static SqlSessionFactory factory(DataSource source, Interceptor... plugins) {
    Configuration configuration =
        new Configuration(new Environment("test", new SpringManagedTransactionFactory(), source));
    List.of(plugins).forEach(configuration::addInterceptor);
    configuration.addMapper(Accounts.class);
    return new SqlSessionFactoryBuilder().build(configuration);
  }

  @Test
  void oneLineGuardsATableEvenBesideTheApplicationsOwnPlugin() {
    Logger logger = (Logger) LoggerFactory.getLogger(VersionCoverage.class);
    ListAppender<ILoggingEvent> log = new ListAppender<>();
    log.start();
    logger.addAppender(log);
    logger.setLevel(Level.INFO);
    app(new IdempotentInterceptor())
        .withPropertyValues(GUIDE)
        .run(
            context -> {
              Accounts accounts =
                  new SqlSessionTemplate(context.getBean(SqlSessionFactory.class))
                      .getMapper(Accounts.class);
              accounts.reset();
              assertThatThrownBy(() -> accounts.save(1, 0))
                  .isInstanceOf(StaleVersionException.class);
              assertThat(accounts.save(1, 1)).isOne();
            });
    logger.detachAppender(log);
    assertThat(log.list.toString())
        .contains(
            "account (version, declared): 1 checked, 1 raised, 0 exempt",
            "orders (version, declared)");
  }

  @Test
  void statementCanBeExemptedByItsId() {
    String reset = Accounts.class.getName() + ".reset";
    app()
        .withPropertyValues(GUIDE, "mybatis-idempotent.version-ignored=" + reset)
        .run(
            context ->
                assertThat(
                        VersionCoverage.of(context.getBean(SqlSessionFactory.class))
                            .tables()
                            .get(0)
                            .writers())
                    .containsEntry(reset, VersionCoverage.Treatment.EXEMPT));
  }

  @ParameterizedTest
  @CsvSource({
    "versioned-tables=acount, acount is declared as versioned",
    "versioned-tables=account:rev, has no column rev",
    "versioned-tables=account orders, is not a table",
    "raise-on-null-version=account, is not declared",
    "version-ignored=reset, no statement has that id"
  })
  void wrongSettingStopsStartUp(String setting, String message) {
    app()
        .withPropertyValues("mybatis-idempotent." + setting)
        .run(context -> assertThat(context).getFailure().hasStackTraceContaining(message));
  }

  @ParameterizedTest
  @CsvSource({"account, account", "orders, ''"})
  void updateThroughAnotherNameStopsStartUpUntilThatIsDeclared(String table, String declared) {
    db.execute("CREATE SYNONYM members FOR " + table);
    ApplicationContextRunner app =
        new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(IdempotentAutoConfiguration.class))
            .withBean(
                SqlSessionFactory.class,
                () -> {
                  SqlSessionFactory factory = factory(db.dataSource());
                  factory.getConfiguration().addMapper(Members.class);
                  factory.getConfiguration().addMapper(GuardedOrders.class);
                  return factory;
                });
    app.withPropertyValues("mybatis-idempotent.versioned-tables=" + declared)
        .run(
            context ->
                assertThat(context)
                    .getFailure()
                    .hasStackTraceContaining("Members.reset updates members")
                    .hasStackTraceContaining("the guarded table " + table));
    app.withPropertyValues("mybatis-idempotent.versioned-tables=members," + table)
        .run(context -> assertThat(context).hasNotFailed());
  }

  @Test
  void oneDatabaseThatHasTheTableIsEnough() {
    try (TestDatabase other = TestDatabase.create(Vendor.H2)) {
      app()
          .withBean("reports", SqlSessionFactory.class, () -> factory(other.dataSource()))
          .withPropertyValues(GUIDE)
          .run(context -> assertThat(context).hasNotFailed());
    }
  }
}
