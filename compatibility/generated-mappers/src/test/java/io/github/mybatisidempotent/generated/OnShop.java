package io.github.mybatisidempotent.generated;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.List;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;
import org.springframework.core.NestedExceptionUtils;

/** Gives each test one item, with id 1, a stock of 10 and version 3. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class OnShop {
  TestDatabase db;

  @BeforeAll
  void create() {
    db = TestDatabase.create(Vendor.MYSQL);
    db.runScript("shop.sql");
    db.runScript(db.vendor().schemaResource());
  }

  @BeforeEach
  void fill() {
    db.execute(
        "DELETE FROM item",
        "DELETE FROM note",
        "DELETE FROM idempotent_key",
        "INSERT INTO item VALUES (1, 'a', 10, 3)");
  }

  @AfterAll
  void drop() {
    if (db != null) {
      db.close();
    }
  }

  SqlSessionFactory factory(Configuration configuration, Class<?>... mappers) {
    configuration.setEnvironment(
        new Environment("test", new JdbcTransactionFactory(), db.dataSource()));
    configuration.addInterceptor(new IdempotentInterceptor());
    List.of(mappers).forEach(configuration::addMapper);
    return new SqlSessionFactoryBuilder().build(configuration);
  }

  SqlSession open(Class<?>... mappers) {
    return factory(new Configuration(), mappers).openSession(true);
  }

  void assertItem(int stock, int version) {
    assertThat(db.rows("SELECT stock, version FROM item WHERE id = 1"))
        .containsExactly(List.of(stock, version));
  }

  static Throwable thrown(ThrowingCallable call) {
    return NestedExceptionUtils.getMostSpecificCause(catchThrowable(call));
  }
}
