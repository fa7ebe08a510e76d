package io.github.mybatisidempotent.benchmarks;

import static io.github.mybatisidempotent.benchmarks.Contest.expect;

import io.github.mybatisidempotent.benchmarks.Contest.Entrant;
import io.github.mybatisidempotent.benchmarks.Contest.Kind;
import io.github.mybatisidempotent.fixtures.RedisServer;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import io.github.mybatisidempotent.spring.KeyLocked;
import io.github.mybatisidempotent.spring.OneTimeTokens;
import io.github.mybatisidempotent.spring.RequiresToken;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import org.apache.ibatis.annotations.Update;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.StringCodec;
import org.redisson.config.Config;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.transaction.annotation.Transactional;

/** Locks and tokens around one update on MySQL, each beside its hand-written form. */
final class LockContests {
  interface Points {
    @Update("UPDATE account SET point = point + 1 WHERE id = #{id}")
    int add(long id);
  }

  static class Service {
    @Transactional
    public int unguarded(IntSupplier work) {
      return work.getAsInt();
    }

    @KeyLocked(key = "#id")
    @Transactional
    public int locked(long id, IntSupplier work) {
      return work.getAsInt();
    }
  }

  static class Form {
    @RequiresToken(scope = "form", token = "#token")
    @Transactional
    public int submit(String token, IntSupplier work) {
      return work.getAsInt();
    }
  }

  private final ConfigurableApplicationContext context;
  private final Service service;
  private final IntSupplier work;
  private final RedissonClient redis;

  private LockContests(Arena arena, List<Class<?>> beans, String setting) {
    TestDatabase db = arena.database(Vendor.MYSQL);
    new Rows(db).add(1);
    RedisServer server = RedisServer.start();
    arena.onClose(server::close);
    Config config = new Config();
    config.useSingleServer().setAddress(server.url());
    redis = Redisson.create(config);
    arena.onClose(redis::shutdown);
    context =
        SpringApp.start(
            arena, db.dataSource(), beans, "spring.data.redis.url=" + server.url(), setting);
    service = context.getBean(Service.class);
    Points points = SpringApp.mapper(context, Points.class);
    work = () -> points.add(1);
  }

  static List<Contest> all() {
    return List.of(
        new Contest(
            "MySQL per-process lock",
            Kind.PAIRED,
            1,
            List.of("@KeyLocked", "hand-written"),
            LockContests::local),
        new Contest(
            "MySQL Redis lock",
            Kind.PAIRED,
            1,
            List.of("@KeyLocked", "hand-written"),
            LockContests::shared),
        new Contest(
            "MySQL one-time token",
            Kind.PAIRED,
            1,
            List.of("@RequiresToken", "hand-written"),
            LockContests::token));
  }

  private static List<Entrant> local(Arena arena) {
    Map<Long, Lock> locks = new ConcurrentHashMap<>();
    return new LockContests(arena, List.of(Service.class), SpringApp.WITHOUT_REDIS)
        .locking(() -> locks.computeIfAbsent(1L, id -> new ReentrantLock()));
  }

  private static List<Entrant> shared(Arena arena) {
    LockContests contest = new LockContests(arena, List.of(Service.class), "");
    return contest.locking(() -> contest.redis.getLock("by-hand:1"));
  }

  private List<Entrant> locking(Supplier<Lock> byHand) {
    return List.of(
        Entrant.of(() -> expect(1, service.locked(1, work))),
        Entrant.of(
            () -> {
              Lock lock = byHand.get();
              lock.lock();
              try {
                expect(1, service.unguarded(work));
              } finally {
                lock.unlock();
              }
            }));
  }

  /** Issuing is timed too. By hand it is a SET with an expiry, and then a DEL. */
  private static List<Entrant> token(Arena arena) {
    LockContests contest = new LockContests(arena, List.of(Service.class, Form.class), "");
    OneTimeTokens tokens = contest.context.getBean(OneTimeTokens.class);
    Form form = contest.context.getBean(Form.class);
    Duration ttl = Duration.ofMinutes(5);
    return List.of(
        Entrant.of(() -> expect(1, form.submit(tokens.issue("form", ttl), contest.work))),
        Entrant.of(
            () -> {
              String token = UUID.randomUUID().toString();
              contest.redis.getBucket(token, StringCodec.INSTANCE).set("ready", ttl);
              expect(
                  1,
                  contest.redis.getBucket(token).delete()
                      ? contest.service.unguarded(contest.work)
                      : 0);
            }));
  }
}
