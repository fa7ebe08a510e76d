package io.github.mybatisidempotent.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import io.github.mybatisidempotent.spring.Idempotent;
import java.util.List;
import javax.sql.DataSource;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.Test;
import org.mybatis.spring.SqlSessionTemplate;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;

/** The work of an {@code @Idempotent} method, in an application with two databases. */
class IdempotentSourcesTest {
  static class Ways {
    @Idempotent(scope = "outer", key = "#p0")
    @Transactional("firstManager")
    public void once(String id, Runnable work) {
      work.run();
    }

    @Idempotent(scope = "inner", key = "#p0")
    @Transactional("secondManager")
    public void onceOnSecond(String id, Runnable work) {
      work.run();
    }

    @Transactional("secondManager")
    public void onSecond(Runnable work) {
      work.run();
    }

    @Transactional(transactionManager = "firstManager", propagation = Propagation.REQUIRES_NEW)
    public void apart(Runnable work) {
      work.run();
    }
  }

  private static void register(GenericApplicationContext beans, String name, DataSource source) {
    beans.registerBean(
        name,
        SqlSessionFactory.class,
        () -> Apps.factory(source),
        bean -> bean.setPrimary(name.equals("first")));
    beans.registerBean(
        name + "Manager",
        DataSourceTransactionManager.class,
        () -> new DataSourceTransactionManager(source));
  }

  private static Runnable order(SqlSessionFactory factory) {
    return () -> new SqlSessionTemplate(factory).getMapper(OrderMapper.class).createUnguarded("a");
  }

  @Test
  void aWriteOutsideTheKeysTransactionNeedsAKeyOfItsOwnOrASuspension() {
    try (TestDatabase first = Apps.database(Vendor.H2);
        TestDatabase second = Apps.database(Vendor.H2);
        ConfigurableApplicationContext context =
            Apps.app(first, Ways.class)
                .initializers(
                    Apps.beans(
                        beans -> {
                          register(beans, "first", first.dataSource());
                          register(beans, "second", second.dataSource());
                        }))
                .run("--mybatis-idempotent.initialize-schema=always")) {
      Ways ways = context.getBean(Ways.class);
      SqlSessionFactory factory = context.getBean("first", SqlSessionFactory.class);
      Runnable here = order(factory);
      Runnable there = order(context.getBean("second", SqlSessionFactory.class));

      for (Runnable call :
          List.<Runnable>of(
              () -> ways.once("a", there),
              () -> ways.once("a", () -> ways.onSecond(there)),
              () -> ways.onSecond(() -> ways.once("a", there)))) {
        assertThatThrownBy(call::run)
            .isInstanceOf(InvalidGuardException.class)
            .hasMessageContainingAll("createUnguarded", "Ways.once", "another data source");
      }
      assertThat(second.number("SELECT COUNT(*) FROM orders")).isZero();

      Runnable failsLast =
          () -> {
            ways.onceOnSecond("a", there);
            ways.apart(here);
            ways.apart(there);
            ways.onSecond(here);
            // As MyBatis-Plus's saveBatch does.
            try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
              batch.getMapper(OrderMapper.class).createUnguarded("a");
              batch.commit();
            }
            throw new IllegalStateException("last");
          };
      for (int resend = 0; resend < 2; resend++) {
        assertThatThrownBy(() -> ways.once("a", failsLast)).hasMessage("last");
      }
      assertThat(first.number("SELECT COUNT(*) FROM orders")).isEqualTo(2);
      assertThat(second.number("SELECT COUNT(*) FROM orders")).isEqualTo(3);
    }
  }
}
