package io.github.mybatisidempotent.guide;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.ExpectRows;
import io.github.mybatisidempotent.GroupCommit;
import io.github.mybatisidempotent.RowCountException;
import io.github.mybatisidempotent.fixtures.Race;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.Test;

class HighThroughputTest extends GuidePage {
  interface SaleMapper {
    @GroupCommit
    @ExpectRows
    @DedupInsert(scope = "take-stock", key = "orderId")
    @Update("UPDATE product SET stock = stock - #{n} WHERE id = #{id} AND stock >= #{n}")
    void take(@Param("orderId") String orderId, @Param("id") long id, @Param("n") int n);
  }

  private SqlSessionFactory factory;

  HighThroughputTest() {
    super("high-throughput.md");
  }

  @Test
  void buyersGetExactlyTheStockThatThereIs() {
    db.execute(
        "CREATE TABLE product (id BIGINT PRIMARY KEY, stock INT)",
        "INSERT INTO product VALUES (1, 25)");
    db.dataSource().setMaximumPoolSize(4);
    factory = factory(SaleMapper.class);
    AtomicInteger served = new AtomicInteger();

    Race.run(
        20,
        buyer -> {
          boolean bought = buy("order-" + buyer, 1, 2);
          assertThat(buy("order-" + buyer, 1, 2)).as("a resend").isEqualTo(bought);
          served.addAndGet(bought ? 1 : 0);
        });

    assertThat(served).hasValue(12);
    assertThat(rows("SELECT stock FROM product")).containsExactly("1");
  }

  /** Returns false if the product is sold out. */
  boolean buy(String orderId, long productId, int quantity) {
    try (SqlSession session = factory.openSession(true)) {
      session.getMapper(SaleMapper.class).take(orderId, productId, quantity);
      return true;
    } catch (DuplicateRequestException alreadyBought) {
      return true;
    } catch (RowCountException soldOut) {
      return false;
    }
  }
}
