package io.github.mybatisidempotent.redis.internal;

import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.TrustManagerFactory;
import org.redisson.config.BaseConfig;
import org.redisson.config.Config;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;

/** Gives Redisson one of Boot's SSL bundles. Load it only on Spring Boot 3.1 and later. */
final class SslBundleSettings {
  private SslBundleSettings() {}

  static void apply(String name, BeanFactory beans, Config config, BaseConfig<?> servers) {
    SslBundle bundle = beans.getBean(SslBundles.class).getBundle(name);
    RedissonVersions.set(
        config,
        servers,
        "setSslKeyManagerFactory",
        KeyManagerFactory.class,
        bundle.getManagers().getKeyManagerFactory());
    RedissonVersions.set(
        config,
        servers,
        "setSslTrustManagerFactory",
        TrustManagerFactory.class,
        bundle.getManagers().getTrustManagerFactory());
    RedissonVersions.set(
        config,
        servers,
        "setSslProtocols",
        String[].class,
        bundle.getOptions().getEnabledProtocols());
    RedissonVersions.set(
        config, servers, "setSslCiphers", String[].class, bundle.getOptions().getCiphers());
  }
}
