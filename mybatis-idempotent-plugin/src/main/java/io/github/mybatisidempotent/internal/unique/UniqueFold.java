package io.github.mybatisidempotent.internal.unique;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.internal.dialect.InsertDialect.Overwrite;
import io.github.mybatisidempotent.internal.dialect.RepeatedInsert;
import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import io.github.mybatisidempotent.internal.sql.RowInsert;
import io.github.mybatisidempotent.internal.sql.Syntax;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Sends many rows of one {@code @UniqueInsert} in a few statements. Every row goes through an
 * INSERT, so a duplicate with bad data fails as it would alone. Thread-safe.
 */
final class UniqueFold {
  /** Whether a statement fails if it meets one row twice. */
  final boolean needsDistinctKeys;

  final UniqueKey key;
  private final RowInsert insert;
  private final RepeatedInsert repeated;
  private final boolean overwrites;
  private final @Nullable String identity;

  /** The columns of the keyProperty, if they have to be read with a query. */
  private final List<String> keysToRead;

  private UniqueFold(
      UniqueKey key,
      RowInsert insert,
      RepeatedInsert repeated,
      boolean overwrites,
      InsertCall call) {
    this.key = key;
    this.insert = insert;
    this.repeated = repeated;
    this.overwrites = overwrites;
    needsDistinctKeys = overwrites && !call.inserts.overwritesRowTwice();
    identity =
        key.table.columns().stream()
            .filter(Column::identity)
            .map(Column::name)
            .findFirst()
            .orElse(null);
    boolean unreported = call.keys.areWanted() && !call.inserts.reportsAnyKey();
    keysToRead =
        !key.unreported.isEmpty() || !unreported || identity == null
            ? key.unreported
            : List.of(identity);
  }

  /** Null unless a fold is sure to do what the rows would do one by one. */
  static @Nullable UniqueFold of(UniqueKey key, UniqueRule rule, InsertCall call)
      throws SQLException {
    Syntax syntax = call.dialect.syntax();
    String text = call.own.text;
    Foldable sql =
        call.connection.shared.sqlCache.get(
            List.of(Foldable.class, rule), syntax, text, () -> new Foldable(text, syntax));
    boolean overwrites = rule.onDuplicate == OnDuplicate.UPDATE;
    RepeatedInsert repeated = sql.on(key, overwrites, call);
    return repeated == null
        ? null
        : new UniqueFold(key, requireNonNull(sql.insert), repeated, overwrites, call);
  }

  RepeatedInsert.Row judge(ListRow row) throws SQLException {
    List<Setter> values = row.values();
    for (Setter setter : values) {
      // A type handler may free a LOB as soon as its statement has run.
      if (!FinalSql.isSimple(setter.value) && !(setter.value instanceof UUID)) {
        return RepeatedInsert.Row.ALONE;
      }
    }
    return repeated.judge(placeholder -> values.get(placeholder).value);
  }

  /**
   * Returns the rows that were left out as duplicates, or null if what it sent has to be undone.
   */
  @Nullable Set<ListRow> send(List<ListRow> rows, RepeatedInsert.Row kind, boolean ownTransaction)
      throws SQLException {
    InsertCall call = rows.get(0).call;
    if (overwrites) {
      int count = insert(rows, requireNonNull(key.clause), true);
      return (count == rows.size() || !call.inserts.countsEveryWrite()) && readKeys(rows)
          ? Set.of()
          : null;
    }
    if (key.clause == null && identity != null && kind == RepeatedInsert.Row.TAKES_ID) {
      return sendAndCompareIds(rows, identity);
    }
    // A plain read would fix the caller's snapshot, which would then hide a rival's later row.
    boolean mayLook =
        ownTransaction
            || key.clause != null
            || !call.dialect.keepsSnapshot(call.connection.jdbc().getTransactionIsolation());
    return sendNewRowsFirst(
        rows, mayLook ? new KeyLookUp(key, List.of(), false).guess(rows) : Set.of());
  }

