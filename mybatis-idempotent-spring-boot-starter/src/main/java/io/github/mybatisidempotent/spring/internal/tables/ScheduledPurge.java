package io.github.mybatisidempotent.spring.internal.tables;

import io.github.mybatisidempotent.internal.plugin.Plans;
import io.github.mybatisidempotent.spring.internal.metrics.Metrics;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * Deletes expired keys, on a thread of its own so that the application's scheduling is untouched.
 * Nodes need no coordination, because a purge passes over the rows that another has locked.
 */
public final class ScheduledPurge implements SmartLifecycle {
  private static final Log LOG = LogFactory.getLog(ScheduledPurge.class);
  private static final long STOP_WAIT_SECONDS = 10;

  private final Supplier<List<PluginTables>> installed;
  private final Metrics metrics;
  private final boolean enabled;
  private final long intervalMillis;
  private volatile @Nullable ScheduledExecutorService thread;

  public ScheduledPurge(
      Supplier<List<PluginTables>> installed, Metrics metrics, boolean enabled, Duration interval) {
    this.installed = installed;
    this.metrics = metrics;
    this.enabled = enabled;
    this.intervalMillis = interval.toMillis();
  }

  @Override
  public boolean isAutoStartup() {
    return enabled;
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // The task logs its own failures.
  public void start() {
    if (!isAutoStartup()) {
      return;
    }
    CustomizableThreadFactory threads = new CustomizableThreadFactory("mybatis-idempotent-purge-");
    threads.setDaemon(true);
    ScheduledExecutorService started = Executors.newSingleThreadScheduledExecutor(threads);
    started.scheduleWithFixedDelay(
        this::purgeAll, intervalMillis, intervalMillis, TimeUnit.MILLISECONDS);
    thread = started;
  }

  /** Waits for the current chunk, so that the pool is not closed under it. */
  @Override
  public void stop() {
    ScheduledExecutorService stopping = thread;
    thread = null;
    if (stopping == null) {
      return;
    }
    stopping.shutdownNow();
    try {
      if (!stopping.awaitTermination(STOP_WAIT_SECONDS, TimeUnit.SECONDS)) {
        LOG.warn("The purge is still waiting for its database; shutting down without it");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public boolean isRunning() {
    return thread != null;
  }

  private void purgeAll() {
    Set<KeyDatabase> done = new HashSet<>();
    for (PluginTables tables : installed.get()) {
      try {
        if (tables.plans.usesDedupTable()) {
          tables.databases().stream()
              .filter(done::add)
              .forEach(database -> purge(database, tables.plans));
        }
      } catch (RuntimeException | Error e) {
        // One that escaped would end the schedule without a word.
        failed(tables.plans.shared.dedupTable, e);
      }
    }
  }

  private void purge(KeyDatabase database, Plans plans) {
    try {
      if (!Thread.currentThread().isInterrupted()) {
        database.connectIfWritable(plans, (upkeep, connection) -> upkeep.purge());
      }
    } catch (SQLException | RuntimeException e) {
      failed(database.table(), e);
    }
  }

  private void failed(String table, Throwable failure) {
    if (!Thread.currentThread().isInterrupted()) {
      LOG.warn(
          "Could not purge " + table + ", so its expired keys stay. The purge will try again.",
          failure);
      metrics.purgeFailed();
    }
  }
}
