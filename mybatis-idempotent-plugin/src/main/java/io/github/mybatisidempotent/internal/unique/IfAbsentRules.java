package io.github.mybatisidempotent.internal.unique;

import io.github.mybatisidempotent.internal.dialect.Database;
import io.github.mybatisidempotent.internal.transaction.UndoLog;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** The {@code @InsertIfAbsent} rules of one configuration. Thread-safe. */
public final class IfAbsentRules {
  private static final int MAX_ENTRIES = 4096;
  private static final long MAX_AGE_NANOS = TimeUnit.MINUTES.toNanos(1);
  private static final long MAX_WAIT_SECONDS = 5;

  private record Id(Database database, Set<Long> rule) {}

  private record Agreed(Set<Set<String>> keys, long readAt) {}

  private static final class Entry {
    final Lock lock = new ReentrantLock();
    volatile @Nullable Agreed agreed;
  }

  /** Forgets what was agreed in a transaction that does not commit. */
  private static final class Forget extends UndoLog.Change {
    Forget(Entry entry) {
      super(entry);
    }

    @Override
    protected void undo(@Nullable Object changed) {
      if (changed instanceof Entry entry) {
        entry.agreed = null;
      }
    }
  }

  final List<IfAbsentRule> all = new CopyOnWriteArrayList<>();
  private final Map<Id, Entry> entries = new ConcurrentHashMap<>();

  /** What this configuration has registered. Its own methods exclude each other in any case. */
  private final Set<Long> registered = ConcurrentHashMap.newKeySet();

  public void add(IfAbsentRule rule) {
    all.add(rule);
  }

  /** The keys that a call has to lock, those of other applications included. */
  Set<Set<String>> keys(InsertCall call, LockKeys locks) throws SQLException {
    if (entries.size() >= MAX_ENTRIES || registered.size() >= MAX_ENTRIES) {
      entries.clear();
      registered.clear();
    }
    Entry entry =
        entries.computeIfAbsent(
            new Id(call.connection.database(), locks.facts), unused -> new Entry());
    Set<Set<String>> keys = recent(entry);
    if (keys != null) {
      return keys;
    }
    // The others wait here for one statement, and not in the database for a whole transaction.
    boolean locked = tryLock(entry.lock);
    try {
      keys = recent(entry);
      if (keys == null) {
        keys = new RuleRegister(call, locks, registered).join();
        call.transaction.undoAtRollback(new Forget(entry));
        entry.agreed = new Agreed(keys, System.nanoTime());
      }
      return keys;
    } finally {
      if (locked) {
        entry.lock.unlock();
      }
    }
  }

  private static @Nullable Set<Set<String>> recent(Entry entry) {
    Agreed agreed = entry.agreed;
    return agreed != null && System.nanoTime() - agreed.readAt < MAX_AGE_NANOS ? agreed.keys : null;
  }

  /** It gives up in the end, since the database cannot see a deadlock that involves this lock. */
  private static boolean tryLock(Lock lock) {
    try {
      return lock.tryLock(MAX_WAIT_SECONDS, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }
}
