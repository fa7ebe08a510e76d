package io.github.mybatisidempotent.guide;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.Each;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.UniqueInsert;
import io.github.mybatisidempotent.VersionBumped;
import io.github.mybatisidempotent.VersionGuarded;
import java.util.List;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class BulkWritesTest extends GuidePage {
  record Price(long id, int price, long version) {}

  record Sale(String messageId, int amount) {}

  interface ShopMapper {
    @VersionGuarded
    @Update("UPDATE product SET price = #{price} WHERE id = #{id}")
    int saveAll(@Each List<Price> prices);

    @DedupInsert(scope = "record-sale", key = "messageId", onDuplicate = OnDuplicate.SKIP)
    @Insert("INSERT INTO sale (message_id, amount) VALUES (#{messageId}, #{amount})")
    int recordNew(@Each List<Sale> sales);

    @VersionBumped
    @Update("UPDATE product SET status = #{status} WHERE id = #{id}")
    int setStatus(@Each @Param("id") List<Long> ids, @Param("status") String status);
  }

  private SqlSessionFactory factory;

  BulkWritesTest() {
    super("bulk-writes.md");
  }

  static final class Student {
    Long id;
    String email;
    String name;

    Student(String email, String name) {
      this.email = email;
      this.name = name;
    }
  }

  interface StudentMapper {
    @UniqueInsert(columns = "email", onDuplicate = OnDuplicate.UPDATE)
    @Insert("INSERT INTO student (email, name) VALUES (#{email}, #{name})")
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int importAll(@Each List<Student> students);
  }

  @Test
  void importOverwritesKnownStudentsAndGivesEachItsId() {
    db.execute(
        "CREATE TABLE student (id "
            + vendor.identity()
            + ", email VARCHAR(40) UNIQUE, name VARCHAR(40))",
        "INSERT INTO student (email, name) VALUES ('ann', 'Ann')");
    List<Student> students = List.of(new Student("ann", "Anna"), new Student("bo", "Bo"));

    try (SqlSession session = factory(StudentMapper.class).openSession(true)) {
      assertThat(session.getMapper(StudentMapper.class).importAll(students)).isEqualTo(2);
    }

    assertThat(rows("SELECT name FROM student ORDER BY id")).containsExactly("Anna", "Bo");
    assertThat(rows("SELECT id FROM student ORDER BY id"))
        .isEqualTo(students.stream().map(student -> student.id.toString()).toList());
  }

  @BeforeEach
  void setUp() {
    db.execute(
        "CREATE TABLE product (id BIGINT PRIMARY KEY, price INT, status VARCHAR(9), version BIGINT)",
        "INSERT INTO product VALUES (1, 10, 'on', 7), (2, 20, 'on', 7), (3, 30, 'on', 7)",
        "CREATE TABLE sale (message_id VARCHAR(40), amount INT)");
    factory = factory(ShopMapper.class);
  }

  @Test
  void staleElementsAreNamedAndNothingIsWritten() {
    assertThat(savePrices(List.of(new Price(1, 11, 6), new Price(2, 21, 7), new Price(3, 31, 6))))
        .extracting(Price::id)
        .containsExactly(1L, 3L);
    assertThat(rows("SELECT price FROM product ORDER BY id")).containsExactly("10", "20", "30");

    assertThat(savePrices(List.of(new Price(1, 11, 7), new Price(2, 21, 7)))).isEmpty();
    assertThat(rows("SELECT price, version FROM product ORDER BY id"))
        .containsExactly("11 8", "21 8", "30 7");
  }

  @Test
  void overlappingDeliveriesRecordEachSaleOnce() {
    try (SqlSession session = factory.openSession(true)) {
      ShopMapper shop = session.getMapper(ShopMapper.class);

      assertThat(shop.recordNew(List.of(new Sale("a", 1), new Sale("b", 2)))).isEqualTo(2);
      assertThat(shop.recordNew(List.of(new Sale("b", 2), new Sale("c", 3), new Sale("c", 3))))
          .isOne();
    }
    assertThat(rows("SELECT amount FROM sale")).containsExactlyInAnyOrder("1", "2", "3");
  }

  @Test
  void sharedValueGoesToEveryRowAndAnUnknownIdCountsAsZero() {
    try (SqlSession session = factory.openSession(true)) {
      assertThat(session.getMapper(ShopMapper.class).setStatus(List.of(1L, 3L, 99L), "off"))
          .isEqualTo(2);
    }
    assertThat(rows("SELECT status, version FROM product ORDER BY id"))
        .containsExactly("off 8", "on 7", "off 8");
  }

  /** Returns the prices that someone else has changed. If there are any, nothing was saved. */
  List<Price> savePrices(List<Price> prices) {
    try (SqlSession session = factory.openSession()) {
      session.getMapper(ShopMapper.class).saveAll(prices);
      session.commit();
      return List.of();
    } catch (StaleVersionException e) {
      return e.conflicts().stream().map(conflict -> prices.get(conflict.index())).toList();
    }
  }
}
