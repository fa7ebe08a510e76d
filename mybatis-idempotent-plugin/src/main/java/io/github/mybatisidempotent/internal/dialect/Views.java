package io.github.mybatisidempotent.internal.dialect;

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
import org.jspecify.annotations.Nullable;

/**
 * Follows views or synonyms to their tables and back, where the catalog lists them schema by
 * schema.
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

  private final Catalog catalog;
  private final Set<String> loaded = new HashSet<>();
  private final Map<String, View> views = new LinkedHashMap<>();

  private Views(Catalog catalog) {
    this.catalog = catalog;
  }

  /** As {@link Dialect#otherNames}. */
  static List<OtherName> otherNames(
      String written, @Nullable String current, Set<String> schemas, Syntax syntax, Catalog catalog)
      throws SQLException {
    List<String> parts = Names.parts(written, syntax);
    String schema = parts.size() > 1 ? parts.get(parts.size() - 2) : Objects.toString(current, "");
    Views all = new Views(catalog);
    all.load(schema);
    all.load(Objects.toString(current, schema));
    for (String other : schemas) {
      all.load(other);
    }
    Table table = new Table(schema, parts.get(parts.size() - 1));
    Map<String, Table> behind = new LinkedHashMap<>();
    List<OtherName> names = new ArrayList<>();
    if (!all.addBehind(table, behind)) {
      names.add(new OtherName(TableName.ANY, false));
    }
    behind.values().stream()
        .skip(1)
        .forEach(each -> names.add(OtherName.of(each.schema, each.name, true, syntax)));
    for (View view : List.copyOf(all.views.values())) {
      Map<String, Table> its = new HashMap<>();
      boolean seen = all.addBehind(view.table, its);
      boolean shares = !Collections.disjoint(its.keySet(), behind.keySet());
      if ((shares || !seen) && !behind.containsKey(view.table.key())) {
        names.add(OtherName.of(view.table.schema, view.table.name, shares, syntax));
      }
    }
    return names;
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
