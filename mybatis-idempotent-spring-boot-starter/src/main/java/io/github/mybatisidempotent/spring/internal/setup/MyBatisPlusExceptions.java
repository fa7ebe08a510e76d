package io.github.mybatisidempotent.spring.internal.setup;

import io.github.mybatisidempotent.IdempotencyException;
import java.util.Arrays;
import java.util.regex.Pattern;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.ClassFilter;
import org.springframework.aop.support.ComposablePointcut;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.util.ClassUtils;

/**
 * MyBatis-Plus's batch methods wrap whatever they catch. This takes our exceptions out again as
 * they leave an {@code IService} or {@code IRepository} bean, which has a proxy for its
 * transactions anyway.
 */
final class MyBatisPlusExceptions {
  static final String WRAPPER = "com.baomidou.mybatisplus.core.exceptions.MybatisPlusException";

  // Their package has changed between releases.
  private static final Pattern SERVICE =
      Pattern.compile("com\\.baomidou\\.mybatisplus\\..*\\.I(Service|Repository)");

  private MyBatisPlusExceptions() {}

  static Advisor advisor() {
    ClassFilter services =
        type ->
            ClassUtils.getAllInterfacesForClassAsSet(type).stream()
                .anyMatch(MyBatisPlusExceptions::isService);
    return new DefaultPointcutAdvisor(
        new ComposablePointcut(services), (MethodInterceptor) MyBatisPlusExceptions::unwrap);
  }

  private static boolean isService(Class<?> type) {
    return SERVICE.matcher(type.getName()).matches()
        || Arrays.stream(type.getInterfaces()).anyMatch(MyBatisPlusExceptions::isService);
  }

  private static @Nullable Object unwrap(MethodInvocation call) throws Throwable {
    try {
      return call.proceed();
    } catch (RuntimeException e) {
      throw e.getClass().getName().equals(WRAPPER)
              && e.getCause() instanceof IdempotencyException ours
          ? ours
          : e;
    }
  }
}
