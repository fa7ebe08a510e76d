package io.github.mybatisidempotent.redis.internal;

import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.redisson.client.codec.StringCodec;
import org.redisson.config.BaseConfig;
import org.redisson.config.Config;
import org.redisson.config.ConstantDelay;
import org.redisson.config.ReadMode;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.util.StringUtils;

/** Turns Boot's settings into those of a small Redisson client that fails quickly. */
final class ClientConfig {
  private static final int CONNECTIONS = 32;

  private ClientConfig() {}

  static Config of(ServerSettings server, Duration timeout, Supplier<SslBundles> bundles) {
    Config config = new Config();
    // Like Boot's own clients, it lets the application start while Redis is down.
    config.setLazyInitialization(true);
    config.setCodec(StringCodec.INSTANCE).setThreads(2).setNettyThreads(4);
    config.setUsername(orNull(server.username())).setPassword(orNull(server.password()));
    String bundleName = orNull(server.ssl().bundle());
    if (server.ssl().isOn() && bundleName != null) {
      SslBundle bundle = bundles.get().getBundle(bundleName);
      config.setSslKeyManagerFactory(bundle.getManagers().getKeyManagerFactory());
      config.setSslTrustManagerFactory(bundle.getManagers().getTrustManagerFactory());
      config.setSslProtocols(bundle.getOptions().getEnabledProtocols());
      config.setSslCiphers(bundle.getOptions().getCiphers());
    }
    BaseConfig<?> servers = servers(config, server);
    Duration connect = server.connectTimeout() == null ? timeout : server.connectTimeout();
    servers.setClientName(orNull(server.clientName()));
    servers.setTimeout(Math.toIntExact(timeout.toMillis()));
    servers.setConnectTimeout(Math.toIntExact(connect.toMillis()));
    // Redisson waits for a free connection only as long as its retries last.
    servers.setRetryAttempts(1);
    servers.setRetryDelay(new ConstantDelay(timeout.dividedBy(2)));
    servers.setReconnectionDelay(new ConstantDelay(Duration.ofMillis(250)));
    return config;
  }

  private static BaseConfig<?> servers(Config config, ServerSettings server) {
    String scheme = server.ssl().isOn() ? "rediss://" : "redis://";
    ServerSettings.Sentinel sentinel = server.sentinel();
    if (!server.masterreplica().nodes().isEmpty()) {
      throw new IllegalStateException(
          ServerSettings.PREFIX
              + ".masterreplica is not supported for locks and tokens. Define a RedissonClient bean.");
    }
    if (orNull(sentinel.master()) != null || !sentinel.nodes().isEmpty()) {
      if (orNull(sentinel.master()) == null || sentinel.nodes().isEmpty()) {
        throw new IllegalStateException(
            ServerSettings.PREFIX + ".sentinel needs both master and nodes. Set both.");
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
