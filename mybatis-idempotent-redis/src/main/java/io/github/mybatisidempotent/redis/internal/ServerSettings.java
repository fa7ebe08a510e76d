package io.github.mybatisidempotent.redis.internal;

import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;

/**
 * Boot's {@code spring.data.redis} settings, bound here because Boot 4 moved the class for them.
 */
record ServerSettings(
    @Nullable String url,
    @DefaultValue("localhost") String host,
    @DefaultValue("6379") int port,
    @DefaultValue("0") int database,
    @Nullable String username,
    @Nullable String password,
    @Nullable String clientName,
    @Nullable Duration timeout,
    @Nullable Duration connectTimeout,
    @DefaultValue Ssl ssl,
    @DefaultValue Sentinel sentinel,
    @DefaultValue Nodes cluster,
    @DefaultValue Nodes masterreplica) {
  static final String PREFIX = "spring.data.redis";

  record Ssl(@Nullable Boolean enabled, @Nullable String bundle) {
    boolean isOn() {
      return enabled == null ? StringUtils.hasText(bundle) : enabled;
    }
  }

  record Sentinel(
      @Nullable String master,
      @DefaultValue List<String> nodes,
      @Nullable String username,
      @Nullable String password) {}

  record Nodes(@DefaultValue List<String> nodes) {}

  /** As in Boot, a URL takes the place of the host, port, database, user name and password. */
  static ServerSettings of(Environment environment) {
    ServerSettings bound = Binder.get(environment).bindOrCreate(PREFIX, ServerSettings.class);
    return bound.url == null || bound.url.isBlank() ? bound : bound.with(parse(bound.url.strip()));
  }

  /** Whether any setting says where the server is. */
  static boolean hasAddress(Environment environment) {
    ServerSettings bound = of(environment);
    return !bound.sentinel.nodes.isEmpty()
        || !bound.cluster.nodes.isEmpty()
        || Stream.of("url", "host", "port")
            .anyMatch(name -> StringUtils.hasText(environment.getProperty(PREFIX + "." + name)));
  }

  private ServerSettings with(URI address) {
    String[] user =
        address.getUserInfo() == null ? new String[0] : address.getUserInfo().split(":", 2);
    String number = address.getPath().replace("/", "");
    return new ServerSettings(
        null,
        address.getHost(),
        address.getPort() < 0 ? 6379 : address.getPort(),
        number.isEmpty() ? 0 : Integer.parseInt(number),
        user.length == 2 ? user[0] : null,
        user.length == 0 ? null : user[user.length - 1],
        clientName,
        timeout,
        connectTimeout,
        address.getScheme().equalsIgnoreCase("rediss") ? new Ssl(true, ssl.bundle) : ssl,
        sentinel,
        cluster,
        masterreplica);
  }

  /** The message and its causes leave the URL out, because it may hold a password. */
  private static URI parse(String url) {
    String problem =
        PREFIX
            + ".url is not of the form redis://user:password@host:port/database, or rediss:// for TLS."
            + " Percent-encode special characters, or use the host, port and password settings.";
    URI address;
    try {
      address = new URI(url);
    } catch (URISyntaxException e) {
      throw new IllegalArgumentException(problem + " " + e.getReason() + ".");
    }
    if (address.getHost() == null
        || !String.valueOf(address.getScheme()).matches("(?i)rediss?")
        || !address.getPath().matches("/?|/\\d{1,9}/?")) {
      throw new IllegalArgumentException(problem);
    }
    return address;
  }

  @Override
  public String toString() {
    return PREFIX; // Not the passwords.
  }
}
