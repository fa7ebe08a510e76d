package io.github.mybatisidempotent.guide;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.VersionCoverage;
import io.github.mybatisidempotent.VersionGuarded;
import io.github.mybatisidempotent.VersionIgnored;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.junit.jupiter.api.Test;

class WholeTablesTest extends GuidePage {
  record Order(long id, String state, String note, long version) {}

  interface OrderMapper {
    @VersionGuarded
    @Update("UPDATE orders SET state = #{state}, note = #{note} WHERE id = #{id}")
    int save(Order order);

    @Update("UPDATE orders SET state = 'PAID' WHERE id = #{id}")
    int markPaid(long id);

    @VersionIgnored
    @Update("UPDATE orders SET views = views + 1 WHERE id = #{id}")
    int countView(long id);
  }

  WholeTablesTest() {
    super("whole-tables.md");
  }

  @Test
  void paidOrderDoesNotGoBackToNew() {
    db.execute(
        "CREATE TABLE orders (id BIGINT PRIMARY KEY, state VARCHAR(9), note VARCHAR(9), views INT, version BIGINT)",
        "INSERT INTO orders VALUES (1, 'NEW', '', 0, 0)");
    try (SqlSession session = factory(OrderMapper.class).openSession(true)) {
      OrderMapper orders = session.getMapper(OrderMapper.class);
      orders.countView(1);
      orders.save(new Order(1, "NEW", "gift", 0));
      orders.markPaid(1);
      assertThatThrownBy(() -> orders.save(new Order(1, "NEW", "urgent", 1)))
          .isInstanceOf(StaleVersionException.class);
    }
    assertThat(rows("SELECT state, note, views, version FROM orders"))
        .containsExactly("PAID gift 1 2");
  }

  @Test
  void coverageReadsAsThePageShowsIt() {
    Configuration configuration = new Configuration(environment());
    configuration.addInterceptor(IdempotentInterceptor.builder().versionedTables("orders").build());
    configuration.addMapper(OrderMapper.class);
    SqlSessionFactory factory = new SqlSessionFactoryBuilder().build(configuration);

    String report = VersionCoverage.of(factory).toString();

    assertThat(report.replace(OrderMapper.class.getName(), "shop.OrderMapper"))
        .isEqualToIgnoringWhitespace(page.block("text", "orders"));
  }
}
