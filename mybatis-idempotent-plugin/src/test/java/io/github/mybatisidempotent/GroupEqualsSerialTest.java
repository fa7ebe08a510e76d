package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.fixtures.Race;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.ibatis.exceptions.PersistenceException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Many threads make seeded calls. Each outcome has to fit one serial order, in which a call that
 * had ended before another began comes first. {@code -Dgroup.seed} picks other calls.
 */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#drivers")
class GroupEqualsSerialTest extends GroupContract {
  private static final long SEED = Long.getLong("group.seed", 1);
  private static final int THREADS = 16;
  private static final int CALLS = 20;
  private static final int STOCK = 300;

  private final AtomicLong ticks = new AtomicLong();

  /** One call, between two ticks. */
  private record Done<T>(T arguments, Object outcome, long began, long ended) {
    boolean wrote() {
      return outcome.equals(1);
    }

    boolean mayPrecede(Done<?> other) {
      return began < other.ended;
    }
  }

  private record Take(String request, long id, int n) {}

  private record Save(Account account, long expected) {}

  private <T> List<Done<T>> race(Function<Random, T> next, BiFunction<Grouped, T, Integer> send) {
    List<Done<T>> all = Collections.synchronizedList(new ArrayList<>());
    // A slow statement gives the others time to queue up, as a disk does.
    spy.rewrite =
        sql -> {
          LockSupport.parkNanos(500_000);
          return sql;
        };
    Race.run(
        THREADS,
        thread -> {
          Random random = new Random(SEED * 1_000 + thread);
          for (int i = 0; i < CALLS; i++) {
            T arguments = next.apply(random);
            long began = ticks.incrementAndGet();
            Object outcome;
            try {
              outcome = call(Grouped.class, m -> send.apply(m, arguments));
            } catch (RuntimeException e) {
              outcome = e;
            }
            all.add(new Done<>(arguments, outcome, began, ticks.incrementAndGet()));
            Race.progress();
          }
        });
    return all;
  }

  @BeforeEach
  void widenPool() {
    pool.setMaximumPoolSize(10);
  }

  private static Set<Class<?>> kinds(List<? extends Done<?>> all) {
    return all.stream().map(done -> done.outcome().getClass()).collect(Collectors.toSet());
  }

  @Test
  void ordersWithResendsOtherPayloadsAndBadRows() {
    List<Done<Order>> all =
        race(
            random ->
                new Order(
                    "r" + random.nextInt(400),
                    random.nextInt(25) == 0 ? null : (Integer) (random.nextInt(6) == 0 ? 2 : 1)),
            Grouped::create);

    Map<String, Done<Order>> firsts =
        all.stream()
            .filter(Done::wrote)
            .collect(Collectors.toMap(done -> done.arguments.requestId, done -> done));
    assertThat(db.rows("SELECT id, request_id, amount FROM orders"))
        .map(Object::toString)
        .containsExactlyInAnyOrderElementsOf(
            firsts.values().stream()
                .map(Done::arguments)
                .map(order -> List.of(order.id, order.requestId, order.amount).toString())
                .toList());
    assertOrdersAndKeys(firsts.size(), firsts.size());
    for (Done<Order> done : all.stream().filter(each -> !each.wrote()).toList()) {
      Done<Order> first = firsts.get(done.arguments.requestId);
      assertThat(done.arguments.id).isNull();
      if (done.outcome instanceof IdempotencyException) {
        assertThat(first.mayPrecede(done)).isTrue();
        assertThat(done.outcome)
            .isExactlyInstanceOf(
                first.arguments.amount.equals(done.arguments.amount)
                    ? DuplicateRequestException.class
                    : KeyReusedException.class);
      } else {
        assertThat(sqlError(done.outcome).getSQLState()).startsWith("23");
        assertThat(done.arguments.amount).isNull();
        assertThat(first == null || done.mayPrecede(first)).isTrue();
      }
    }
    assertThat(kinds(all))
        .contains(
            DuplicateRequestException.class, KeyReusedException.class, PersistenceException.class);
    assertThat(sent("commit")).isLessThan(firsts.size() * 2L / 3);
  }

