package io.github.mybatisidempotent.internal.unique;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.internal.dialect.Failure;
import io.github.mybatisidempotent.internal.dialect.InsertDialect.Overwrite;
import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.dialect.TableShape.Trait;
import io.github.mybatisidempotent.internal.sql.Fragment;
import io.github.mybatisidempotent.internal.sql.InsertSql.Row;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rows of one rendered {@code @UniqueInsert}, and the statements that write one of them. */
final class UniqueRows {
  /** A row can be deleted between the clash and the overwrite. */
  private static final int MAX_ATTEMPTS = 3;

  final UniqueKey key;

  /** Seata would undo a row that a clause for duplicates has met as if it had been inserted. */
  final boolean forSeata;

  private final InsertCall call;
  private final OnDuplicate mode;

  UniqueRows(UniqueKey key, InsertCall call, OnDuplicate mode) {
    this.key = key;
    this.call = call;
    this.mode = mode;
    forSeata = call.connection.seata().readsSql;
    List<Row> rows = key.sql.rows();
    if (forSeata
        && (rows.isEmpty()
            || !rows.stream().allMatch(row -> key.gives(row, key.columns))
            || (mode == OnDuplicate.UPDATE && call.isQuery()))) {
      throw new InvalidGuardException(
          "Seata can lock and undo its rows only if VALUES gives each of "
              + key.names()
              + ", and OnDuplicate.UPDATE has no RETURNING. Change the SQL, or call it outside the global transaction.");
    }
  }

  /** Sends the whole INSERT, with the clause for duplicates or without, and returns its count. */
  int sendAll(boolean withClause, @Nullable Object keyHolder) throws SQLException {
    return call.sendWhole(withClause ? key.withClause : call.own.text, keyHolder);
  }

  List<Object> keyOf(int row) {
    List<Row> rows = key.sql.rows();
    return rows.isEmpty() ? List.of() : call.own.arguments(key.givenValues(rows.get(row)));
  }

  /** Returns false if the row is a duplicate and was left out. */
  boolean write(Row row, @Nullable Object keyHolder) throws SQLException {
    // A new row may lie outside a partial index, where its key's columns would not find it.
    boolean partial = key.index.predicate() != null && !key.unreported.isEmpty();
    String opening =
        key.opening == null && partial ? call.inserts.skipClause(key.index) : key.opening;
    Object reported = key.unreported.isEmpty() ? keyHolder : null;
    boolean isNew =
        forSeata
            ? insertUnlessStored(row, reported)
            : (key.table.is(Trait.MAY_DROP_INSERTS) && insertPlainly(row, keyHolder))
                || (opening != null && call.send(insert(row, opening), keyHolder) > 0);
    boolean written =
        isNew || (forSeata ? overwriteIfAsked(row, reported) : writeAfterOpening(row, reported));
    if (!key.unreported.isEmpty() && !(isNew && partial)) {
      readKeys(row, keyHolder);
    }
    return written;
  }

  /**
   * Whether a count shows that a trigger has suppressed an overwrite, and with it the row's key.
   */
  boolean lacksKeys(int count, int rows) {
    return count < rows
        && mode == OnDuplicate.UPDATE
        && call.inserts.countsEveryWrite()
        && call.keys.areWanted()
        && !call.isQuery();
  }

  /** Gives an object the key of the existing row. */
  void readKeys(Row row, @Nullable Object keyHolder) throws SQLException {
    if (keyHolder == null) {
      return;
    }
    if (!key.gives(row, key.columns)) {
      throw new InvalidGuardException(
          "A trigger has suppressed an overwrite, and the row's key cannot be read without "
              + key.names()
              + ". Give each of those a value in the INSERT.");
    }
    String[] named = call.statement.getKeyColumns();
    List<String> names =
        key.unreported.isEmpty() && named != null
            ? Stream.of(named)
                .map(name -> InsertedColumns.find(key.table, name.strip()).name())
                .toList()
            : key.unreported;
    String columns =
        names.isEmpty() ? "*" : names.stream().map(call::quote).collect(Collectors.joining(", "));
    call.query(
        where(select(columns), key.columns, row).text(" FOR UPDATE"),
        rows -> {
          call.keys.assign(rows, keyHolder);
          return true;
        });
  }

  /** Returns false if a row has the key. */
  private boolean insertUnlessStored(Row row, @Nullable Object keyHolder) throws SQLException {
    try {
      return insertOrFail(row, keyHolder);
    } catch (SQLException e) {
      // Seata fails the locking read while a global transaction may yet take the row back.
      if (call.dialect.classify(e) != Failure.DUPLICATE_KEY
          || !exists(row, key.columns, " FOR UPDATE")) {
        throw e;
      }
      return false;
    }
  }

  private boolean overwriteIfAsked(Row row, @Nullable Object keyHolder) throws SQLException {
    if (mode == OnDuplicate.UPDATE && !overwrite(row, keyHolder)) {
      throw outOfScope();
    }
    return mode == OnDuplicate.UPDATE;
  }

  /** With no clause, a count of 0 cannot mean a duplicate. */
  private boolean insertOrFail(Row row, @Nullable Object keyHolder) throws SQLException {
    return call.undoably(
        step -> {
          if (call.send(insert(row, ""), keyHolder) == 0) {
            throw call.dropped(key.sql.table());
          }
          return true;
        });
  }

  /** Returns false after a clash. */
  private boolean insertPlainly(Row row, @Nullable Object keyHolder) throws SQLException {
    try {
      return insertOrFail(row, keyHolder);
    } catch (SQLException e) {
      if (call.dialect.classify(e) != Failure.DUPLICATE_KEY) {
        throw e;
      }
      return false;
    }
  }

