package io.github.mybatisidempotent.guide;

import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.fixtures.DocSnippets;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.List;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs one page of the guide on each database. A subclass holds all of the page's Java code. */
@ParameterizedClass
@EnumSource(Vendor.class)
abstract class GuidePage {
  @Parameter Vendor vendor;
  final DocSnippets page;
  TestDatabase db;

  GuidePage(String name) {
    page = DocSnippets.of("docs/guide/" + name);
  }

  @BeforeEach
  void createDatabase() {
    db = TestDatabase.create(vendor);
    db.runScript(vendor.schemaResource());
  }

  @AfterEach
  void dropDatabase() {
    if (db != null) {
      db.close();
    }
  }

  @Test
  void pageShowsTheCodeOfThisTest() {
    page.assertAppearIn(
        "java",
        "mybatis-idempotent-plugin/src/test/java/"
            + getClass().getName().replace('.', '/')
            + ".java");
  }

  Environment environment() {
    return new Environment("guide", new JdbcTransactionFactory(), db.dataSource());
  }

  SqlSessionFactory factory(Class<?> mapper) {
    Configuration configuration = new Configuration(environment());
    configuration.addInterceptor(new IdempotentInterceptor());
    configuration.addMapper(mapper);
    return new SqlSessionFactoryBuilder().build(configuration);
  }

  /** Each row as its values with spaces between, so that the drivers' number types do not count. */
  List<String> rows(String sql) {
    return db.rows(sql).stream()
        .map(row -> String.join(" ", row.stream().map(String::valueOf).toList()))
        .toList();
  }
}
