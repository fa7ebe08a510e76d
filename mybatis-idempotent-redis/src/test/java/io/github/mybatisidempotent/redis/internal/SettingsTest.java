package io.github.mybatisidempotent.redis.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.fixtures.DocSnippets;
import java.io.IOException;
import java.io.StringReader;
import java.time.Duration;
import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.config.Config;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.ssl.DefaultSslBundleRegistry;
import org.springframework.boot.ssl.SslBundle;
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
    assertThat(config.getUsername()).isEqualTo("ann");
    assertThat(config.getPassword()).isEqualTo("a:b");
  }

  @Test
  void bundleTurnsTlsOn() {
    Config config = config("host=::1", "ssl.bundle=redis");
    assertThat(config.useSingleServer().getAddress()).isEqualTo("rediss://[::1]:6379");
    assertThat(config.getSslTrustManagerFactory()).isNotNull();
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
        .hasMessageStartingWith("spring.data.redis.")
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
    return Binder.get(environment).bindOrCreate(StoreProperties.PREFIX, StoreProperties.class);
  }

  private static Config config(String... settings) {
    MockEnvironment environment = new MockEnvironment();
    for (String setting : settings) {
      String[] pair = setting.split("=", 2);
      environment.setProperty("spring.data.redis." + pair[0], pair[1]);
    }
    return ClientConfig.of(
        ServerSettings.of(environment),
        Duration.ofSeconds(1),
        () -> new DefaultSslBundleRegistry("redis", SslBundle.systemDefault()));
  }
}
