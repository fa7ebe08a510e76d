package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import io.github.mybatisidempotent.internal.sql.Names;
import io.github.mybatisidempotent.internal.sql.Syntax;
import io.github.mybatisidempotent.internal.sql.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Follows views or synonyms to their tables and back, where the catalog lists them schema by
 * schema. It keeps what it has read, and so serves one question.
 */
final class Views {
  record Table(String schema, String name) {
    String key() {
      return (schema + "." + name).toLowerCase(Locale.ROOT);
    }
  }

  /** {@code uses} is null if the definition is hidden. */
  record View(Table table, @Nullable List<Table> uses) {}

  interface Catalog {
    List<View> in(String schema) throws SQLException;
  }

  private final @Nullable String current;
  private final Syntax syntax;
  private final Catalog catalog;
  private final Set<String> loaded = new HashSet<>();
  private final Map<String, View> views = new LinkedHashMap<>();

  Views(@Nullable String current, Syntax syntax, Catalog catalog) {
    this.current = current;
    this.syntax = syntax;
    this.catalog = catalog;
  }

  /** As {@link Dialect#otherNames}. */
  List<OtherName> otherNames(String written, Set<String> schemas) throws SQLException {
    List<String> parts = Names.parts(written, syntax);
    String schema = parts.size() > 1 ? parts.get(parts.size() - 2) : Objects.toString(current, "");
    load(schema);
    load(Objects.toString(current, schema));
    for (String other : schemas) {
      load(other);
    }
    return sharingRowsWith(Set.of(new Table(schema, parts.get(parts.size() - 1))));
  }

  /** As {@link Dialect#otherNamesOfAny}. */
  List<OtherName> otherNamesOfAny(List<TableName> tables, String words, Jdbc.Preparer preparer)
      throws SQLException {
    String named = (current + " " + tables + " " + words).toLowerCase(Locale.ROOT);
    for (String schema :
        new Jdbc(preparer)
            .sql("SELECT SCHEMA_NAME FROM INFORMATION_SCHEMA.SCHEMATA")
            .query(row -> row.getString(1))) {
      if (named.contains(schema.toLowerCase(Locale.ROOT))) {
        load(schema);
      }
    }
    // A table that is no view, and stands behind none, has no other name.
    Map<String, Table> linked = new HashMap<>();
    for (View view : List.copyOf(views.values())) {
      addBehind(view.table, linked);
    }
    return sharingRowsWith(
        linked.values().stream()
            .filter(table -> tables.stream().anyMatch(nameOf(table, true).name()::mayBe))
            .collect(Collectors.toSet()));
  }

  private List<OtherName> sharingRowsWith(Set<Table> tables) throws SQLException {
    Map<String, Table> behind = new LinkedHashMap<>();
    boolean allSeen = true;
    for (Table table : tables) {
      allSeen &= addBehind(table, behind);
    }
    List<OtherName> names = new ArrayList<>();
    if (!allSeen) {
      names.add(new OtherName(TableName.ANY, false));
    }
    behind.values().stream()
        .filter(table -> !tables.contains(table))
        .forEach(table -> names.add(nameOf(table, true)));
    for (View view : List.copyOf(views.values())) {
      Map<String, Table> its = new HashMap<>();
      boolean seen = addBehind(view.table, its);
      boolean shares = !Collections.disjoint(behind.keySet(), its.keySet());
      if ((shares || !seen) && !behind.containsKey(view.table.key())) {
        names.add(nameOf(view.table, shares));
      }
    }
    return names;
  }

  private OtherName nameOf(Table table, boolean sure) {
    return OtherName.of(table.schema, table.name, sure, syntax);
  }

  /** Adds the table and all that it stands for. Returns false if some of that is hidden. */
  private boolean addBehind(Table table, Map<String, Table> found) throws SQLException {
    if (found.putIfAbsent(table.key(), table) != null) {
      return true;
    }
    load(table.schema);
    View view = views.get(table.key());
    boolean seen = view == null || view.uses != null;
    for (Table used : view == null || view.uses == null ? List.<Table>of() : view.uses) {
      seen &= addBehind(used, found);
    }
    return seen;
  }

  private void load(String schema) throws SQLException {
    if (loaded.add(schema)) {
      catalog.in(schema).forEach(view -> views.put(view.table.key(), view));
    }
  }
}