  boolean writeAfterOpening(Row row, @Nullable Object keyHolder) throws SQLException {
    if (key.clause != null) {
      try {
        int count = call.send(insert(row, key.clause), keyHolder);
        if (count == 0 && isScoped() && !call.zeroMayBeAWrite && !exists(row, key.scoped, "")) {
          throw outOfScope();
        }
        if (lacksKeys(count, 1)) {
          readKeys(row, keyHolder);
        }
        return count > 0 || mode == OnDuplicate.UPDATE;
      } catch (SQLException e) {
        if (call.dialect.failureAborts() || !call.inserts.updateClauseGaveUp(e)) {
          throw e;
        }
      }
    }
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      try {
        call.send(insert(row, ""), keyHolder);
        return true;
      } catch (SQLException e) {
        if (call.dialect.classify(e) != Failure.DUPLICATE_KEY) {
          throw e;
        }
        if (mode != OnDuplicate.UPDATE && isDuplicate(row, e)) {
          return false;
        }
        if (mode == OnDuplicate.UPDATE && overwrite(row, keyHolder)) {
          return true;
        }
        if (isScoped() && isDuplicate(row, e)) {
          throw outOfScope();
        }
        if (!call.inserts.blames(e, key.table, key.index)
            || !key.gives(row, key.columns)
            || call.isQuery()) {
          throw e;
        }
      }
    }
    throw Failure.snapshotTooOld("A row was written after this transaction took its snapshot.");
  }

  /** An error names only the first index that objected, and the row may clash on ours as well. */
  boolean isDuplicate(Row row, SQLException duplicateKey) throws SQLException {
    return call.inserts.blames(duplicateKey, key.table, key.index)
        || (key.gives(row, key.columns)
            ? exists(row, key.columns, call.inserts.sharedRead())
            : isStoredAlready(row));
  }

  /**
   * For a key with a column that the database supplies, so that we cannot look it up. The same row
   * sent again has the same key, and is known by its primary key and its values.
   */
  private boolean isStoredAlready(Row row) throws SQLException {
    DerivedSql select = select("1").text(" WHERE 1 = 1");
    Set<String> compared = new HashSet<>();
    for (Column column : key.table.columns()) {
      Fragment value = key.inserted.value(row, column);
      String term = " AND " + call.quote(column.name());
      if (value == null) {
        select.text(key.columns.contains(column) ? term + " IS NOT NULL" : "");
      } else if (value.form() == Fragment.Form.NULL
          || (value.form() == Fragment.Form.BOUND && call.own.value(value.first()) == null)) {
        select.text(term + " IS NULL");
      } else if (key.columns.contains(column)
          || (value.isConstant() && call.inserts.canonical(column) != null)) {
        select.text(term + " = ").copy(call.inserts.asStored(column), value, call.own.setters());
        compared.add(column.name());
      }
    }
    List<String> primaryKey = key.table.primaryKey();
    return !primaryKey.isEmpty()
        && compared.containsAll(primaryKey)
        && call.select(select.text(call.inserts.sharedRead())) != null;
  }

  /** Returns false if no row has the key. An UPDATE cannot stand in for a RETURNING. */
  private boolean overwrite(Row row, @Nullable Object keyHolder) throws SQLException {
    if (call.isQuery() || !exists(row, key.scoped, " FOR UPDATE")) {
      return false;
    }
    Overwrite overwrite = key.overwrite;
    DerivedSql update = new DerivedSql("UPDATE " + key.sql.table());
    String before = " SET ";
    for (int i = 0; i < row.values().size(); i++) {
      String column = key.inserted.all.get(i).name();
      if (overwrite.columns().contains(column)) {
        update
            .text(before + call.quote(column) + " = ")
            .copy(row.values().get(i), call.own.setters());
        before = ", ";
      }
    }
    if (overwrite.columns().isEmpty()) {
      update.text(before + call.quote(overwrite.idle()) + " = " + call.quote(overwrite.idle()));
    }
    String report =
        overwrite.identity() == null
            ? null
            : call.inserts.reportKey(key.sql.table(), overwrite.identity());
    update.text(call.inserts.raise(overwrite, key.sql.table()));
    update.text(report == null ? "" : ", " + report);
    int count = call.send(where(update, key.scoped, row), keyHolder);
    return count > 0 || !call.inserts.countsEveryWrite();
  }

  private boolean isScoped() {
    return !key.overwrite.scope().isEmpty();
  }

  private InvalidGuardException outOfScope() {
    return new InvalidGuardException(
        "The row of "
            + key.sql.table()
            + " with the same "
            + key.names()
            + " differs in "
            + key.overwrite.scope()
            + ", by which another plugin hides rows from this caller. Nothing was written."
            + " Add that to the unique index and to columns, or use SKIP or THROW.");
  }

  private boolean exists(Row row, List<Column> columns, String lock) throws SQLException {
    return key.gives(row, columns)
        && call.select(where(select("1"), columns, row).text(lock)) != null;
  }

  private DerivedSql select(String columns) {
    return new DerivedSql("SELECT " + columns + " FROM " + key.sql.table());
  }

  DerivedSql where(DerivedSql sql, List<Column> columns, Row row) throws SQLException {
    String before = " WHERE ";
    for (Column column : columns) {
      Fragment value = requireNonNull(key.inserted.value(row, column));
      sql.text(before + call.quote(column.name()) + " = ")
          .copy(call.inserts.asStored(column), value, call.own.setters());
      before = " AND ";
    }
    return sql.text(call.inserts.andCoveredBy(key.index));
  }

  private DerivedSql insert(Row row, String clause) throws SQLException {
    List<Setter> values = call.own.setters();
    return new DerivedSql("")
        .copy(key.sql.head(), values)
        .copy(row.text(), values)
        .text(clause)
        .copy(key.sql.tail(), values);
  }
}
