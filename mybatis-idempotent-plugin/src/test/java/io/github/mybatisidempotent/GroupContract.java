package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.github.mybatisidempotent.internal.jdbc.Causes;
import io.github.mybatisidempotent.internal.plugin.Plans;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Makes calls arrive together. The groups' clock stands still, so a slow machine splits none. */
abstract class GroupContract extends Contract {
  HikariDataSource pool;
  final AtomicLong now = new AtomicLong();
  private CountDownLatch gate;
  private Caller opener;

  /** One call on a thread of its own. */
  static final class Caller extends Thread {
    private final Supplier<?> work;
    private volatile Object outcome;
    volatile boolean keptInterrupt;
    volatile boolean atGate;

    Caller(Supplier<?> work) {
      this.work = work;
      setDaemon(true);
    }

    @Override
    public void run() {
      try {
        outcome = work.get();
      } catch (Throwable e) {
        outcome = e;
      }
      keptInterrupt = isInterrupted();
    }

    boolean waitsForGroup() {
      Object blocker = LockSupport.getBlocker(this);
      return blocker != null && blocker.getClass().getSimpleName().equals("Lane");
    }

    /** What it returned or threw. */
    Object outcome() {
      until(() -> !isAlive());
      return outcome;
    }
  }

  @BeforeEach
  void usePool() {
    pool = newPool();
    factory = groupFactory(new Configuration(), pool, new IdempotentInterceptor());
  }

  @AfterEach
  void closePool() {
    if (gate != null) {
      gate.countDown();
    }
    pool.close();
  }

  /** The spy lies under a pool, since calls through an unknown wrapper are not grouped. */
  HikariDataSource newPool() {
    HikariDataSource fresh = new HikariDataSource();
    fresh.setDataSource(spy.watch(db.dataSource()));
    fresh.setMaximumPoolSize(3);
    fresh.setMinimumIdle(0);
    return fresh;
  }

  SqlSessionFactory groupFactory(
      Configuration configuration, DataSource source, Interceptor... plugins) {
    configuration.setEnvironment(new Environment("test", new JdbcTransactionFactory(), source));
    Stream.of(plugins).forEach(configuration::addInterceptor);
    Plans.of(configuration).shared.clock = now::get;
    return new SqlSessionFactoryBuilder().build(configuration);
  }

  Supplier<Object> by(Function<Grouped, Object> work) {
    return () -> call(Grouped.class, work);
  }

  static void until(BooleanSupplier condition) {
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(60);
    while (!condition.getAsBoolean()) {
      assertThat(deadline - System.nanoTime()).as("time left to wait").isPositive();
      LockSupport.parkNanos(200_000);
    }
  }

  static void pass(CountDownLatch latch) {
    until(() -> latch.getCount() == 0);
  }

  /** Starts a call, and stops it in its turn at its first write. */
  void hold(Supplier<?> first) {
    CountDownLatch closed = new CountDownLatch(1);
    Caller caller = new Caller(first);
    gate = closed;
    opener = caller;
    spy.rewrite =
        sql -> {
          if (Thread.currentThread() == caller && sql.matches("(?s)(INSERT|UPDATE|DELETE).*")) {
            caller.atGate = true;
            pass(closed);
          }
          return sql;
        };
    caller.start();
    until(() -> caller.atGate || !caller.isAlive());
    assertThat(caller.atGate).as("stopped, and not %s", caller.outcome).isTrue();
  }

  /** Starts a call, and returns when it waits for its group or has ended. */
  Caller arrive(Supplier<?> work) {
    Caller caller = new Caller(work);
    caller.start();
    until(() -> caller.waitsForGroup() || !caller.isAlive());
    return caller;
  }

  List<Caller> queue(List<? extends Supplier<?>> calls) {
    List<Caller> callers = calls.stream().map(this::arrive).toList();
    assertThat(callers)
        .allSatisfy(
            caller ->
                assertThat(caller.isAlive()).as("waits, and not %s", caller.outcome).isTrue());
    spy.seen.clear();
    return callers;
  }

  /** Lets the held call go on, and returns the outcomes of those that waited. */
  List<Object> release(List<Caller> callers) {
    open();
    return callers.stream().map(Caller::outcome).toList();
  }

  void open() {
    gate.countDown();
    assertThat(opener.outcome()).isInstanceOf(Integer.class);
  }

  /** The first call goes alone, and the others form a group. Returns the outcomes of those. */
  @SafeVarargs
  final List<Object> together(Function<Grouped, Object> first, Function<Grouped, Object>... rest) {
    hold(by(first));
    List<Supplier<Object>> calls = new ArrayList<>();
    for (Function<Grouped, Object> work : rest) {
      calls.add(by(work));
    }
    return release(queue(calls));
  }

  long sent(String start) {
    return List.copyOf(spy.seen).stream().filter(text -> text.startsWith(start)).count();
  }

  static SQLException sqlError(Object outcome) {
    assertThat(outcome).isInstanceOf(Throwable.class);
    SQLException cause = Causes.find((Throwable) outcome, SQLException.class);
    assertThat((Throwable) cause).as("the cause of %s", outcome).isNotNull();
    return cause;
  }
}
