package io.github.mybatisidempotent.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.RequestInProgressException;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import javax.sql.DataSource;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.builder.SpringApplicationBuilder;

class IdempotentTest {
  /** Hides the pool's statements, as a logging proxy does. */
  static class Wrapped implements BeanPostProcessor {
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
      return bean instanceof DataSource ? wrap(DataSource.class, bean) : bean;
    }

    private static Object wrap(Class<?> type, Object target) {
      ProxyFactory proxy = new ProxyFactory(target);
      proxy.setInterfaces(type);
      proxy.addAdvice(
          (MethodInterceptor)
              call -> {
                Class<?> made = call.getMethod().getReturnType();
                return made == Connection.class || made == PreparedStatement.class
                    ? wrap(made, call.proceed())
                    : call.proceed();
              });
      return proxy.getProxy();
    }
  }

  /** Also has the transaction's advice at the highest precedence, and a wrapper around the pool. */
  @Nested
  class OnH2 extends IdempotentContract {
    @Override
    Vendor vendor() {
      return Vendor.H2;
    }

    @Override
    SpringApplicationBuilder customize(SpringApplicationBuilder app) {
      return super.customize(app).sources(H2Test.TransactionsFirst.class, Wrapped.class);
    }
  }

  @Nested
  class OnMySql extends IdempotentContract {
    @Override
    Vendor vendor() {
      return Vendor.MYSQL;
    }

    /** The HikariCP of older lines of Spring Boot would close the connection. */
    @Test
    void theEndOfTheWaitLeavesTheCallersTransactionUsable() throws IOException {
      Runnable caller =
          () -> {
            orders.createUnguarded("the caller's");
            assertThatThrownBy(() -> checkout.impatient("a"))
                .isInstanceOf(RequestInProgressException.class);
          };

      checkout.plain("a", () -> CompletableFuture.runAsync(() -> inTransaction(caller)).join());

      assertThat(rows("orders")).isEqualTo(2);
    }

    /** A duplicate in a caller's transaction raises the counter, and that is a write to flush. */
    @Test
    void aReplayInTheMethodsOwnTransactionWritesNothing() throws IOException {
      checkout.plain("b", () -> {});
      db.execute("UPDATE idempotent_key SET key_value = 's:from another process'");

      checkout.transactional("from another process", () -> {});

      assertThat(List.of(rows("orders"), db.number("SELECT touches FROM idempotent_key")))
          .containsExactly(1L, 0L);
    }
  }

  /** Also has a pool with autocommit off. */
  @Nested
  class OnPostgreSql extends IdempotentContract {
    @Override
    Vendor vendor() {
      return Vendor.POSTGRESQL;
    }

    @Override
    SpringApplicationBuilder customize(SpringApplicationBuilder app) {
      return super.customize(app).properties("spring.datasource.hikari.auto-commit=false");
    }
  }
}