  /**
   * The server reserves a block of ids for the statement, and numbers the new rows from its start.
   * So the rows whose ids count up from the first are new, and those with lower ones were there.
   */
  private @Nullable Set<ListRow> sendAndCompareIds(List<ListRow> rows, String identity)
      throws SQLException {
    InsertCall call = rows.get(0).call;
    Jdbc.Preparer preparer = call.connection.preparer(call.statement);
    long step = call.inserts.resetFirstNewId(preparer);
    insert(rows, keepClause(call), false);
    long next = call.inserts.firstNewId(preparer);
    if (next == 0) {
      return new HashSet<>(rows);
    }
    long first = next;
    KeyLookUp.Reader reader =
        (row, found) -> {
          row.id = found.getLong(1);
          if (row.id >= first && !keysToRead.isEmpty()) {
            row.call.keys.assignCurrent(found, requireNonNull(row.call.parameter));
          }
        };
    if (!new KeyLookUp(key, List.of(identity), true).findAll(rows, reader)) {
      return null;
    }
    Set<ListRow> duplicates = new HashSet<>();
    for (ListRow row : rows) {
      if (row.id > next) {
        return null; // A rival's row, or ids that are not as expected.
      }
      if (row.id == next) {
        next += step;
      } else {
        duplicates.add(row);
      }
    }
    return duplicates;
  }

  /** {@code stored} is only a guess, which the statements confirm or fail on. */
  private @Nullable Set<ListRow> sendNewRowsFirst(List<ListRow> rows, Set<ListRow> stored)
      throws SQLException {
    List<ListRow> fresh = new ArrayList<>();
    List<ListRow> duplicates = new ArrayList<>();
    Set<Object> seen = new HashSet<>();
    for (ListRow row : rows) {
      (!stored.contains(row) && seen.add(row.key()) ? fresh : duplicates).add(row);
    }
    boolean confirmed =
        (fresh.isEmpty() || (insert(fresh, "", true) == fresh.size() && readKeys(fresh)))
            && (duplicates.isEmpty() || allClash(duplicates));
    return confirmed ? new HashSet<>(duplicates) : null;
  }

  private boolean allClash(List<ListRow> rows) throws SQLException {
    if (key.clause != null) {
      return insert(rows, key.clause, false) == 0;
    }
    if (!new KeyLookUp(key, List.of(), true).findAll(rows, (row, found) -> {})) {
      return false;
    }
    insert(rows, keepClause(rows.get(0).call), false);
    return true;
  }

  /** Leaves a duplicate as it is, and fails at a clash on another index. */
  private String keepClause(InsertCall call) {
    Overwrite nothing =
        new Overwrite(
            key.overwrite.label(), List.of(), key.overwrite.idle(), null, List.of(), List.of());
    return requireNonNull(call.inserts.updateClause(key.index, nothing));
  }

  private boolean readKeys(List<ListRow> rows) throws SQLException {
    return keysToRead.isEmpty()
        || new KeyLookUp(key, keysToRead, true)
            .findAll(
                rows,
                (row, found) ->
                    row.call.keys.assignCurrent(found, requireNonNull(row.call.parameter)));
  }

  /** {@code givesKeys} says that each row is going to be written, and so to report a key. */
  private int insert(List<ListRow> rows, String clause, boolean givesKeys) throws SQLException {
    InsertCall call = rows.get(0).call;
    List<@Nullable Object> holders = new ArrayList<>(rows.size());
    rows.forEach(row -> holders.add(row.call.parameter));
    return call.send(
        insert.repeated(rows.size(), clause),
        target -> {
          int placeholder = 1;
          for (ListRow row : rows) {
            for (Setter setter : row.values()) {
              setter.bind(target, placeholder++);
            }
          }
        },
        givesKeys && keysToRead.isEmpty() && call.inserts.reportsAnyKey() ? holders : null);
  }
}
