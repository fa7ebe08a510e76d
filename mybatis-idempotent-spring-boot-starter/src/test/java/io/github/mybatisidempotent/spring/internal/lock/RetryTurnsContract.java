package io.github.mybatisidempotent.spring.internal.lock;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.VersionGuarded;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.Vendor;
import io.github.mybatisidempotent.spring.RetryOnStale;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.mybatis.spring.SqlSessionTemplate;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** {@code @RetryOnStale} takes turns, also beside key locks and suspended transactions. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class RetryTurnsContract {
  interface Rows {
    @Select("SELECT version FROM account WHERE id = #{id}")
    long version(long id);

    @VersionGuarded
    @Update("UPDATE account SET points = points + 1 WHERE id = #{id}")
    int add(@Param("id") long id, @Param("version") long version);
  }

  static class Retried {
    @RetryOnStale(maxAttempts = 2)
    public void twice(long id, Runnable work) {
      work.run();
    }

    @RetryOnStale(maxAttempts = 2)
    @Transactional(isolation = Isolation.REPEATABLE_READ, propagation = Propagation.REQUIRES_NEW)
    public void twiceApart(long id, Runnable work) {
      work.run();
    }

    @RetryOnStale(maxAttempts = 1000, maxDelayMillis = 20)
    @Transactional(isolation = Isolation.READ_COMMITTED)
    public void often(long id, Runnable work) {
      work.run();
    }
  }

  private final Vendor vendor;
  private LockApp app;
  private Retried retried;
  private Rows rows;

  RetryTurnsContract(Vendor vendor) {
    this.vendor = vendor;
  }

  @BeforeAll
  void start() {
    app = new LockApp(vendor, Retried.class);
    retried = app.bean(Retried.class);
    SqlSessionTemplate template = app.bean(SqlSessionTemplate.class);
    template.getConfiguration().addMapper(Rows.class);
    rows = template.getMapper(Rows.class);
  }

  @AfterAll
  void stop() {
    if (app != null) {
      app.close();
      app = null;
    }
  }

  @BeforeEach
  void reset() {
    app.db.execute("UPDATE account SET points = 0");
  }

  private void addPoint() {
    rows.add(1, rows.version(1));
  }

  @Test
  void nobodyNeedsAThirdAttempt() {
    Race.run(
        12,
        thread -> {
          for (int i = 0; i < 10; i++) {
            if (thread % 4 == 0) {
              app.transaction.executeWithoutResult(outer -> retried.twiceApart(1, this::addPoint));
            } else {
              retried.twice(1, this::addPoint);
            }
          }
        });

    assertThat(app.accounts.points()).isEqualTo(120);
  }

  @Test
  void rowIsNotLockedAheadOfAKeyLock() {
    Race.run(
        8,
        thread -> {
          for (int i = 0; i < 6; i++) {
            if (thread % 2 == 0) {
              retried.often(
                  1,
                  () -> {
                    long version = rows.version(1);
                    app.service.waiting(1, () -> rows.add(1, version));
                  });
            } else {
              retried.often(1, () -> app.service.waiting(1, this::addPoint));
            }
          }
        });

    assertThat(app.accounts.points()).isEqualTo(48);
    assertThat(app.entriesInMemory()).isZero();
  }

  /** Loses its first attempt, and writes the row outside its transaction from the given one on. */
  private int attemptsWithAWriteApart(int from, int propagation, boolean swallowed) {
    TransactionTemplate apart = new TransactionTemplate(app.transaction.getTransactionManager());
    apart.setPropagationBehavior(propagation);
    JdbcTemplate jdbc = new JdbcTemplate(app.db.dataSource());
    jdbc.setQueryTimeout(3);
    AtomicInteger attempts = new AtomicInteger();
    retried.twice(
        1,
        () -> {
          long version = rows.version(1);
          try {
            if (attempts.incrementAndGet() >= from) {
              apart.executeWithoutResult(status -> jdbc.update("UPDATE account SET points = 10"));
            }
          } catch (RuntimeException e) {
            if (!swallowed) {
              throw e;
            }
            return;
          }
          if (attempts.get() == 1) {
            app.db.update("UPDATE account SET version = version + 1");
          }
          rows.add(1, version);
        });
    assertThat(app.accounts.points()).isEqualTo(11);
    assertThat(TransactionSynchronizationManager.getResourceMap()).isEmpty();
    assertThat(app.db.dataSource().getHikariPoolMXBean().getActiveConnections()).isZero();
    reset();
    return attempts.get();
  }

  @Test
  void attemptMayWriteTheRowWhileItsTransactionIsSuspended() {
    for (int propagation :
        List.of(
            TransactionDefinition.PROPAGATION_REQUIRES_NEW,
            TransactionDefinition.PROPAGATION_NOT_SUPPORTED)) {
      assertThat(attemptsWithAWriteApart(1, propagation, false)).isEqualTo(2);
      assertThat(attemptsWithAWriteApart(2, propagation, false)).isEqualTo(3);
      assertThat(attemptsWithAWriteApart(2, propagation, true)).isEqualTo(3);
    }
  }
}
