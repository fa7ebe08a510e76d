package io.github.mybatisidempotent.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.fixtures.DocSnippets;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.sql.DataSource;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Param;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.mybatis.spring.SqlSessionTemplate;
import org.mybatis.spring.boot.autoconfigure.ConfigurationCustomizer;
import org.mybatis.spring.boot.autoconfigure.MybatisAutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.flyway.FlywayAutoConfiguration;
import org.springframework.boot.autoconfigure.liquibase.LiquibaseAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.io.ClassPathResource;

/** The shipped DDL as a migration. Start-up fails unless the table is there when it is checked. */
class MigrationToolsTest {
  interface Jobs {
    @DedupInsert(scope = "job", key = "id")
    @Insert("INSERT INTO job VALUES (#{id})")
    int add(@Param("id") int id);
  }

  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource(Vendor.class)
  void flywayRunsTheDdl(Vendor vendor) throws IOException {
    Files.writeString(
        folder.resolve("V1__idempotent_key.sql"),
        new ClassPathResource(vendor.schemaResource()).getContentAsString(UTF_8));

    assertMigrates(
        vendor, FlywayAutoConfiguration.class, "spring.flyway.locations=filesystem:" + folder);
  }

  @ParameterizedTest
  @EnumSource(Vendor.class)
  void liquibaseRunsTheDocumentedChangeLog(Vendor vendor) throws IOException {
    String changeLog =
        DocSnippets.of("docs/reference/spring.md").block("yaml", "databaseChangeLog");
    Path file =
        Files.writeString(
            folder.resolve("changelog.yaml"),
            changeLog.replace(Vendor.MYSQL.schemaResource(), vendor.schemaResource()));

    assertMigrates(
        vendor, LiquibaseAutoConfiguration.class, "spring.liquibase.change-log=file:" + file);
  }

  private static void assertMigrates(Vendor vendor, Class<?> tool, String setting) {
    try (TestDatabase db = TestDatabase.create(vendor)) {
      new ApplicationContextRunner()
          .withConfiguration(
              AutoConfigurations.of(
                  tool, MybatisAutoConfiguration.class, IdempotentAutoConfiguration.class))
          .withPropertyValues(
              setting,
              "mybatis-idempotent.initialize-schema=never",
              "spring.liquibase.analytics-enabled=false",
              "spring.liquibase.show-summary=off")
          .withBean(DataSource.class, db::dataSource)
          .withBean(
              ConfigurationCustomizer.class,
              () -> configuration -> configuration.addMapper(Jobs.class))
          .run(
              context -> {
                db.execute("CREATE TABLE job (id INT)");
                Jobs jobs = context.getBean(SqlSessionTemplate.class).getMapper(Jobs.class);
                jobs.add(1);

                assertThatThrownBy(() -> jobs.add(1)).isInstanceOf(DuplicateRequestException.class);
              });
    }
  }
}
