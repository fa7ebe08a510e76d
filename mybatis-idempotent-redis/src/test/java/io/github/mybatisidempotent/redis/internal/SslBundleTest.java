package io.github.mybatisidempotent.redis.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.redisson.config.Config;
import org.springframework.beans.factory.support.StaticListableBeanFactory;
import org.springframework.boot.ssl.DefaultSslBundleRegistry;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslStoreBundle;
import org.springframework.mock.env.MockEnvironment;

class SslBundleTest {
  @Test
  void bundleTurnsTlsOn() {
    Config config =
        ClientConfig.of(
            ServerSettings.of(
                new MockEnvironment().withProperty("spring.data.redis.ssl.bundle", "redis")),
            Duration.ofSeconds(1),
            new StaticListableBeanFactory(
                Map.of(
                    "bundles",
                    new DefaultSslBundleRegistry("redis", SslBundle.of(SslStoreBundle.NONE)))));

    assertThat(config.useSingleServer().getAddress()).isEqualTo("rediss://localhost:6379");
    // Redisson 4 has moved it.
    assertThat(List.of(config, config.useSingleServer()))
        .anySatisfy(
            owner ->
                assertThat(owner)
                    .hasFieldOrProperty("sslTrustManagerFactory")
                    .extracting("sslTrustManagerFactory")
                    .isNotNull());
  }
}
