package io.github.mybatisidempotent.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.fixtures.Linkage;
import io.github.mybatisidempotent.redis.RedisStoreAutoConfiguration;
import io.github.mybatisidempotent.spring.IdempotentAutoConfiguration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.util.ClassUtils;

/** Also runs on the oldest stack, where it catches a call that is too new. */
@DisabledIfSystemProperty(
    named = "java.specification.version",
    matches = "1.8",
    disabledReason = "It has no javap to call")
class LinkageTest {
  /** Each is loaded only after a check that its library is there, and is new enough. */
  private static final List<String> FOR_NEWER_VERSIONS =
      List.of(
          "CoverageEndpoint",
          "ListenerHooks",
          "ListenerHooks$Listener",
          "RedissonVersions$DelayStrategies",
          "SslBundleSettings");

  @ParameterizedTest
  @ValueSource(
      classes = {
        IdempotentInterceptor.class,
        IdempotentAutoConfiguration.class,
        RedisStoreAutoConfiguration.class
      })
  void everythingThatTheJarRefersToExists(Class<?> jar) throws Exception {
    Map<String, Set<String>> missing = Linkage.missingFrom(jar);

    FOR_NEWER_VERSIONS.forEach(missing::remove);
    for (String absent :
        List.of(
            ClassUtils.isPresent("tools.jackson.databind.ObjectMapper", null)
                ? "Jackson2"
                : "Jackson3",
            ClassUtils.isPresent("jakarta.servlet.Servlet", null)
                ? "JavaxServletApi"
                : "JakartaServletApi")) {
      missing.keySet().removeIf(name -> name.startsWith(absent));
      missing.values().forEach(names -> names.removeIf(name -> name.contains(absent)));
    }
    missing
        .values()
        .forEach(
            names -> names.removeIf(name -> FOR_NEWER_VERSIONS.stream().anyMatch(name::contains)));
    missing.values().removeIf(Set::isEmpty);
    assertThat(missing).isEmpty();
  }
}
