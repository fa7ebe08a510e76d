package io.github.mybatisidempotent.spring.internal.setup;

import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.internal.plugin.Plans;
import io.github.mybatisidempotent.spring.internal.failure.SetupException;
import java.lang.reflect.Field;
import java.lang.reflect.Proxy;
import java.util.Objects;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.defaults.DefaultSqlSession;
import org.jspecify.annotations.Nullable;
import org.mybatis.spring.support.SqlSessionDaoSupport;
import org.springframework.util.ReflectionUtils;

/** Recognises the beans through which an application reaches MyBatis. */
final class MyBatisBeans {
  private MyBatisBeans() {}

  /** Null if the bean is not a factory, a session or a mapper. */
  static @Nullable Configuration configurationOf(Object bean, String name) {
    if (bean instanceof SqlSessionFactory factory) {
      return factory.getConfiguration();
    }
    Object session =
        bean instanceof SqlSessionDaoSupport dao ? dao.getSqlSession() : sessionOfMapper(bean);
    if (!(Objects.requireNonNullElse(session, bean) instanceof SqlSession found)) {
      return null;
    }
    // A plugin joins only the sessions that are opened after it was added.
    if (found instanceof DefaultSqlSession && !hasPlugin(found.getConfiguration())) {
      throw new SetupException(
          "The bean '"
              + name
              + "' uses a SqlSession that was opened before the plugin could be registered, so its writes would not be protected.",
          "Make its SqlSessionFactory a bean, or use a SqlSessionTemplate.",
          null);
    }
    return found.getConfiguration();
  }

  static boolean hasPlugin(Configuration configuration) {
    return configuration.getInterceptors().stream()
        .anyMatch(IdempotentInterceptor.class::isInstance);
  }

  /** Whether a method of the mapper has one of the plugin's annotations. */
  static boolean isAnnotated(Class<?> mapper) {
    return Plans.firstAnnotatedMethod(mapper).isPresent();
  }

  /** MyBatis's MapperProxy and MyBatis-Plus's MybatisMapperProxy share no type, only this field. */
  private static @Nullable Object sessionOfMapper(Object bean) {
    if (!Proxy.isProxyClass(bean.getClass())) {
      return null;
    }
    Object handler = Proxy.getInvocationHandler(bean);
    Field field = ReflectionUtils.findField(handler.getClass(), "sqlSession", SqlSession.class);
    if (field == null) {
      return null;
    }
    ReflectionUtils.makeAccessible(field);
    return ReflectionUtils.getField(field, handler);
  }
}
