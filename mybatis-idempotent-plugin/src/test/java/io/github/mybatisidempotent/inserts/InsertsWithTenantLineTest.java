package io.github.mybatisidempotent.inserts;

import static io.github.mybatisidempotent.OnDuplicate.SKIP;
import static io.github.mybatisidempotent.OnDuplicate.UPDATE;
import static io.github.mybatisidempotent.fixtures.Vendor.POSTGRESQL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.baomidou.mybatisplus.extension.plugins.MybatisPlusInterceptor;
import com.baomidou.mybatisplus.extension.plugins.inner.TenantLineInnerInterceptor;
import io.github.mybatisidempotent.InsertIfAbsent;
import io.github.mybatisidempotent.UniqueInsert;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import net.sf.jsqlparser.expression.LongValue;
import org.apache.ibatis.annotations.Insert;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** MyBatis-Plus's tenant plugin parses and prints every statement that we send through it. */
@Tag("mybatis-plus")
class InsertsWithTenantLineTest {
  private static final String INSERT =
      "INSERT INTO account (id, email, name) VALUES (#{id}, #{email}, #{name})";

  interface Accounts {
    @UniqueInsert(
        columns = {"tenant_id", "email"},
        onDuplicate = SKIP)
    @Insert(INSERT)
    int offer(Member member);

    @UniqueInsert(
        columns = {"tenant_id", "email"},
        onDuplicate = UPDATE)
    @Insert(INSERT)
    int save(Member member);

    @InsertIfAbsent(where = "name = #{name} OR email = #{email}", onDuplicate = SKIP)
    @Insert(INSERT)
    int offerName(Member member);
  }

  @ParameterizedTest
  @EnumSource
  void eachTenantMeetsOnlyItsOwnRows(Vendor vendor) {
    try (TestDatabase db = TestDatabase.create(vendor)) {
      db.runScript(vendor.schemaResource());
      db.execute(
          "CREATE TABLE account (id BIGINT PRIMARY KEY, tenant_id INT NOT NULL, email VARCHAR(9) NOT NULL,"
              + " name VARCHAR(9), UNIQUE (tenant_id, email))");
      for (int tenant = 1; tenant <= 2; tenant++) {
        int id = 10 * tenant;
        Mappers mappers = new Mappers(db, Accounts.class);
        MybatisPlusInterceptor plus = new MybatisPlusInterceptor();
        LongValue value = new LongValue(tenant);
        plus.addInnerInterceptor(new TenantLineInnerInterceptor(() -> value));
        mappers.configuration.addInterceptor(plus);
        mappers.commit(
            Accounts.class,
            m -> {
              assertThat(m.offer(new Member("ann", null, "Ann").withId(id))).isOne();
              assertThat(m.offer(new Member("ann", null, "Ann").withId(id + 1))).isZero();
              assertThat(m.offer(new Member("ann", null, "Ann").withId(id))).isZero();
              if (vendor != POSTGRESQL) { // There the error would end the transaction.
                assertThatThrownBy(() -> m.offer(new Member("dee", null, "Dee").withId(id)))
                    .matches(e -> Mappers.sqlState(e).startsWith("23"));
              }
              assertThat(m.offerName(new Member("bob", null, "Bob").withId(id + 2))).isOne();
              assertThat(m.offerName(new Member("cy", null, "Bob").withId(id + 3))).isZero();
              if (id == 20) {
                assertThat(m.save(new Member("ann", null, "Anna").withId(id + 4))).isOne();
              }
            });
      }
      assertThat(db.rows("SELECT name FROM account ORDER BY id"))
          .extracting(row -> row.get(0))
          .containsExactly("Ann", "Bob", "Anna", "Bob");
    }
  }
}
