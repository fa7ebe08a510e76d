package io.github.mybatisidempotent.example;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.VersionGuarded;
import io.github.mybatisidempotent.example.tour.SqlRecorder;
import io.github.mybatisidempotent.fixtures.DocSnippets;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.List;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The README's three steps, in plain MyBatis. */
class ReadmeTest {
  private static final String GUARDED_SQL =
      "UPDATE account SET point = point + ?, version = version + 1 WHERE (id = ?) AND version = ?";

  record Order(String requestId, int amount) {}

  interface AccountMapper {
    @VersionGuarded
    @Update("UPDATE account SET point = point + #{delta} WHERE id = #{id}")
    int addPoints(@Param("id") long id, @Param("delta") int delta, @Param("version") long version);

    @DedupInsert(scope = "create-order", key = "requestId")
    @Insert("INSERT INTO orders (request_id, amount) VALUES (#{requestId}, #{amount})")
    int createOrder(Order order);
  }

  @ParameterizedTest
  @EnumSource(names = {"H2", "MYSQL"})
  void registerAnnotateCatch(Vendor vendor) {
    try (TestDatabase db = TestDatabase.create(vendor)) {
      db.runScript(vendor.schemaResource());
      db.execute(
          "CREATE TABLE account (id BIGINT PRIMARY KEY, point INT, version BIGINT)",
          "CREATE TABLE orders (request_id VARCHAR(64), amount INT)",
          "INSERT INTO account VALUES (1, 100, 7)");
      SqlRecorder sql = new SqlRecorder();
      Configuration configuration =
          new Configuration(
              new Environment("readme", new JdbcTransactionFactory(), sql.watch(db.dataSource())));
      configuration.addMapper(AccountMapper.class);

      configuration.addInterceptor(new IdempotentInterceptor());

      try (SqlSession session =
          new SqlSessionFactoryBuilder().build(configuration).openSession(true)) {
        AccountMapper mapper = session.getMapper(AccountMapper.class);
        Order order = new Order("request-1", 20);

        assertThat(send(mapper, 7, order)).isEqualTo(201);
        assertThat(sql.take().keySet())
            .filteredOn(text -> !text.startsWith("S")) // The first look at the tables.
            .satisfiesExactly(
                update -> assertThat(update).isEqualTo(GUARDED_SQL),
                claim -> assertThat(claim).startsWith("INSERT").contains("INTO idempotent_key"),
                insert ->
                    assertThat(insert)
                        .isEqualTo("INSERT INTO orders (request_id, amount) VALUES (?, ?)"));

        assertThat(send(mapper, 7, order)).isEqualTo(409);
        assertThat(send(mapper, 8, order)).isEqualTo(200);
      }
      assertThat(db.rows("SELECT point, version FROM account")).containsExactly(List.of(140, 9L));
      assertThat(db.number("SELECT COUNT(*) FROM orders")).isOne();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"README.md", "README.zh-CN.md"})
  void readmeShowsThisCode(String page) {
    DocSnippets.of(page).assertAppearIn("java", "example-mapper-project/src/test/java");
    assertThat(DocSnippets.of(page).block("sql", "UPDATE")).contains(GUARDED_SQL);
  }

  private static int send(AccountMapper mapper, long versionRead, Order order) {
    try {
      mapper.addPoints(1, 20, versionRead);
    } catch (StaleVersionException e) {
      return 409; // Someone else changed the row. Read it again.
    }

    try {
      mapper.createOrder(order);
    } catch (DuplicateRequestException e) {
      return 200; // This request was already applied.
    }
    return 201;
  }
}
