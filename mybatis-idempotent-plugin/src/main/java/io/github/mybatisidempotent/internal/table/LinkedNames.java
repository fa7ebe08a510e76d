package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.dialect.OtherName;
import io.github.mybatisidempotent.internal.sql.Mentions;
import io.github.mybatisidempotent.internal.sql.TableName;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.ibatis.mapping.MappedStatement;

/**
 * The other names of all guarded tables on one database, in any schema that some SQL may reach, as
 * of the last minute. Thread-safe.
 */
final class LinkedNames {
  private static final int MAX_ENTRIES = 64;
  private static final int MAX_KEY_CHARS = 4096;
  private static final long MAX_AGE_NANOS = TimeUnit.MINUTES.toNanos(1);

  /** A word before a dot, or after USE or SCHEMA. */
  private static final Pattern SCHEMA =
      Pattern.compile(
          "(?iU)(?<![\\w$-])(?!\\d+\\.)[\\w$-]++(?=[`\"]?\\s*+\\.)|\\b(?:USE|SCHEMA)\\W++[\\w$-]++");

  private record Entry(List<OtherName> names, Mentions mentions, long readAt) {}

  private final List<TableName> guarded;
  private final Map<String, Entry> bySchemas = new ConcurrentHashMap<>();

  LinkedNames(List<TableName> guarded) {
    this.guarded = guarded;
  }

  List<OtherName> within(String sql, MappedStatement statement, SessionConnection connection)
      throws SQLException {
    return entry(sql, statement, connection).names;
  }

  /** One that stands anywhere in the SQL. */
  Optional<OtherName> namedIn(String sql, MappedStatement statement, SessionConnection connection)
      throws SQLException {
    Entry entry = entry(sql, statement, connection);
    return entry.mentions.in(sql)
        ? entry.names.stream().filter(name -> mentions(List.of(name)).in(sql)).findFirst()
        : Optional.empty();
  }

  private Entry entry(String sql, MappedStatement statement, SessionConnection connection)
      throws SQLException {
    // With a search path, all schemas are read anyway.
    String schemas =
        connection.hasSearchPath()
            ? ""
            : SCHEMA
                .matcher(sql)
                .results()
                .map(MatchResult::group)
                .distinct()
                .collect(Collectors.joining(" "));
    Entry entry = bySchemas.get(schemas);
    if (entry == null || System.nanoTime() - entry.readAt > MAX_AGE_NANOS) {
      List<OtherName> names = connection.otherNamesOfAny(statement, guarded, schemas);
      entry = new Entry(names, mentions(names), System.nanoTime());
      if (bySchemas.size() >= MAX_ENTRIES) {
        bySchemas.clear();
      }
      if (schemas.length() <= MAX_KEY_CHARS) {
        bySchemas.put(schemas, entry);
      }
    }
    return entry;
  }

  private static Mentions mentions(List<OtherName> names) {
    return new Mentions(names.stream().map(OtherName::name).toList());
  }
}
