package io.github.mybatisidempotent.guide;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.Each;
import io.github.mybatisidempotent.ExpectRows;
import io.github.mybatisidempotent.RowCountException;
import java.util.List;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class StatesAndStockTest extends GuidePage {
  record Line(long productId, int quantity) {}

  interface ShopMapper {
    @ExpectRows
    @Update("UPDATE orders SET state = 'SHIPPED' WHERE id = #{id} AND state = 'PAID'")
    void ship(long id);

    @ExpectRows(sizeOf = "ids")
    @Update(
        """
      <script>
      UPDATE orders SET state = 'CANCELLED' WHERE state = 'NEW' AND id IN
      <foreach collection="ids" item="id" open="(" separator="," close=")">#{id}</foreach>
      </script>
      """)
    void cancelAll(@Param("ids") List<Long> ids);

    @ExpectRows
    @DedupInsert(scope = "take-stock", key = "orderId")
    @Update(
        "UPDATE product SET stock = stock - #{quantity} WHERE id = #{productId} AND stock >= #{quantity}")
    void take(@Param("orderId") long orderId, @Each @Param("line") List<Line> lines);
  }

  private SqlSessionFactory factory;

  StatesAndStockTest() {
    super("states-and-stock.md");
  }

  @BeforeEach
  void setUp() {
    db.execute(
        "CREATE TABLE orders (id BIGINT PRIMARY KEY, state VARCHAR(9))",
        "INSERT INTO orders VALUES (1, 'PAID'), (2, 'NEW'), (3, 'NEW')",
        "CREATE TABLE product (id BIGINT PRIMARY KEY, stock INT)",
        "INSERT INTO product VALUES (1, 5), (2, 1)");
    factory = factory(ShopMapper.class);
  }

  @Test
  void onlyAPaidOrderIsShippedAndOnlyOnce() {
    assertThat(List.of(ship(1), ship(1), ship(2))).containsExactly(true, false, false);
    assertThat(rows("SELECT state FROM orders ORDER BY id"))
        .containsExactly("SHIPPED", "NEW", "NEW");
  }

  @Test
  void ordersAreCancelledAllOrNone() {
    try (SqlSession session = factory.openSession(true)) {
      ShopMapper shop = session.getMapper(ShopMapper.class);
      assertThatThrownBy(() -> shop.cancelAll(List.of(1L, 2L)))
          .isInstanceOf(RowCountException.class);
      shop.cancelAll(List.of(3L));
    }
    assertThat(rows("SELECT state FROM orders ORDER BY id"))
        .containsExactly("PAID", "NEW", "CANCELLED");
  }

  @Test
  void orderThatWasSoldOutTakesItsStockOnceAfterADelivery() {
    List<Line> lines = List.of(new Line(1, 2), new Line(2, 2));
    assertThat(reserve(7, lines)).containsExactly(new Line(2, 2));
    db.update("UPDATE product SET stock = 9 WHERE id = 2");

    assertThat(reserve(7, lines)).isEmpty();
    assertThat(reserve(7, lines)).isEmpty();

    assertThat(rows("SELECT stock FROM product ORDER BY id")).containsExactly("3", "7");
  }

  /** Returns false if the order is not waiting to be shipped. */
  boolean ship(long id) {
    try (SqlSession session = factory.openSession()) {
      session.getMapper(ShopMapper.class).ship(id);
      session.commit();
      return true;
    } catch (RowCountException notPaid) {
      return false;
    }
  }

  /** Returns the lines that are out of stock. If there are any, nothing was taken. */
  List<Line> reserve(long orderId, List<Line> lines) {
    try (SqlSession session = factory.openSession()) {
      session.getMapper(ShopMapper.class).take(orderId, lines);
      session.commit();
      return List.of();
    } catch (DuplicateRequestException alreadyTaken) {
      return List.of();
    } catch (RowCountException e) {
      return e.positions().stream().map(lines::get).toList();
    }
  }
}
