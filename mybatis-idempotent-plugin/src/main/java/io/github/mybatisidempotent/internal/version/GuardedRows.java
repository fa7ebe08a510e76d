package io.github.mybatisidempotent.internal.version;

import io.github.mybatisidempotent.internal.jdbc.BoundStatement;
import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import io.github.mybatisidempotent.internal.sql.Splice;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/** The rows that one guarded statement picks. Its queries have the statement's table and values. */
final class GuardedRows {
  final GuardedSql guarded;
  final BoundStatement bound;
  final MappedStatement statement;

  /** What {@link #lock} has found, or null if it has not run. */
  private @Nullable List<@Nullable Long> locked;

  /**
   * Whether a foreign key may delete a locked row first, so that the statement does not count it.
   */
  private boolean cascades;

  /** Whether {@link #lock} has found the key that it was given. */
  private boolean hasKey;

  GuardedRows(GuardedSql guarded, BoundStatement bound, MappedStatement statement) {
    this.guarded = guarded;
    this.bound = bound;
    this.statement = statement;
  }

  /** Locks the rows, and returns whether there are some and all have the version. */
  boolean lock(long expected, ObjectKey.@Nullable Values key, SessionConnection connection)
      throws SQLException {
    List<String> columns =
        key == null
            ? List.of()
            : key.key()
                .among(guarded.facts(connection.database(), connection, statement).columns());
    locked =
        versions(
            guarded.sql.lock(connection.passesDruidFilters(), columns),
            connection,
            row -> {
              hasKey |= key != null && !columns.isEmpty() && key.areOf(row);
              return version(row);
            });
    cascades = !guarded.sql.raises() && connection.dialect().hasEngines();
    return !locked.isEmpty()
        && locked.stream().allMatch(version -> version != null && version == expected);
  }

  /** Whether the write is sure to include the row with the key that {@link #lock} was given. */
  boolean haveKey(SessionConnection connection) throws SQLException {
    // Under a LIMIT, the write may choose other rows than the SELECT has.
    return hasKey
        && (!guarded.sql.limits()
            || versions(guarded.sql.probe(), connection, GuardedRows::version).size()
                == versions(connection).size());
  }

  /** Whether WHERE names all of the key, now that other plugins have added to it. */
  boolean arePickedBy(ObjectKey.Values object) {
    return !object.key().named().isEmpty()
        && object.key().columns().stream().allMatch(column -> guarded.sql.pinOf(column) != null)
        && !object.differFrom(guarded.sql, bound);
  }

  /**
   * Whether the locked rows are all that have the part of the key which WHERE names. The object's
   * own is then among them, even if the rest of its key was never read, or was rounded.
   */
  boolean haveAllLike(ObjectKey.Values object, SessionConnection connection) throws SQLException {
    List<String> named = object.key().named();
    Splice all =
        named.isEmpty() || object.differFrom(guarded.sql, bound)
            ? null
            : guarded.sql.allWith(named, object.key().addable());
    return all != null
        && versions(all, connection, GuardedRows::version).size() == versions(connection).size();
  }

  void lockOnly(SessionConnection connection) throws SQLException {
    versions(
        guarded.sql.lock(connection.passesDruidFilters(), List.of()),
        connection,
        GuardedRows::version);
  }

  /** Whether the write has counted other rows than were locked, since a rival has added some. */
  boolean differFromLocked(int count) {
    return locked != null
        && !guarded.sql.joins()
        && count > 0
        && (count > locked.size() || (count < locked.size() && !cascades));
  }

  /** The version of each row that the method's own WHERE matches; null for a NULL. */
  List<@Nullable Long> versions(SessionConnection connection) throws SQLException {
    return locked != null
        ? locked
        : versions(guarded.sql.probe(), connection, GuardedRows::version);
  }

  /** The same for every statement that picks its rows by the same SQL and values. */
  long hash() {
    Splice probe = guarded.sql.probe();
    long hash = probe.sql().hashCode();
    for (int source : probe.sources()) {
      hash =
          hash * 0x9e3779b97f4a7c15L
              + Arrays.deepToString(new Object[] {bound.value(source)}).hashCode();
    }
    return hash;
  }

  private List<@Nullable Long> versions(
      Splice select, SessionConnection connection, Jdbc.RowReader<Optional<Long>> reader)
      throws SQLException {
    return bound.query(select, connection.unseenPreparer(statement, null), reader).stream()
        .<@Nullable Long>map(version -> version.orElse(null))
        .toList();
  }

  private static Optional<Long> version(ResultSet row) throws SQLException {
    return row.getObject(1) == null ? Optional.empty() : Optional.of(row.getLong(1));
  }
}
