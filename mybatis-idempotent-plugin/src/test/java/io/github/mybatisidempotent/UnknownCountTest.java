package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Statement;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.executor.statement.StatementHandler;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Intercepts;
import org.apache.ibatis.plugin.Invocation;
import org.apache.ibatis.plugin.Signature;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** A plugin between ours and the driver hides what became of a write. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class UnknownCountTest extends Contract {
  @Intercepts(
      @Signature(
          type = Executor.class,
          method = "update",
          args = {MappedStatement.class, Object.class}))
  private record Answering(int count, boolean writes) implements Interceptor {
    @Override
    public Object intercept(Invocation invocation) throws Throwable {
      if (writes) {
        invocation.proceed();
      }
      return count;
    }
  }

  @Intercepts(@Signature(type = StatementHandler.class, method = "update", args = Statement.class))
  private static final class HidingTheCount implements Interceptor {
    @Override
    public Object intercept(Invocation invocation) throws Throwable {
      invocation.proceed();
      return -1;
    }
  }

  private SqlSessionFactory hidingTheCount() {
    return factory(new Configuration(), new HidingTheCount(), new IdempotentInterceptor());
  }

  @Test
  void committedWriteWithNoCountIsReportedAsUnknown() {
    factory = hidingTheCount();
    Account account = new Account(1, 5, 7L);
    assertThat(
            thrown(InvalidGuardException.class, () -> write(Accounts.class, m -> m.save(account))))
        .hasMessageContaining("outcome is unknown")
        .hasMessageNotContaining("nothing was written");
    assertThat(account.version).isEqualTo(7);
    assertAccount(1, 5, 8);
  }

  @Test
  void executorPluginCannotHideTheCount() {
    Account account = new Account(1, 5, 7L);
    try (SqlSession session = open(-1, true, ExecutorType.SIMPLE)) {
      mapper(session, Accounts.class).save(account);
      stale(() -> mapper(session, Accounts.class).addPoints(2, 1, 6));
      session.commit();
    }
    assertThat(account.version).isEqualTo(8);
    assertAccount(1, 5, 8);
  }

  private SqlSession open(int count, boolean writes, ExecutorType type) {
    return factory(new Configuration(), new Answering(count, writes), new IdempotentInterceptor())
        .openSession(type);
  }

  @Test
  void writeWithNoCountRaisesNothingAndCannotCommit() {
    Account account = new Account(1, 5, 7L);
    try (SqlSession session = hidingTheCount().openSession()) {
      assertRefused(() -> mapper(session, Accounts.class).save(account), "-1", "Remove RETURNING");

      assertThat(account.version).isEqualTo(7);
      assertRefused(session::commit, "cannot commit");
    }
    assertAccount(1, 100, 7);
  }

  @Test
  void writeThatChecksNoVersionNeedsNoCount() {
    try (SqlSession session = open(-1, true, ExecutorType.SIMPLE)) {
      mapper(session, Orders.class).create(new Order("a", 1));
      session.commit();
    }
    assertOrdersAndKeys(1, 1);
  }

  @ParameterizedTest
  @EnumSource(names = {"SIMPLE", "BATCH"})
  void skippedWriteIsNoSuccess(ExecutorType type) {
    Account account = new Account(1, 5, 7L);
    try (SqlSession session = open(1, false, type)) {
      assertRefused(() -> mapper(session, Accounts.class).save(account), "skips the statement");

      assertThat(account.version).isEqualTo(7);
    }
  }
}
