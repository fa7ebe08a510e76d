package io.github.mybatisidempotent.internal.unique;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.internal.dialect.Failure;
import io.github.mybatisidempotent.internal.dialect.InsertDialect.Overwrite;
import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.mybatis.BoundValues;
import io.github.mybatisidempotent.internal.mybatis.SqlBuilder;
import io.github.mybatisidempotent.internal.sql.Fragment;
import io.github.mybatisidempotent.internal.sql.InsertSql.Row;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.ibatis.mapping.BoundSql;
import org.jspecify.annotations.Nullable;

/** The rows of one rendered {@code @UniqueInsert}, and the statements that write one of them. */
final class UniqueRows {
  /** A row can be deleted between the clash and the overwrite. */
  private static final int MAX_ATTEMPTS = 3;

  final UniqueKey key;
  private final BoundSql own;

  private final InsertWriter call;
  private final OnDuplicate mode;

  UniqueRows(UniqueKey key, InsertWriter call, BoundSql own, OnDuplicate mode) {
    this.key = key;
    this.call = call;
    this.own = own;
    this.mode = mode;
  }

  /** The whole INSERT, with its clause. */
  BoundSql whole() {
    return BoundValues.rebind(
        call.statement.getConfiguration(), own, key.withClause, own.getParameterMappings());
  }

  /** For a second send: another plugin may have changed the SQL of the first in place. */
  SqlBuilder again(boolean withClause) {
    return call.sql("")
        .copy(key.sql.body(), own)
        .text(withClause ? requireNonNull(key.clause) : "")
        .copy(key.sql.tail(), own);
  }

  List<Object> keyOf(int row) {
    List<Row> rows = key.sql.rows();
    return rows.isEmpty() ? List.of() : call.values(own, key.givenValues(rows.get(row)));
  }

  /** Returns false if the row is a duplicate and was left out. */
  boolean write(Row row, @Nullable Object keyHolder) throws SQLException {
    return (key.opening != null && call.send(insert(row, key.opening), keyHolder) > 0)
        || writeAfterOpening(row, keyHolder);
  }

  boolean writeAfterOpening(Row row, @Nullable Object keyHolder) throws SQLException {
    if (key.clause != null) {
      try {
        return call.send(insert(row, key.clause), keyHolder) > 0 || mode == OnDuplicate.UPDATE;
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
        if (!call.inserts.blames(e, key.table, key.index)
            || key.values(row) == null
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
        || (key.values(row) != null
            ? exists(row, call.inserts.sharedRead())
            : isStoredAlready(row));
  }

  /**
   * For a key with a column that the database or a plugin supplies, so that we cannot look it up.
   * The same row sent again has the same key, and is known by its primary key and its values.
   */
  private boolean isStoredAlready(Row row) throws SQLException {
    SqlBuilder select = call.query("1", key.sql.table()).text(" WHERE 1 = 1");
    Set<String> compared = new HashSet<>();
    for (Column column : key.table.columns()) {
      Fragment value = key.inserted.value(row, column);
      String term = " AND " + call.quote(column.name());
      if (value == null) {
        select.text(key.columns.contains(column) ? term + " IS NOT NULL" : "");
      } else if (value.form() == Fragment.Form.NULL
          || (value.isConstant() && call.values(own, List.of(value)).contains(null))) {
        select.text(term + " IS NULL");
      } else if (key.columns.contains(column)
          || (value.isConstant() && call.inserts.canonical(column) != null)) {
        select.text(term + " = ").copy(call.inserts.asStored(column), value, own);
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
    if (call.isQuery() || !exists(row, " FOR UPDATE")) {
      return false;
    }
    Overwrite overwrite = key.overwrite;
    SqlBuilder update = call.sql("UPDATE " + key.sql.table());
    String before = " SET ";
    for (int i = 0; i < row.values().size(); i++) {
      String column = key.inserted.all.get(i).name();
      if (overwrite.columns().contains(column)) {
        update.text(before + call.quote(column) + " = ").copy(row.values().get(i), own);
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
    update.text(report == null ? "" : ", " + report);
    int count = call.send(whereKey(update, requireNonNull(key.values(row))), keyHolder);
    return count > 0 || !call.inserts.countsEveryWrite();
  }

  private boolean exists(Row row, String lock) throws SQLException {
    List<Fragment> values = key.values(row);
    return values != null
        && call.select(whereKey(call.query("1", key.sql.table()), values).text(lock)) != null;
  }

  private SqlBuilder whereKey(SqlBuilder sql, List<Fragment> values) {
    for (int i = 0; i < values.size(); i++) {
      Column column = key.columns.get(i);
      sql.text((i == 0 ? " WHERE " : " AND ") + call.quote(column.name()) + " = ")
          .copy(call.inserts.asStored(column), values.get(i), own);
    }
    return sql;
  }

  private SqlBuilder insert(Row row, String clause) {
    return call.sql("")
        .copy(key.sql.head(), own)
        .copy(row.text(), own)
        .text(clause)
        .copy(key.sql.tail(), own);
  }
}
