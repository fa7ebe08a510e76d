package io.github.mybatisidempotent.sharding;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.StaleVersionException;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.junit.jupiter.api.Test;

/** A table is declared under its logical name. */
class DeclaredTableTest extends OnShards {
  interface Plain {
    @Insert("INSERT INTO account (user_id, balance) VALUES (#{userId}, #{balance})")
    int insert(Account account);

    @Update(Shop.SAVE)
    int save(Account account);

    @Update("UPDATE ACCOUNT SET balance = balance + 1")
    int payInterest();

    @Insert(
        "INSERT INTO account (user_id) VALUES (#{userId}) ON DUPLICATE KEY UPDATE balance = balance + 1")
    int reward(long userId);

    /** Makes the plugin look for views of the declared table. */
    @Update("UPDATE orders SET amount = 0")
    int clearOrders();

    @Update("UPDATE ${table} SET amount = 1")
    int fill(@Param("table") String table);
  }

  @Test
  void statementsWithNoAnnotationAreCheckedAndRaised() {
    Configuration configuration = new Configuration(factory.getConfiguration().getEnvironment());
    configuration.addInterceptor(
        IdempotentInterceptor.builder().versionedTables("account").build());
    configuration.addMapper(Plain.class);
    Account account = new Account(7, 5, 3);

    try (SqlSession own = new SqlSessionFactoryBuilder().build(configuration).openSession(true)) {
      Plain plain = own.getMapper(Plain.class);
      plain.insert(account);
      plain.save(account);
      plain.payInterest();
      plain.reward(7);
      plain.fill("ORDERS");
      assertThatThrownBy(() -> plain.save(account)).isInstanceOf(StaleVersionException.class);
    }

    assertThat(account.version).isEqualTo(4);
    assertThat(cluster.each("SELECT SUM(version) FROM account")).containsExactly(3L, 3L + 6);
  }
}
