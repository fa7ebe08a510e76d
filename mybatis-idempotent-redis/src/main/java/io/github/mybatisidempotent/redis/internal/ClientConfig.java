package io.github.mybatisidempotent.redis.internal;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.redisson.client.codec.StringCodec;
import org.redisson.config.BaseConfig;
import org.redisson.config.Config;
import org.redisson.config.ReadMode;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** Turns Boot's settings into those of a small Redisson client that fails quickly. */
final class ClientConfig {
  private static final int CONNECTIONS = 32;

  private ClientConfig() {}

  static Config of(ServerSettings server, Duration timeout, BeanFactory beans) {
    Config config = new Config();
    config.setLazyInitialization(RedissonVersions.connectsLazily());
    config.setCodec(StringCodec.INSTANCE).setThreads(2).setNettyThreads(4);
    BaseConfig<?> servers = servers(config, server);
    RedissonVersions.set(config, servers, "setUsername", String.class, orNull(server.username()));
    RedissonVersions.set(config, servers, "setPassword", String.class, orNull(server.password()));
    String bundle = orNull(server.ssl().bundle());
    if (server.ssl().isOn() && bundle != null) {
      if (!ClassUtils.isPresent(
          "org.springframework.boot.ssl.SslBundles", ClientConfig.class.getClassLoader())) {
        throw new IllegalStateException(
            "An ssl.bundle for Redis needs Spring Boot 3.1 or later. Remove it, or define a RedissonClient bean.");
      }
      SslBundleSettings.apply(bundle, beans, config, servers);
    }
    Duration connect = server.connectTimeout() == null ? timeout : server.connectTimeout();
    servers.setClientName(orNull(server.clientName()));
    servers.setTimeout(Math.toIntExact(timeout.toMillis()));
    servers.setConnectTimeout(Math.toIntExact(connect.toMillis()));
    // Redisson waits for a free connection only as long as its retries last.
    servers.setRetryAttempts(1);
    RedissonVersions.setDelays(servers, timeout.dividedBy(2), Duration.ofMillis(250));
    return config;
  }

  private static BaseConfig<?> servers(Config config, ServerSettings server) {
    String scheme = server.ssl().isOn() ? "rediss://" : "redis://";
    ServerSettings.Sentinel sentinel = server.sentinel();
    if (!server.masterreplica().nodes().isEmpty()) {
      throw new IllegalStateException(
          "The Redis setting masterreplica is not supported for locks and tokens. Define a RedissonClient bean.");
    }
    if (orNull(sentinel.master()) != null || !sentinel.nodes().isEmpty()) {
      if (orNull(sentinel.master()) == null || sentinel.nodes().isEmpty()) {
        throw new IllegalStateException(
            "The Redis setting sentinel needs both master and nodes. Set both.");
      }
      return config
          .useSentinelServers()
          .setMasterName(sentinel.master())
          .addSentinelAddress(addresses(scheme, sentinel.nodes()))
          .setSentinelUsername(orNull(sentinel.username()))
          .setSentinelPassword(orNull(sentinel.password()))
          .setCheckSentinelsList(false)
          .setDatabase(server.database())
          .setReadMode(ReadMode.MASTER)
          .setMasterConnectionMinimumIdleSize(1)
          .setMasterConnectionPoolSize(CONNECTIONS);
    }
    if (!server.cluster().nodes().isEmpty()) {
      return config
          .useClusterServers()
          .addNodeAddress(addresses(scheme, server.cluster().nodes()))
          .setReadMode(ReadMode.MASTER)
          .setMasterConnectionMinimumIdleSize(1)
          .setMasterConnectionPoolSize(CONNECTIONS);
    }
    String host = server.host().strip();
    boolean bareIpv6 = host.contains(":") && !host.startsWith("[");
    return config
        .useSingleServer()
        .setAddress(scheme + (bareIpv6 ? "[" + host + "]" : host) + ":" + server.port())
        .setDatabase(server.database())
        .setConnectionMinimumIdleSize(1)
        .setConnectionPoolSize(CONNECTIONS);
  }

  private static String[] addresses(String scheme, List<String> nodes) {
    return nodes.stream().map(node -> scheme + node.strip()).toArray(String[]::new);
  }

  /** A setting such as {@code password=${PASSWORD:}} is empty, not absent. */
  private static @Nullable String orNull(@Nullable String setting) {
    return StringUtils.hasLength(setting) ? setting : null;
  }
}
