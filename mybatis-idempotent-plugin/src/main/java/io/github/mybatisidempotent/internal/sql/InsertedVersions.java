package io.github.mybatisidempotent.internal.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** The versions that an INSERT gives its rows. */
public final class InsertedVersions {
  /**
   * One row of VALUES or of INSERT ... SET.
   *
   * @param columns as written; empty if the statement names none
   * @param placeholders for each value, its one placeholder, or else -1
   * @param version null if the row leaves it to the database
   */
  public record Row(
      int write,
      List<String> columns,
      List<Integer> placeholders,
      Fragment text,
      @Nullable Fragment version) {}

  /** A version column of the table of one of {@link TableWrites#writes}, and its position in it. */
  public record Column(int write, String name, int position) {}

  private record Place(
      Row row, InsertParts insert, Span text, @Nullable Span version, String column) {}

  private InsertedVersions() {}

  /** The rows of these writes, in order. Rows that come from a query are not among them. */
  public static List<Row> read(String sql, Syntax syntax, List<Column> columns) {
    return Readings.agreed(sql, syntax, t -> places(t, columns).stream().map(Place::row).toList());
  }

  /**
   * Gives each chosen row a placeholder of ours for its version, as {@link Splice#VERSION}. Rows of
   * one statement that leave out the column must be chosen together.
   */
  public static Splice splice(
      String sql, Syntax syntax, List<Column> columns, IntPredicate chosen) {
    return Readings.agreed(
        sql,
        syntax,
        t -> {
          Splicer out = new Splicer(t);
          List<Place> places = places(t, columns);
          int listed = -1;
          for (int i = 0; i < places.size(); i++) {
            Place place = places.get(i);
            if (!chosen.test(i)) {
              continue;
            }
            if (place.version != null) {
              out.copyTo(t.start(place.version.from()))
                  .expectedVersion()
                  .skipTo(t.end(place.version.last()));
            } else if (place.insert.assigns()) {
              out.copyTo(t.end(place.text.last()))
                  .text(", " + place.column + " = ")
                  .expectedVersion();
            } else {
              if (listed != place.insert.columnList) {
                listed = place.insert.columnList;
                out.copyTo(t.end(t.partner(listed) - 1)).text(", " + place.column);
              }
              out.copyTo(t.end(place.text.last() - 1)).text(", ").expectedVersion();
            }
          }
          return out.copyTo(t.sql.length()).build();
        });
  }

  private static int onlyPlaceholder(Tokens t, Span value) {
    int first = t.placeholderAt(value.from());
    return t.placeholderAt(value.to()) == first + 1 ? first : -1;
  }

  private static List<Place> places(Tokens t, List<Column> columns) {
    List<WriteSite> sites = WriteSite.find(t, new ArrayList<>());
    Map<Integer, Place> places = new TreeMap<>();
    for (Column column : columns) {
      WriteSite site = sites.get(column.write);
      InsertParts insert = site.insert();
      if (insert == null) {
        continue;
      }
      VersionColumn version = site.column(t, Name.ofColumn(column.name).last());
      List<Assignment> assignments =
          insert.assigns() ? Assignment.read(t, insert.source) : List.of();
      List<Span> names =
          insert.assigns()
              ? assignments.stream().map(Assignment::column).toList()
              : insert.columns();
      List<String> written = names.stream().map(name -> t.text(name.last())).toList();
      int at =
          names.isEmpty()
              ? column.position
              : names.stream().map(version::isNamedBy).toList().indexOf(true);
      for (Span row : insert.assigns() ? List.of(insert.source) : insert.rows()) {
        List<Span> values =
            insert.assigns()
                ? assignments.stream().map(Assignment::value).toList()
                : insert.values(row);
        Span value = at >= 0 && at < values.size() ? values.get(at) : null;
        if (value != null || !names.isEmpty()) {
          Row read =
              new Row(
                  column.write,
                  written,
                  values.stream().map(each -> onlyPlaceholder(t, each)).toList(),
                  Fragment.of(t, row),
                  value == null ? null : Fragment.of(t, value));
          places.put(
              row.from(),
              new Place(
                  read, insert, row, value, Name.ofColumn(column.name).last().toSql(t.syntax)));
        }
      }
    }
    return List.copyOf(places.values());
  }
}
