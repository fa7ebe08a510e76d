package io.github.mybatisidempotent.spring.internal.lock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.github.mybatisidempotent.spring.KeyLocked;
import io.github.mybatisidempotent.spring.LockAutoConfiguration;
import io.github.mybatisidempotent.spring.RequiresToken;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.function.Consumer;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** What an annotation may say, and which mistakes stop start-up. */
class LockAndTokenStartupTest {
  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(
              AutoConfigurations.of(AopAutoConfiguration.class, LockAutoConfiguration.class));

  static class Private {
    @KeyLocked(key = "1")
    @SuppressWarnings("UnusedMethod")
    private void run() {}
  }

  static class Final {
    @KeyLocked(key = "1")
    public final void run() {}
  }

  static class Static {
    @KeyLocked(key = "1")
    public static void run() {}
  }

  static class Later {
    @KeyLocked(key = "1")
    public CompletableFuture<Void> run() {
      return null;
    }
  }

  static class Reactive {
    @KeyLocked(key = "1")
    public Flow.Publisher<String> run() {
      return null;
    }
  }

  static class NoKey {
    @KeyLocked(key = {})
    public void run() {}
  }

  static class NegativeWait {
    @KeyLocked(key = "1", waitMillis = -1)
    public void run() {}
  }

  static class BlankScope {
    @KeyLocked(key = "1", scope = " ")
    public void run() {}
  }

  static class Typo {
    @KeyLocked(key = "#di")
    public void run(long id) {}
  }

  static class NoRedis {
    @RequiresToken(scope = "form", token = "#token")
    public void run(String token) {}
  }

  interface Transfers<T> {
    @KeyLocked(key = "#from")
    void run(T from, T to);
  }

  static class Renamed implements Transfers<String> {
    @Override
    public void run(String a, String b) {}
  }

  @ParameterizedTest
  @CsvSource({
    "Private, no proxy can guard it",
    "Final, no proxy can guard it",
    "Static, no proxy can guard it",
    "Later, returns a java.util.concurrent.CompletableFuture",
    "Reactive, after it has returned",
    "NoKey, has no key",
    "NegativeWait, negative",
    "BlankScope, scope is blank",
    "Typo, Use one of [id]",
    "NoRedis, Add mybatis-idempotent-redis"
  })
  void mistakeStopsStartUp(String bean, String message) throws Exception {
    assumeFalse(bean.equals("Reactive") && JRE.JAVA_8.isCurrentVersion(), "Java 8 has no Flow");
    runner
        .withBean(Class.forName(getClass().getName() + "$" + bean))
        .run(
            context ->
                assertThat(context)
                    .getFailure()
                    .rootCause()
                    .hasMessageContainingAll(bean + ".run", message));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  @SuppressWarnings("unchecked")
  void annotationOnAnInterfaceUsesItsOwnParameterNames(boolean classProxies) {
    runner
        .withPropertyValues("spring.aop.proxy-target-class=" + classProxies)
        .withBean(Renamed.class)
        .run(
            context -> {
              Transfers<String> transfers = context.getBean(Transfers.class);
              transfers.run("a", null);
              assertThatThrownBy(() -> transfers.run(null, "b"))
                  .hasMessageContaining("\"#from\" is null");
            });
  }

  @Test
  void withoutParameterNamesOnlyPositionsWork(@TempDir Path folder) throws Exception {
    Path source =
        Files.writeString(
            folder.resolve("Sample.java"),
            """
        import io.github.mybatisidempotent.spring.KeyLocked;
        public class Sample {
          public static class ByName { @KeyLocked(key = "#id") public void run(String id) {} }
          public static class ByPlace implements java.util.function.Consumer<String> {
            @KeyLocked(key = "#p0") public void accept(String id) {}
          }
        }
        """);
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(
                    null,
                    null,
                    null,
                    "-proc:none",
                    "-cp",
                    System.getProperty("java.class.path"),
                    source.toString()))
        .isZero();
    try (URLClassLoader loader =
        new URLClassLoader(new URL[] {folder.toUri().toURL()}, getClass().getClassLoader())) {
      runner
          .withClassLoader(loader)
          .withBean(loader.loadClass("Sample$ByName"))
          .run(
              context ->
                  assertThat(context).getFailure().rootCause().hasMessageContaining("-parameters"));
      runner
          .withClassLoader(loader)
          .withBean("sample", loader.loadClass("Sample$ByPlace"))
          .run(
              context -> {
                @SuppressWarnings("unchecked")
                Consumer<String> sample = context.getBean("sample", Consumer.class);
                sample.accept("a");
                assertThatThrownBy(() -> sample.accept(null))
                    .hasMessageContaining("\"#p0\" is null");
              });
    }
  }
}
