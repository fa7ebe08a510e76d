package io.github.mybatisidempotent.inserts;

import static org.assertj.core.api.Assertions.assertThat;

import com.baomidou.mybatisplus.extension.plugins.MybatisPlusInterceptor;
import com.baomidou.mybatisplus.extension.plugins.inner.DynamicTableNameInnerInterceptor;
import com.baomidou.mybatisplus.extension.plugins.inner.InnerInterceptor;
import com.baomidou.mybatisplus.extension.plugins.inner.TenantLineInnerInterceptor;
import io.github.mybatisidempotent.inserts.InsertsWithPluginsTest.People;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import net.sf.jsqlparser.expression.LongValue;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** MyBatis-Plus changes a statement's table and condition just before it is prepared. */
@Tag("mybatis-plus")
class InsertsWithMyBatisPlusTest extends OnEachDatabase {
  private static final String COLUMNS =
      "id BIGINT PRIMARY KEY, name VARCHAR(9), tenant_id INT, email VARCHAR(9) NOT NULL";

  private String suffix;
  private int tenant = 1;

  @Test
  void realTableDecides() {
    for (boolean first : List.of(true, false)) {
      create("t", COLUMNS + " UNIQUE");
      create("t_b", COLUMNS);
      Mappers app = with(first, new DynamicTableNameInnerInterceptor((sql, name) -> name + "_b"));
      assertRefused(() -> call(app, m -> m.offerByIndex(member(1, "ann"))), "no unique index");

      db.execute("DROP TABLE t", "CREATE UNIQUE INDEX b_email ON t_b (email)");
      assertThat(call(app, m -> m.offerByIndex(member(1, "ann")))).isOne();
      assertThat(call(app, m -> m.offerByIndex(member(1, "ann")))).isZero();
      assertThat(call(app, m -> m.save(member(2, "ann")))).isOne();
      assertThat(call(app, m -> m.offer(member(3, "ann")))).isZero();
      assertThat(db.rows("SELECT id, name FROM t_b")).containsExactly(List.of(1L, "n2"));
    }
  }

  @Test
  void suffixThatLastsForOneStatementHoldsForTheWholeCall() {
    for (boolean first : List.of(true, false)) {
      create("t", COLUMNS + " UNIQUE");
      create("t_b", COLUMNS + " UNIQUE");
      db.execute("INSERT INTO t VALUES (1, 'other', 1, 'ann')");
      DynamicTableNameInnerInterceptor names =
          new DynamicTableNameInnerInterceptor((sql, name) -> name + suffix);
      names.setHook(() -> suffix = "");
      Mappers app = with(first, names, tenantLine());
      List<Integer> counts = new ArrayList<>();
      for (Function<People, Integer> work :
          List.<Function<People, Integer>>of(
              m -> m.offer(member(1, "ann")),
              m -> m.offer(member(2, "ann")),
              m -> m.offerByIndex(member(1, "ann")),
              m -> m.save(member(3, "ann")))) {
        suffix = "_b";
        counts.add(call(app, work));
      }
      assertThat(counts).containsExactly(1, 0, 0, 1);
      assertThat(db.rows("SELECT name FROM t")).containsExactly(List.of("other"));
      assertThat(db.rows("SELECT name FROM t_b")).containsExactly(List.of("n3"));
    }
  }

  @Test
  void upsertNeverTakesOverAnotherTenantsRow() {
    for (boolean first : List.of(true, false)) {
      create("t", COLUMNS + " UNIQUE");
      Mappers app = with(first, tenantLine());
      tenant = 1;
      assertThat(call(app, m -> m.save(member(1, "ann")) + m.save(member(2, "ann")))).isEqualTo(2);
      tenant = 2;
      app.commit(
          People.class,
          m -> {
            assertRefused(() -> m.save(member(3, "ann")), "People.save", "hides rows");
            assertThat(m.save(member(4, "bob"))).isOne();
          });
      assertThat(db.rows("SELECT tenant_id, name FROM t ORDER BY id"))
          .containsExactly(List.of(1, "n2"), List.of(2, "n4"));
    }
  }

  private InnerInterceptor tenantLine() {
    return new TenantLineInnerInterceptor(() -> new LongValue(tenant));
  }

  private Mappers with(boolean first, InnerInterceptor... parts) {
    MybatisPlusInterceptor plus = new MybatisPlusInterceptor();
    plus.setInterceptors(List.of(parts));
    return new Mappers(db, plus, first, People.class);
  }

  private static int call(Mappers app, Function<People, Integer> work) {
    return app.call(People.class, work);
  }

  private static Member member(long id, String email) {
    return new Member(email, null, "n" + id).withId(id);
  }
}
