package io.github.mybatisidempotent.redis.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.mybatisidempotent.fixtures.DocSnippets;
import java.io.IOException;
import java.io.StringReader;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.config.Config;
import org.springframework.beans.factory.support.StaticListableBeanFactory;
import org.springframework.boot.SpringBootVersion;
import org.springframework.core.env.Environment;
import org.springframework.mock.env.MockEnvironment;

/** Reads settings without connecting. */
class SettingsTest {
  @Test
  void documentedSettingsAreTheDefaults() throws IOException {
    Properties documented = new Properties();
    documented.load(
        new StringReader(
            DocSnippets.of("docs/reference/locks-and-tokens.md")
                .block("properties", "lock-lease")));
    MockEnvironment environment = new MockEnvironment();
    documented.forEach((name, value) -> environment.setProperty((String) name, (String) value));
    StoreProperties defaults = store(new MockEnvironment());

    assertThat(store(environment))
        .isEqualTo(
            new StoreProperties(
                defaults.keyPrefix(),
                defaults.timeoutOr(null),
                Duration.ofMillis(new Config().getLockWatchdogTimeout())));
    assertThat(defaults.timeoutOr(Duration.ofSeconds(7))).hasSeconds(7);
  }

  @Test
  void urlTakesThePlaceOfOtherSettings() {
    Config config =
        config("url= rediss://ann:a:b@127.0.0.1/2 ", "port=1", "password=other", "database=5");
    assertThat(config.useSingleServer().getAddress()).isEqualTo("rediss://127.0.0.1:6379");
    assertThat(config.useSingleServer().getDatabase()).isEqualTo(2);
    // Redisson 4 has moved them.
    assertThat(List.of(config, config.useSingleServer()))
        .anySatisfy(
            owner ->
                assertThat(owner)
                    .hasFieldOrPropertyWithValue("username", "ann")
                    .hasFieldOrPropertyWithValue("password", "a:b"));
  }

  @ParameterizedTest
  @CsvSource({"ssl=true, rediss", "ssl=OFF, redis", "ssl.enabled=true, rediss"})
  void tlsIsReadInTheFormOfEachBootLine(String setting, String scheme) {
    assertThat(config("host=::1", setting).useSingleServer().getAddress())
        .isEqualTo(scheme + "://[::1]:6379");
  }

  @Test
  void prefixIsThatOfTheBootLine() {
    boolean boot2 = SpringBootVersion.getVersion().startsWith("2.");
    MockEnvironment environment = new MockEnvironment().withProperty("spring.data.redis.port", "3");
    assertThat(ServerSettings.of(environment).port()).isEqualTo(3);

    environment.setProperty("spring.redis.port", "2");
    assertThat(ServerSettings.of(environment).port()).isEqualTo(boot2 ? 2 : 3);
  }

  @ParameterizedTest
  @CsvSource({"3.9.1, false", "3.22.1, false", "3.23.0, true", "3.100.0, true", "4.0.0, true"})
  void oldRedissonIsRefusedByTheMinimum(String version, boolean allowed, @TempDir Path jar)
      throws IOException {
    Path record = Files.createDirectories(jar.resolve("META-INF/maven/org.redisson/redisson"));
    Files.writeString(record.resolve("pom.properties"), "version=" + version);
    try (URLClassLoader loader = new URLClassLoader(new URL[] {jar.toUri().toURL()}, null)) {
      Throwable refusal = catchThrowable(() -> RedissonVersions.checkMinimum(loader));
      if (allowed) {
        assertThat(refusal).isNull();
      } else {
        assertThat(refusal).hasMessageContainingAll("Redisson 3.23.0 or later", version);
      }
    }
  }

  @Test
  void sentinelSettingsAreRead() {
    var servers =
        config(
                "sentinel.master=main",
                "sentinel.nodes=127.0.0.1:1, 127.0.0.1:2",
                "sentinel.password=s")
            .useSentinelServers();
    assertThat(servers.getMasterName()).isEqualTo("main");
    assertThat(servers.getSentinelAddresses())
        .containsExactly("redis://127.0.0.1:1", "redis://127.0.0.1:2");
    assertThat(servers.getSentinelPassword()).isEqualTo("s");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "url=redis://:se cret@127.0.0.1",
        "url=http://:cret@127.0.0.1",
        "url=127.0.0.1:1",
        "url=redis://127.0.0.1/x",
        "sentinel.master=main",
        "masterreplica.nodes=127.0.0.1:1"
      })
  void unusableServerIsRefusedWithoutItsPassword(String setting) {
    assertThatThrownBy(() -> config(setting))
        .hasMessageContaining(setting.split("[.=]", -1)[0])
        .hasMessageNotContaining("cret")
        .hasNoCause();
  }

  @ParameterizedTest
  @CsvSource({"lock-lease, 30", "timeout, 2", "timeout, 2d", "key-prefix, {a}"})
  void badValueIsRefusedByName(String name, String value) {
    assertThatThrownBy(
            () ->
                store(
                    new MockEnvironment().withProperty(StoreProperties.PREFIX + "." + name, value)))
        .rootCause()
        .hasMessageContaining(name);
  }

  private static StoreProperties store(Environment environment) {
    return StoreProperties.of(environment);
  }

  private static Config config(String... settings) {
    MockEnvironment environment = new MockEnvironment();
    for (String setting : settings) {
      String[] pair = setting.split("=", 2);
      environment.setProperty("spring.data.redis." + pair[0], pair[1]);
    }
    return ClientConfig.of(
        ServerSettings.of(environment), Duration.ofSeconds(1), new StaticListableBeanFactory());
  }
}
