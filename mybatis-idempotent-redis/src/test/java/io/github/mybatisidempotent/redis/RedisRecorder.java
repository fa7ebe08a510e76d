package io.github.mybatisidempotent.redis;

import io.github.mybatisidempotent.fixtures.RedisServer;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.Year;
import java.time.YearMonth;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import org.redisson.api.RedissonClient;

/**
 * Writes the fixture of {@code UpgradeTest}. {@code scripts/upgrade-fixture} runs it on the jars of
 * commit 8d2927a, which must be able to compile it and the classes that it uses.
 */
final class RedisRecorder {
  static final long OWNER = 7;

  private RedisRecorder() {}

  /** The argument is the file. Each line has a kind, a name, a Redis key and its content. */
  public static void main(String[] args) throws IOException {
    List<String> lines = new ArrayList<>();
    lines.add("# What commit 8d2927a stored in Redis. scripts/upgrade-fixture writes this file.");
    try (RedisServer redis = RedisServer.start();
        TestDatabase db = App.database(Vendor.H2);
        App app = new App(db.dataSource(), redis.url())) {
      RedissonClient client = App.client(redis);
      locks(app.guarded).forEach((name, lock) -> lock.accept(() -> lines.add(lock(name, client))));
      lines.add(token("ready", app.token(), client));
      String spent = app.token();
      app.guarded.submit(spent, () -> {});
      lines.add(token("spent", spent, client));
      lines.add(token("owned", app.tokens.issue("checkout", OWNER, Duration.ofMinutes(5)), client));
      client.shutdown();
    }
    Files.write(Path.of(args[0]), lines);
  }

  /** Calls that run the given code under a lock, by name. */
  static Map<String, Consumer<Runnable>> locks(Guarded guarded) {
    Map<String, Consumer<Runnable>> locks = new LinkedHashMap<>();
    for (Object key :
        List.of(
            "Zoë 张三:{%}😀\ud800",
            'c',
            true,
            -42,
            Long.MAX_VALUE,
            new BigDecimal("4.20E+3"),
            new UUID(1, 2),
            Instant.ofEpochMilli(1),
            LocalDate.of(2026, 1, 2),
            LocalTime.NOON,
            LocalDateTime.of(2026, 1, 2, 3, 4, 5),
            Year.of(2026),
            YearMonth.of(2026, 1),
            DayOfWeek.MONDAY,
            new byte[] {0, -1})) {
      locks.put(key.getClass().getSimpleName(), body -> guarded.locked(key, body));
    }
    locks.put("default scope, two parts", body -> guarded.pair("a:b", 7, body));
    return locks;
  }

  private static String lock(String name, RedissonClient client) {
    String key = onlyKey(client);
    Map.Entry<String, String> holder =
        client.<String, String>getMap(key).readAllEntrySet().iterator().next();
    return String.join("\t", "lock", name, key, holder.getKey(), holder.getValue());
  }

  private static String token(String name, String token, RedissonClient client) {
    String key = onlyKey(client);
    return String.join(
        "\t", "token", name, key, client.<String>getBucket(key).getAndDelete(), token);
  }

  private static String onlyKey(RedissonClient client) {
    List<String> keys =
        client.getKeys().getKeysStream().filter(key -> !key.startsWith("redisson_")).toList();
    if (keys.size() != 1) {
      throw new IllegalStateException("Expected one key, and found " + keys);
    }
    return keys.get(0);
  }
}
