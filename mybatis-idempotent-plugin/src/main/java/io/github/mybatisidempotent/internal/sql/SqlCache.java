package io.github.mybatisidempotent.internal.sql;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

/** What has been read from rendered SQL, bounded by its total length. Thread-safe. */
public final class SqlCache {
  /** Longer SQL is a one-off, such as a long IN list, and would only push out the rest. */
  public static final int MAX_SQL_CHARS = 64 << 10;

  static final int MAX_TOTAL_CHARS = 4 << 20;

  /** An entry's own objects, counted as characters. */
  private static final int ENTRY_CHARS = 200;

  private record Id(Object reader, Syntax syntax, String sql) {}

  private final Map<Id, Object> entries = new ConcurrentHashMap<>();
  private final AtomicLong chars = new AtomicLong();

  /** For what is read before the database is known. */
  @SuppressWarnings("TypeParameterUnusedInFormals")
  public <T> T get(Object reader, String sql, Supplier<T> read) {
    return get(reader, Syntax.STANDARD, sql, read);
  }

  /** One {@code reader} must always ask for the same type. */
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  public <T> T get(Object reader, Syntax syntax, String sql, Supplier<T> read) {
    if (sql.length() > MAX_SQL_CHARS) {
      return read.get();
    }
    Id id = new Id(reader, syntax, sql);
    T result = (T) entries.get(id);
    if (result == null) {
      result = read.get();
      // Reading is cheap, so starting afresh costs less than keeping an order of use.
      if (chars.addAndGet(sql.length() + ENTRY_CHARS) > MAX_TOTAL_CHARS) {
        chars.set(0);
        entries.clear();
      }
      entries.put(id, result);
    }
    return result;
  }

  int size() {
    return entries.size();
  }
}
