package io.github.mybatisidempotent.spring.internal;

import io.github.mybatisidempotent.InvalidGuardException;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * Deletes expired keys, on a thread of its own so that the application's scheduling is untouched.
 * Nodes need no coordination, because a purge passes over the rows that another has locked.
 */
final class ScheduledPurge implements SmartLifecycle {
  private static final Log LOG = LogFactory.getLog(ScheduledPurge.class);
  private static final long STOP_WAIT_SECONDS = 10;

  private final PluginInstaller installer;
  private volatile @Nullable ScheduledExecutorService thread;

  ScheduledPurge(PluginInstaller installer) {
    this.installer = installer;
  }

  @Override
  public boolean isAutoStartup() {
    return installer.properties.purge().enabled();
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
    long interval = installer.properties.purge().interval().toMillis();
    started.scheduleWithFixedDelay(this::purgeAll, interval, interval, TimeUnit.MILLISECONDS);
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
    Set<Database> done = new HashSet<>();
    for (Installation installation : installer.installations()) {
      try {
        if (installation.guards.usesDedupTable()) {
          installation.databases().stream()
              .filter(done::add)
              .forEach(database -> purge(database, installation.guards.host()));
        }
      } catch (RuntimeException e) {
        // One that escaped would end the schedule.
        LOG.warn("Could not find the databases to purge", e);
      }
    }
  }

  private void purge(Database database, Host counted) {
    Host host =
        new Host() {
          @Override
          public void count(Event event, String statement, long amount) {
            counted.count(event, statement, amount);
          }
        };
    try {
      if (!Thread.currentThread().isInterrupted()) {
        database.connectIfWritable(connection -> database.keys(connection, host).purge());
      }
    } catch (InvalidGuardException noTable) {
      LOG.debug("Nothing to purge", noTable);
    } catch (SQLException | RuntimeException e) {
      if (!Thread.currentThread().isInterrupted()) {
        LOG.warn("Could not purge " + database.table() + "; will try again", e);
      }
    }
  }
}
