package io.github.mybatisidempotent.guide;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.VersionGuarded;
import java.io.StringReader;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.builder.xml.XMLConfigBuilder;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class GettingStartedTest extends GuidePage {
  static class Account {
    long id;
    int points;
    Long version;
  }

  record Order(String requestId, int amount) {}

  interface ShopMapper {
    @Select("SELECT id, points, version FROM account WHERE id = #{id}")
    Account find(long id);

    @VersionGuarded
    @Update("UPDATE account SET points = #{points} WHERE id = #{id}")
    int save(Account account);

    @DedupInsert(scope = "create-order", key = "requestId")
    @Insert("INSERT INTO orders (request_id, amount) VALUES (#{requestId}, #{amount})")
    int create(Order order);
  }

  private SqlSessionFactory factory;

  GettingStartedTest() {
    super("getting-started.md");
  }

  @BeforeEach
  void setUp() {
    db.execute(page.block("sql", "CREATE TABLE").strip().split(";"));
    Configuration configuration = new Configuration(environment());
    configuration.addInterceptor(new IdempotentInterceptor());
    configuration.addMapper(ShopMapper.class);
    factory = new SqlSessionFactoryBuilder().build(configuration);
  }

  @Test
  void secondWriterOfOneVersionIsStopped() {
    Account mine = read();
    Account theirs = read();
    mine.points += 20;
    theirs.points += 5;

    assertThat(save(mine)).isEqualTo("saved");
    assertThat(save(theirs)).startsWith("someone else");

    assertThat(mine.version).isOne();
    assertThat(rows("SELECT points, version FROM account")).containsExactly("120 1");
  }

  @Test
  void resendIsNotInserted() {
    assertThat(place(new Order("a", 20))).isEqualTo("placed");
    assertThat(place(new Order("a", 20))).isEqualTo("already placed");

    assertThat(rows("SELECT request_id, amount FROM orders")).containsExactly("a 20");
  }

  @Test
  void pluginCanBeRegisteredInXml() {
    String xml =
        "<!DOCTYPE configuration PUBLIC '-//mybatis.org//DTD Config 3.0//EN' 'mybatis-3-config.dtd'><configuration>"
            + page.block("xml", "<plugins>")
            + "</configuration>";
    Configuration configuration = new XMLConfigBuilder(new StringReader(xml)).parse();
    configuration.setEnvironment(environment());
    configuration.addMapper(ShopMapper.class);
    factory = new SqlSessionFactoryBuilder().build(configuration);

    resendIsNotInserted();
  }

  @Test
  void nullVersionIsRefused() {
    Account account = read();
    account.version = null;

    assertThatThrownBy(() -> save(account)).isInstanceOf(InvalidGuardException.class);
  }

  @Test
  void missingDedupTableIsRefused() {
    db.execute("DROP TABLE idempotent_key");

    assertThatThrownBy(() -> place(new Order("a", 20)))
        .isInstanceOf(InvalidGuardException.class)
        .hasMessageContaining(vendor.schemaResource());
    assertThat(rows("SELECT amount FROM orders")).isEmpty();
  }

  private Account read() {
    try (SqlSession session = factory.openSession()) {
      return session.getMapper(ShopMapper.class).find(1);
    }
  }

  String save(Account account) {
    try (SqlSession session = factory.openSession()) {
      session.getMapper(ShopMapper.class).save(account);
      session.commit();
      return "saved";
    } catch (StaleVersionException e) {
      return "someone else changed the account, so read it again";
    }
  }

  String place(Order order) {
    try (SqlSession session = factory.openSession()) {
      session.getMapper(ShopMapper.class).create(order);
      session.commit();
      return "placed";
    } catch (DuplicateRequestException e) {
      return "already placed";
    }
  }
}
