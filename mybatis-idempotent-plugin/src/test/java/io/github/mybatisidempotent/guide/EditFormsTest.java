package io.github.mybatisidempotent.guide;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.StaleRetry;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.VersionGuarded;
import io.github.mybatisidempotent.fixtures.Race;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class EditFormsTest extends GuidePage {
  record Product(long id, String name, int price, Long version) {}

  interface ProductMapper {
    @Select("SELECT id, name, price, version FROM product WHERE id = #{id}")
    Product find(long id);

    @VersionGuarded
    @Update("UPDATE product SET name = #{name}, price = #{price} WHERE id = #{id}")
    int save(Product product);

    @Update("UPDATE product SET price = price + #{amount}")
    int raiseAllPrices(int amount);
  }

  private SqlSessionFactory factory;

  EditFormsTest() {
    super("edit-forms.md");
  }

  @BeforeEach
  void setUp() {
    db.execute(
        "CREATE TABLE product (id BIGINT PRIMARY KEY, name VARCHAR(40), price INT)",
        "INSERT INTO product VALUES (1, 'tea', 10)",
        page.block("sql", "ALTER TABLE"));
    factory = factory(ProductMapper.class);
  }

  @Test
  void secondFormIsAConflictUntilItIsOpenedAgain() {
    assertThat(submit(new Product(1, "tea", 12, 0L))).isEqualTo(204);
    assertThat(submit(new Product(1, "green tea", 10, 0L))).isEqualTo(409);
    assertThat(rows("SELECT name, price, version FROM product")).containsExactly("tea 12 1");

    assertThat(submit(new Product(1, "green tea", 12, 1L))).isEqualTo(204);
    assertThat(rows("SELECT name, price, version FROM product")).containsExactly("green tea 12 2");
  }

  @Test
  void deletedProductIsNotFound() {
    db.execute("DELETE FROM product");

    assertThat(submit(new Product(1, "tea", 12, 0L))).isEqualTo(404);
  }

  @Test
  void formThatIsSentTwiceConflictsWithItself() {
    Product form = new Product(1, "tea", 12, 0L);

    assertThat(submit(form)).isEqualTo(204);
    assertThat(submit(form)).isEqualTo(409);
  }

  @Test
  void openFormCannotUndoAMassUpdate() {
    try (SqlSession session = factory.openSession(true)) {
      session.getMapper(ProductMapper.class).raiseAllPrices(5);
    }

    assertThat(submit(new Product(1, "green tea", 10, 0L))).isEqualTo(409);
    assertThat(rows("SELECT name, price FROM product")).containsExactly("tea 15");
  }

  @Test
  void retriedChangesAllApply() {
    Race.run(4, thread -> doublePrice(1));

    assertThat(rows("SELECT price, version FROM product")).containsExactly("160 4");
  }

  int submit(Product form) {
    try (SqlSession session = factory.openSession()) {
      session.getMapper(ProductMapper.class).save(form);
      session.commit();
      return 204;
    } catch (StaleVersionException e) {
      return e.reason() == StaleVersionException.Reason.GONE ? 404 : 409;
    }
  }

  void doublePrice(long id) {
    StaleRetry.defaults()
        .inTransaction(
            factory,
            session -> {
              ProductMapper products = session.getMapper(ProductMapper.class);
              Product old = products.find(id);
              return products.save(new Product(id, old.name(), old.price() * 2, old.version()));
            });
  }
}
