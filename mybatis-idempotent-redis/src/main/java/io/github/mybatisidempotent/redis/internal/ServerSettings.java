package io.github.mybatisidempotent.redis.internal;

import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.core.convert.support.DefaultConversionService;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/**
 * Boot's Redis settings, bound here because their class and their prefix differ between its lines.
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
  private static final String PREFIX = "spring.data.redis";
  private static final String BOOT_2_PREFIX = "spring.redis";

  /** Goes by a type that came with Boot 3.0, because a shaded jar may state no version. */
  private static final boolean BOOT_2 =
      !ClassUtils.isPresent(
          "org.springframework.boot.context.properties.bind.ConstructorBinding",
          Binder.class.getClassLoader());

  record Ssl(@Nullable Boolean enabled, @Nullable String bundle) {
    /** The binder calls this for {@code ssl=true}, which is the form before Boot 3.1. */
    public static Ssl valueOf(String enabled) {
      return new Ssl(
          DefaultConversionService.getSharedInstance().convert(enabled, Boolean.class), null);
    }

    boolean isOn() {
      return enabled == null ? StringUtils.hasText(bundle) : enabled;
    }
  }

  record Sentinel(
      @Nullable String master,
      List<String> nodes,
      @Nullable String username,
      @Nullable String password) {
    Sentinel {
      nodes = orEmpty(nodes);
    }
  }

  record Nodes(List<String> nodes) {
    Nodes {
      nodes = orEmpty(nodes);
    }
  }

  /** Boot 2.5 has no default value for a list. */
  private static List<String> orEmpty(@Nullable List<String> nodes) {
    return Objects.requireNonNullElse(nodes, List.of());
  }

  /** As in Boot, a URL takes the place of the host, port, database, user name and password. */
  static ServerSettings of(Environment environment) {
    String prefix = prefix(environment);
    ServerSettings bound = bind(environment, prefix);
    return bound.url == null || bound.url.isBlank()
        ? bound
        : bound.with(parse(prefix, bound.url.strip()));
  }

  /** Whether any setting says where the server is. */
  static boolean hasAddress(Environment environment) {
    return hasAddress(environment, prefix(environment));
  }

  /** On Boot 2 the newer prefix counts too, or a server that it names would pass for localhost. */
  private static String prefix(Environment environment) {
    return BOOT_2
            && (hasAddress(environment, BOOT_2_PREFIX)
                || !Binder.get(environment).bind(PREFIX, ServerSettings.class).isBound())
        ? BOOT_2_PREFIX
        : PREFIX;
  }

  private static boolean hasAddress(Environment environment, String prefix) {
    ServerSettings bound = bind(environment, prefix);
    return !bound.sentinel.nodes.isEmpty()
        || !bound.cluster.nodes.isEmpty()
        || Stream.of("url", "host", "port")
            .anyMatch(name -> StringUtils.hasText(environment.getProperty(prefix + "." + name)));
  }

  private static ServerSettings bind(Environment environment, String prefix) {
    return Binder.get(environment).bindOrCreate(prefix, ServerSettings.class);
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
  private static URI parse(String prefix, String url) {
    String problem =
        prefix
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
