package io.github.mybatisidempotent.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.List;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.mybatis.spring.annotation.MapperScan;
import org.mybatis.spring.transaction.SpringManagedTransactionFactory;
import org.springframework.beans.BeanUtils;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.boot.diagnostics.FailureAnalyzer;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.util.ClassUtils;

/** Starts applications as a user would, with all auto-configuration on the class path. */
final class Apps {
  private static final String ANALYZER =
      "io.github.mybatisidempotent.spring.internal.failure.SetupFailureAnalyzer";

  private Apps() {}

  @EnableAutoConfiguration
  static class Auto {}

  /** Unlike {@code @Mapper}, it is not found without a scan that asks for it. */
  @Retention(RetentionPolicy.RUNTIME)
  @interface Scanned {}

  @MapperScan(basePackageClasses = Apps.class, annotationClass = Scanned.class)
  static class Mappers {}

  static SpringApplicationBuilder app(TestDatabase db, Class<?>... sources) {
    return new SpringApplicationBuilder(sources)
        .sources(Auto.class)
        .properties(
            "spring.datasource.url=" + db.url(),
            "spring.datasource.username=" + db.user(),
            "spring.datasource.password=" + db.password(),
            "spring.datasource.hikari.minimum-idle=0",
            "spring.flyway.enabled=false",
            "spring.autoconfigure.exclude=org.springframework.boot.autoconfigure.orm.jpa.HibernateJpaAutoConfiguration",
            "spring.main.banner-mode=off",
            "mybatis-plus.global-config.banner=false",
            "logging.level.root=off");
  }

  /** Defines beans that need the test's own objects. */
  static ApplicationContextInitializer<GenericApplicationContext> beans(
      Consumer<GenericApplicationContext> definitions) {
    return definitions::accept;
  }

  /** A database with the application's tables, and without the plugin's. */
  static TestDatabase database(Vendor vendor) {
    // The MariaDB driver of Boot 2.7 to 3.1 hides batch counts by default, which the plugin
    // refuses.
    TestDatabase db =
        vendor == Vendor.MARIADB
            ? TestDatabase.create(vendor, "useBulkStmts=false")
            : TestDatabase.create(vendor);
    db.execute(
        "CREATE TABLE account (id BIGINT PRIMARY KEY, points INT NOT NULL, version BIGINT NOT NULL)",
        "CREATE TABLE orders (request_id VARCHAR(40))",
        "INSERT INTO account VALUES (1, 0, 0), (2, 0, 0)");
    return db;
  }

  static SqlSessionFactory factory(DataSource source) {
    return factory(source, AccountMapper.class, OrderMapper.class);
  }

  static SqlSessionFactory factory(DataSource source, Class<?>... mappers) {
    SqlSessionFactory factory =
        new SqlSessionFactoryBuilder()
            .build(
                new Configuration(
                    new Environment("test", new SpringManagedTransactionFactory(), source)));
    List.of(mappers).forEach(factory.getConfiguration()::addMapper);
    return factory;
  }

  /** What Boot prints when the application fails to start. */
  static String failureReport(SpringApplicationBuilder app, String... args) {
    Throwable failure = catchThrowable(() -> app.run(args).close());
    assertThat(failure).as("start-up failure").isNotNull();
    FailureAnalysis analysis =
        BeanUtils.instantiateClass(
                ClassUtils.resolveClassName(ANALYZER, null).asSubclass(FailureAnalyzer.class))
            .analyze(failure);
    if (analysis == null) {
      throw new AssertionError("No analysis", failure);
    }
    return analysis.getDescription() + "\n" + analysis.getAction();
  }
}