  @Test
  void stockThatRunsOut() {
    db.execute("UPDATE account SET point = " + STOCK + ", version = 0");
    List<Done<Take>> all =
        race(
            random -> {
              int request = random.nextInt(900);
              return new Take("r" + request, request % 5 == 0 ? 2 : 1, 1 + request % 4);
            },
            (m, take) -> m.take(take.request, take.id, take.n));

    Map<String, Done<Take>> firsts =
        all.stream()
            .filter(Done::wrote)
            .collect(Collectors.toMap(done -> done.arguments.request, done -> done));
    for (long id : List.of(1L, 2L)) {
      List<Take> taken =
          firsts.values().stream().map(Done::arguments).filter(take -> take.id == id).toList();
      long left = STOCK - taken.stream().mapToLong(Take::n).sum();
      assertThat(left).isNotNegative();
      assertAccount(id, left, taken.size());
    }
    assertOrdersAndKeys(0, firsts.size());
    for (Done<Take> done : all.stream().filter(each -> !each.wrote()).toList()) {
      Done<Take> first = firsts.get(done.arguments.request);
      if (first != null) {
        assertThat(done.outcome).isInstanceOf(DuplicateRequestException.class);
        assertThat(first.mayPrecede(done)).isTrue();
      } else {
        assertThat(done.outcome).isInstanceOf(RowCountException.class);
        int takenBefore =
            firsts.values().stream()
                .filter(other -> other.arguments.id == done.arguments.id && other.mayPrecede(done))
                .mapToInt(other -> other.arguments.n)
                .sum();
        assertThat(done.arguments.n).isGreaterThan(STOCK - takenBefore);
      }
    }
    assertThat(kinds(all)).contains(DuplicateRequestException.class, RowCountException.class);
    if (!setup.countsChangedRows()) {
      assertThat(sent("commit")).isLessThan(firsts.size() * 2L / 3);
    }
  }

  @Test
  void savesWithStaleVersions() {
    int rows = 40;
    db.execute(
        "DELETE FROM account",
        IntStream.range(0, rows)
            .mapToObj(id -> "(" + id + ", 0, 0)")
            .collect(
                Collectors.joining(",", "INSERT INTO account (id, point, version) VALUES ", "")));
    Map<Long, Long> latest = new ConcurrentHashMap<>();
    List<Done<Save>> all =
        race(
            random -> {
              long id = random.nextInt(rows);
              long version =
                  Math.max(0, latest.getOrDefault(id, 0L) - (random.nextInt(8) == 0 ? 1 : 0));
              return new Save(new Account(id, random.nextInt(1_000_000), version), version);
            },
            (m, save) -> {
              int count = m.save(save.account);
              latest.merge(save.account.id, save.account.version, Math::max);
              return count;
            });

    Map<List<Long>, Done<Save>> winners =
        all.stream()
            .filter(Done::wrote)
            .collect(
                Collectors.toMap(
                    done -> List.of(done.arguments.account.id, done.arguments.expected),
                    done -> done));
    latest.forEach(
        (id, version) ->
            assertAccount(
                id, winners.get(List.of(id, version - 1)).arguments.account.point, version));
    assertThat(db.number("SELECT SUM(version) FROM account")).isEqualTo(winners.size());
    for (Done<Save> done : all) {
      Save save = done.arguments;
      assertThat(save.account.version).isEqualTo(save.expected + (done.wrote() ? 1 : 0));
      if (!done.wrote()) {
        assertThat(done.outcome).isInstanceOf(StaleVersionException.class);
        assertThat(winners.get(List.of(save.account.id, save.expected)).mayPrecede(done)).isTrue();
      }
    }
    assertThat(kinds(all)).contains(StaleVersionException.class);
    assertThat(sent("commit")).as("a lone save needs none").isBetween(1L, winners.size() / 2L);
  }
}
