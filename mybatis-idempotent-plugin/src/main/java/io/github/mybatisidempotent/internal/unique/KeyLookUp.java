package io.github.mybatisidempotent.internal.unique;

import io.github.mybatisidempotent.internal.dialect.ValueKind;
import io.github.mybatisidempotent.internal.sql.Around;
import io.github.mybatisidempotent.internal.sql.Fragment;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds the stored row of each of many elements. One IN list finds those whose key is stored
 * exactly as it was given. For the rest, the database compares each key by the column's own rules.
 */
final class KeyLookUp {
  /**
   * From 1,000 values on, MariaDB turns the list into a join, which may scan and lock every row.
   */
  private static final int MAX_LIST = 999;

  private static final int MAX_UNION = 100;

  /** Takes an element and a result that stands on its row. */
  interface Reader {
    void read(ListRow row, ResultSet found) throws SQLException;
  }

  private final UniqueKey key;
  private final List<String> wanted;
  private final boolean current;
  private final Set<ListRow> found = new HashSet<>();

  /** Whether the list has found a row that is no element's exactly. */
  private boolean foundOthers;

  /**
   * Prepares one search.
   *
   * @param wanted the first columns of each result
   * @param current whether it must see past the transaction's snapshot
   */
  KeyLookUp(UniqueKey key, List<String> wanted, boolean current) {
    this.key = key;
    this.wanted = wanted;
    this.current = current;
  }

  /** Returns whether every element has a row. */
  boolean findAll(List<ListRow> rows, Reader reader) throws SQLException {
    if (areExact(rows)) {
      byList(rows, reader);
    }
    oneByOne(rows, reader);
    return found.size() == rows.size();
  }

  /** The elements that have a row. It may miss some. */
  Set<ListRow> guess(List<ListRow> rows) throws SQLException {
    boolean exact = areExact(rows);
    if (exact) {
      byList(rows, (row, result) -> {});
    }
    if (!exact || foundOthers) {
      oneByOne(rows, (row, result) -> {});
    }
    return found;
  }

  /** Whether the keys are text and integers, which come back from their columns as they went in. */
  private boolean areExact(List<ListRow> rows) throws SQLException {
    int bound = 0;
    for (int i = 0; i < key.columns.size(); i++) {
      Fragment given = key.firstRowsKey.get(i);
      if (given.placeholders() == 0) {
        continue;
      }
      ValueKind kind = ValueKind.ofColumn(key.columns.get(i), key.table.syntax());
      Class<?> type =
          kind == ValueKind.TEXT ? String.class : kind == ValueKind.INTEGER ? Long.class : null;
      if (type == null || !given.sql().equals("?")) {
        return false;
      }
      for (ListRow row : rows) {
        if (!type.isInstance(row.key().get(bound))) {
          return false;
        }
      }
      bound++;
    }
    return bound > 0;
  }

  private void byList(List<ListRow> rows, Reader reader) throws SQLException {
    Map<List<@Nullable Object>, List<ListRow>> byKey = new LinkedHashMap<>();
    for (ListRow row : rows) {
      byKey.computeIfAbsent(row.key(), unused -> new ArrayList<>(1)).add(row);
    }
    InsertCall call = rows.get(0).call;
    List<String> names = key.columns.stream().map(column -> call.quote(column.name())).toList();
    List<ListRow> distinct = byKey.values().stream().map(same -> same.get(0)).toList();
    int size = MAX_LIST / names.size();
    for (int from = 0; from < distinct.size(); from += size) {
      DerivedSql query =
          select(new DerivedSql(""), String.join(", ", names), call)
              .text(" WHERE (" + String.join(", ", names) + ") IN ");
      String before = "((";
      for (ListRow row : distinct.subList(from, Math.min(from + size, distinct.size()))) {
        for (int i = 0; i < names.size(); i++) {
          Fragment given = key.firstRowsKey.get(i);
          Around form =
              given.placeholders() == 0
                  ? call.inserts.asStored(key.columns.get(i))
                  : Around.NOTHING;
          query.text(before).copy(form, given, row.values());
          before = ",";
        }
        before = "),(";
      }
      call.query(
          query.text("))" + lock(call)),
          result -> {
            while (result.next()) {
              List<ListRow> same =
                  byKey.getOrDefault(storedKey(result, rows.get(0).key()), List.of());
              foundOthers |= same.isEmpty();
              for (ListRow row : same) {
                found.add(row);
                reader.read(row, result);
              }
            }
            return true;
          });
    }
  }

  private List<@Nullable Object> storedKey(ResultSet result, List<@Nullable Object> like)
      throws SQLException {
    List<@Nullable Object> stored = new ArrayList<>(like.size());
    for (int i = 0; i < key.columns.size(); i++) {
      if (key.firstRowsKey.get(i).placeholders() > 0) {
        int column = wanted.size() + i + 1;
        stored.add(
            like.get(stored.size()) instanceof Long
                ? (Object) result.getLong(column)
                : result.getString(column));
      }
    }
    return stored;
  }

  private void oneByOne(List<ListRow> rows, Reader reader) throws SQLException {
    List<ListRow> left = rows.stream().filter(row -> !found.contains(row)).toList();
    for (int from = 0; from < left.size(); from += MAX_UNION) {
      InsertCall call = left.get(from).call;
      DerivedSql query = new DerivedSql("");
      for (int i = from; i < Math.min(from + MAX_UNION, left.size()); i++) {
        select(query.text(i == from ? "(" : " UNION ALL ("), String.valueOf(i), call);
        left.get(i)
            .writer
            .sent
            .where(query, key.columns, key.sql.rows().get(0))
            .text(lock(call) + ")");
      }
      call.query(
          query,
          result -> {
            while (result.next()) {
              ListRow row = left.get(result.getInt(wanted.size() + 1));
              found.add(row);
              reader.read(row, result);
            }
            return true;
          });
    }
  }

  private DerivedSql select(DerivedSql query, String last, InsertCall call) {
    query.text("SELECT ");
    wanted.forEach(column -> query.text(call.quote(column) + ", "));
    return query.text(last + " FROM " + key.sql.table() + call.inserts.through(key.index));
  }

  private String lock(InsertCall call) {
    return current ? call.inserts.readOfRowsMet() : "";
  }
}
