package io.github.mybatisidempotent.internal.dialect;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.dialect.TableShape.Trait;
import io.github.mybatisidempotent.internal.jdbc.BoundStatement;
import io.github.mybatisidempotent.internal.sql.Condition.Equality;
import io.github.mybatisidempotent.internal.sql.Fragment;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The unique key by which a WHERE picks at most one row.
 *
 * @param pins its terms that pin a unique index, or none if it may pick several rows
 * @param textPlaceholders the placeholders among them that pick one row only if they are given text
 */
public record RowKey(List<Equality> pins, List<Integer> textPlaceholders) {
  public static final RowKey NONE = new RowKey(List.of(), List.of());

  /** {@code terms} are those that set a column equal to a constant. */
  public static RowKey of(List<Equality> terms, TableShape table, Dialect dialect) {
    Map<String, Equality> pinned = new HashMap<>();
    for (Equality pin : terms) {
      Column column = table.column(pin.column());
      String value = pin.value().sql();
      boolean number =
          pin.value().form() == Fragment.Form.LITERAL
              ? !value.endsWith("'")
              : value.regionMatches(true, 0, "CAST", 0, 4);
      if (column != null && !(number && isLoose(column, dialect))) {
        pinned.putIfAbsent(column.name(), pin);
      }
    }
    List<Equality> key =
        table.is(Trait.INHERITED)
            ? List.of()
            : table.uniqueIndexes().stream()
                .filter(index -> index.isPlain() && pinned.keySet().containsAll(index.columns()))
                .findFirst()
                .map(
                    index ->
                        index.columns().stream()
                            .map(name -> requireNonNull(pinned.get(name)))
                            .toList())
                .orElse(List.of());
    return new RowKey(
        key,
        key.stream()
            .filter(
                pin ->
                    pin.value().placeholders() == 1
                        && isLoose(requireNonNull(table.column(pin.column())), dialect))
            .map(pin -> pin.value().first())
            .toList());
  }

  public boolean picksOneRow(BoundStatement statement) {
    for (int i = 0; i < textPlaceholders.size(); i++) {
      Object value = statement.value(textPlaceholders.get(i));
      if (value instanceof Number || value instanceof Boolean) {
        return false;
      }
    }
    return !pins.isEmpty();
  }

  private static boolean isLoose(Column column, Dialect dialect) {
    return dialect.comparesTextAsNumber() && (column.isText() || column.type().contains("binary"));
  }
}
