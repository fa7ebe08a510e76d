package io.github.mybatisidempotent.spring.internal.advice;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.spring.IdempotentAutoConfiguration;
import io.github.mybatisidempotent.spring.KeyLocked;
import io.github.mybatisidempotent.spring.LockAutoConfiguration;
import io.github.mybatisidempotent.spring.RetryOnStale;
import jakarta.annotation.PostConstruct;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.tools.ToolProvider;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.config.BeanDefinitionCustomizer;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.support.GenericApplicationContext;

/** Places where an annotation cannot act, which stop start-up also on a bean that is made later. */
class AnnotatedMethodsTest {
  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(
              AutoConfigurations.of(
                  AopAutoConfiguration.class,
                  IdempotentAutoConfiguration.class,
                  LockAutoConfiguration.class));

  static class SelfCaller {
    public void transfer() {
      add(1);
    }

    @KeyLocked(key = "#id")
    public void add(long id) {}
  }

  static class Initializer {
    @PostConstruct
    @KeyLocked(key = "1")
    public void run() {}
  }

  static class RetriedInitializer implements InitializingBean {
    @RetryOnStale
    @Override
    public void afterPropertiesSet() {}
  }

  @RetryOnStale
  static class NoMethods {}

  interface Helpers {
    @KeyLocked(key = "1")
    static void run() {}
  }

  static class WithHelpers implements Helpers {}

  @ParameterizedTest
  @CsvSource({
    "SelfCaller, SelfCaller.transfer calls it through this",
    "Initializer, without the bean's proxy",
    "RetriedInitializer, without the bean's proxy",
    "NoMethods, declares no public method",
    "WithHelpers, Helpers.run is private"
  })
  void mistakeStopsStartUp(String name, String message) throws Exception {
    Class<?> type = Class.forName(getClass().getName() + "$" + name);
    List<BeanDefinitionCustomizer> kinds =
        List.of(bean -> {}, bean -> bean.setLazyInit(true), bean -> bean.setScope("prototype"));
    for (BeanDefinitionCustomizer kind : kinds) {
      runner
          .withInitializer(
              context -> ((GenericApplicationContext) context).registerBean("bean", type, kind))
          .run(context -> assertThat(context).getFailure().hasStackTraceContaining(message));
    }
  }

  interface LockedMapper {
    @KeyLocked(key = "#id")
    @Update("UPDATE account SET points = 0 WHERE id = #{id}")
    void clear(long id);
  }

  @Test
  void mapperThatIsNoBeanStopsStartUp() {
    Configuration configuration = new Configuration();
    configuration.addMapper(LockedMapper.class);
    runner
        .withBean(
            SqlSessionFactory.class, () -> new SqlSessionFactoryBuilder().build(configuration))
        .run(
            context ->
                assertThat(context)
                    .getFailure()
                    .hasMessageContainingAll("LockedMapper.clear", "not a Spring bean"));
  }

  /** The source has the shape that Kotlin gives an {@code open suspend fun}. */
  @ParameterizedTest
  @ValueSource(strings = {"@RetryOnStale", "@KeyLocked(key = \"1\")"})
  void suspendingFunctionIsToldTheRealCause(String annotation, @TempDir Path folder)
      throws Exception {
    Path continuation =
        Files.writeString(
            folder.resolve("Continuation.java"),
            "package kotlin.coroutines; public interface Continuation {}");
    Path sample =
        Files.writeString(
            folder.resolve("Sample.java"),
            """
        import io.github.mybatisidempotent.spring.*;
        import kotlin.coroutines.Continuation;
        public class Sample {
          ANNOTATION static Object save$suspendImpl(Sample self, Continuation next) { return null; }
          ANNOTATION public Object save(Continuation next) { return save$suspendImpl(this, next); }
        }
        """
                .replace("ANNOTATION", annotation));
    String[] arguments = {
      "-proc:none",
      "-cp",
      System.getProperty("java.class.path"),
      "-d",
      folder.toString(),
      continuation.toString(),
      sample.toString()
    };
    assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments)).isZero();
    try (URLClassLoader loader =
        new URLClassLoader(new URL[] {folder.toUri().toURL()}, getClass().getClassLoader())) {
      runner
          .withClassLoader(loader)
          .withBean(loader.loadClass("Sample"))
          .run(
              context ->
                  assertThat(context)
                      .getFailure()
                      .rootCause()
                      .hasMessageContainingAll("Sample.save", "suspending function")
                      .hasMessageNotContaining("modifier"));
    }
  }
}
