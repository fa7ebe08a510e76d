package io.github.mybatisidempotent.redis.internal;

import io.github.mybatisidempotent.spring.internal.failure.SetupException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Arrays;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.redisson.config.BaseConfig;
import org.redisson.config.Config;
import org.redisson.config.ConstantDelay;
import org.springframework.core.io.support.PropertiesLoaderUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** What differs between the releases of Redisson. */
final class RedissonVersions {
  private static final String MINIMUM = "3.23.0";
  private static final Pattern NUMBER = Pattern.compile("\\d{1,9}");

  private RedissonVersions() {}

  /** Reads Maven's record of the jar, which unlike its manifest survives shading. */
  private static String version(ClassLoader loader) {
    try {
      return PropertiesLoaderUtils.loadAllProperties(
              "META-INF/maven/org.redisson/redisson/pom.properties", loader)
          .getProperty("version", MINIMUM);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Redisson 3 can wait for itself, for ever, if a command has to make the first connection. */
  static boolean connectsLazily() {
    return !version(Config.class.getClassLoader()).startsWith("3.");
  }

  static void checkMinimum(ClassLoader loader) {
    String version = version(loader);
    if (Arrays.compare(numbers(version), numbers(MINIMUM)) < 0) {
      throw new SetupException(
          "mybatis-idempotent-redis needs Redisson "
              + MINIMUM
              + " or later, and this is "
              + version
              + ".",
          "Upgrade org.redisson:redisson.",
          null);
    }
  }

  /** Not by ModuleDescriptor.Version, whose Java 8 stub never returns. */
  private static int[] numbers(String version) {
    return NUMBER
        .matcher(version)
        .results()
        .limit(3)
        .map(MatchResult::group)
        .mapToInt(Integer::parseInt)
        .toArray();
  }

  /**
   * Calls a setter of credentials or TLS. Redisson 4 has moved those from the servers' settings.
   */
  static <T> void set(
      Config config, BaseConfig<?> servers, String setter, Class<T> type, @Nullable T value) {
    if (value == null) {
      return;
    }
    for (Object owner : new Object[] {config, servers}) {
      Method method = ClassUtils.getMethodIfAvailable(owner.getClass(), setter, type);
      if (method != null) {
        ReflectionUtils.invokeMethod(method, owner, new Object[] {value});
        return;
      }
    }
    throw new SetupException(
        "The Redis settings need Redisson's " + setter + ", which this release lacks.",
        "Upgrade org.redisson:redisson, or define a RedissonClient bean.",
        null);
  }

  @SuppressWarnings("deprecation") // Older releases have nothing else.
  static void setDelays(BaseConfig<?> servers, Duration retry, Duration reconnection) {
    if (ClassUtils.isPresent("org.redisson.config.ConstantDelay", Config.class.getClassLoader())) {
      DelayStrategies.set(servers, retry, reconnection);
    } else {
      servers.setRetryInterval(Math.toIntExact(retry.toMillis()));
    }
  }

  /** Apart, so that it is loaded only where its types exist. */
  private static final class DelayStrategies {
    static void set(BaseConfig<?> servers, Duration retry, Duration reconnection) {
      servers.setRetryDelay(new ConstantDelay(retry));
      servers.setReconnectionDelay(new ConstantDelay(reconnection));
    }
  }
}
