package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.pagehelper.PageHelper;
import com.github.pagehelper.PageInterceptor;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Properties;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Intercepts;
import org.apache.ibatis.plugin.Invocation;
import org.apache.ibatis.plugin.Signature;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class OtherPluginsTest extends Contract {
  interface Paged {
    @Select("SELECT id, point, version FROM account ORDER BY id")
    List<Account> all();
  }

  /** Swaps each statement for a copy with SQL rendered ahead, as data-permission plugins do. */
  @Intercepts(
      @Signature(
          type = Executor.class,
          method = "update",
          args = {MappedStatement.class, Object.class}))
  static class Rewriter implements Interceptor {
    @Override
    public Object intercept(Invocation invocation) throws Throwable {
      MappedStatement statement = (MappedStatement) invocation.getArgs()[0];
      Configuration configuration = statement.getConfiguration();
      BoundSql own = statement.getBoundSql(invocation.getArgs()[1]);
      String sql = own.getSql().startsWith("UPDATE") ? own.getSql() + " AND id <> 3" : own.getSql();
      BoundSql rewritten =
          new BoundSql(configuration, sql, own.getParameterMappings(), own.getParameterObject());
      MyBatisInternals.additionalParameters(own).forEach(rewritten::setAdditionalParameter);
      invocation.getArgs()[0] =
          new MappedStatement.Builder(
                  configuration,
                  statement.getId(),
                  unused -> rewritten,
                  statement.getSqlCommandType())
              .build();
      return invocation.proceed();
    }
  }

  private void register(boolean usFirst, Interceptor other) {
    Interceptor us = new IdempotentInterceptor();
    factory =
        usFirst ? factory(new Configuration(), us, other) : factory(new Configuration(), other, us);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void worksWithPageHelper(boolean usFirst) {
    PageInterceptor paging = new PageInterceptor();
    paging.setProperties(new Properties());
    register(usFirst, paging);
    try (SqlSession session = factory.openSession(ExecutorType.BATCH)) {
      Accounts accounts = mapper(session, Accounts.class);
      Paged paged = mapper(session, Paged.class);
      accounts.addPoints(2, 1, 7);
      PageHelper.startPage(2, 1, false);
      assertThat(paged.all()).singleElement().returns(8L, account -> account.version);
      accounts.addPoints(2, 1, 7);
      PageHelper.startPage(2, 1, false);
      assertThat(stale(paged::all).actualVersion()).hasValue(8);
    } finally {
      PageHelper.clearPage();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void keepsTheRewriteOfAPluginThatSwapsStatements(boolean usFirst) {
    register(usFirst, new Rewriter());
    write(Accounts.class, m -> m.addPoints(1, 1, 7));
    stale(() -> write(Accounts.class, m -> m.addPoints(1, 1, 7)));
    stale(() -> write(Accounts.class, m -> m.addPoints(3, 1, 7)));
    assertAccount(1, 101, 8);
  }

  @Test
  void actsOnceIfRegisteredTwice() {
    Interceptor first = new IdempotentInterceptor();
    factory =
        factory(new Configuration(), first, first, new Rewriter(), new IdempotentInterceptor());
    Account account = new Account(1, 5, 7L);
    write(Accounts.class, m -> m.save(account));
    assertThat(account.version).isEqualTo(8);
    assertAccount(1, 5, 8);
    assertThat(write(Orders.class, m -> m.createOrSkip(new Order("a", 1)))).isEqualTo(1);
  }

  @Test
  void seesThroughAnExecutorProxyThatIsNotMyBatissOwn() {
    register(
        false,
        new Interceptor() {
          @Override
          public Object plugin(Object target) {
            InvocationHandler forward = (proxy, method, args) -> method.invoke(target, args);
            return target instanceof Executor
                ? Proxy.newProxyInstance(
                    getClass().getClassLoader(), new Class<?>[] {Executor.class}, forward)
                : target;
          }

          @Override
          public Object intercept(Invocation invocation) throws Throwable {
            return invocation.proceed();
          }
        });
    try (SqlSession session = factory.openSession(ExecutorType.BATCH)) {
      mapper(session, Accounts.class).addPoints(1, 1, 6);
      stale(session::commit);
    }
  }
}
