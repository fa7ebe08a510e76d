package io.github.mybatisidempotent.internal.unique;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.mybatis.BoundValues;
import io.github.mybatisidempotent.internal.mybatis.RenderedStatement;
import io.github.mybatisidempotent.internal.sql.Around;
import io.github.mybatisidempotent.internal.sql.Condition.Computed;
import io.github.mybatisidempotent.internal.sql.Condition.Equality;
import io.github.mybatisidempotent.internal.sql.Fragment;
import io.github.mybatisidempotent.internal.sql.InsertSql;
import io.github.mybatisidempotent.internal.sql.LookUpSql;
import io.github.mybatisidempotent.internal.sql.Syntax;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.ParameterMapping;
import org.jspecify.annotations.Nullable;

/**
 * The {@code where} of one call, ready to run: with what other plugins add to it, but on the table
 * that the INSERT really writes, and with the values that it really stores.
 */
final class WhereLookUp {
  /** For each placeholder of the where, as the user wrote it. */
  final List<Setter> values = new ArrayList<>();

  private final InsertCall call;
  private final InsertSql insert;
  private final TableShape table;
  private final BoundSql where;
  private final RenderedStatement arguments;
  private final List<Setter> setters;
  private final String from;
  private final Fragment condition;

  /** A term on a value of the new row, which that row may not meet. */
  private record Doubt(Column column, Around around, Fragment text) {}

  private final List<Doubt> doubted = new ArrayList<>();

  /** The columns that the where sets equal to a value, and the INSERT may leave NULL. */
  private final List<String> unset = new ArrayList<>();

  /** {@code passed} is the where with the values that the caller passed, if plugins may differ. */
  WhereLookUp(
      InsertCall call,
      InsertSql insert,
      LockKeys locks,
      BoundSql where,
      @Nullable RenderedStatement passed)
      throws SQLException {
    this.call = call;
    this.insert = insert;
    this.where = BoundValues.live(call.statement.getConfiguration(), where);
    table = locks.table;
    arguments = new RenderedStatement(call.statement, this.where).keepValues();
    Fragment written = locks.condition.text();
    FinalSql query = rehearse(written);
    setters = new ArrayList<>(query.setters());
    List<Integer> positions = positions(query, written.placeholders());
    for (int i = 0; i < positions.size(); i++) {
      Setter settled = passed == null ? null : settled(i, passed);
      values.add(settled == null ? setters.get(positions.get(i)) : settled);
    }
    Map<Integer, Around> rounded = new HashMap<>();
    for (Equality term : locks.condition.comparisons()) {
      Column column = table.column(term.column());
      if (column != null && term.value().placeholders() == 1) {
        followInsert(term, column);
        Around rounding = call.inserts.rounded(column);
        if (rounding != null
            && term.value().sql().equals("?")
            && (term.exact() || insertedPlaceholder(term, column) >= 0)) {
          rounded.put(positions.get(term.value().first()), rounding);
        }
      }
    }
    for (int i = 0; i < positions.size(); i++) {
      setters.set(positions.get(i), values.get(i));
    }
    if (insert.rows().size() == 1) {
      locks.condition.computed().forEach(this::doubtIfInserted);
      locks.condition.equalities().forEach(this::noteIfUnset);
    }
    requireRepeatable(query, written, positions, passed == null ? arguments : passed);
    if (locks.condition.nulls().neverMatch(i -> values.get(i).value == null)) {
      throw new InvalidGuardException(
          "The where compares a column with NULL, so it would never match. Pass a value, or write IS NULL.");
    }
    Syntax syntax = table.syntax();
    LookUpSql read =
        call.connection.shared.sqlCache.get(
            LookUpSql.class, syntax, query.text, () -> LookUpSql.read(query.text, syntax));
    from = read.from(insert.table());
    condition = read.condition(rounded);
  }

  /** Selects from the rows that match. */
  DerivedSql matching(String expression) {
    return new DerivedSql("SELECT " + expression + " FROM " + from + " WHERE ")
        .copy(Around.NOTHING, condition, setters);
  }

  /** The where's arguments, for the caller. */
  List<Object> arguments() {
    return Collections.unmodifiableList(
        Arrays.asList(IntStream.range(0, values.size()).mapToObj(arguments::value).toArray()));
  }

  /** Whether {@link #requireFindable} has anything to ask. */
  boolean mayMissTheNewRows() {
    return insert.rows().size() != 1 || !doubted.isEmpty() || !unset.isEmpty();
  }

  /** Call after the insert. Throws if the same call, sent again, would not find what it wrote. */
  void requireFindable(int rows) throws SQLException {
    if (insert.rows().size() != 1) {
      long found = call.query(matching("COUNT(*)"), row -> row.next() ? row.getLong(1) : 0);
      if (found < rows) {
        throw new InvalidGuardException(
            "Its INSERT has "
                + rows
                + " rows, and the where covers only "
                + found
                + " of them. Nothing was written. Write a where that all of them match, or call the method for each row.");
      }
      return;
    }
    if (!mayMissTheNewRows()
        || call.select(matching("1").text(call.inserts.firstRowOnly())) != null) {
      return;
    }
    if (!unset.isEmpty()) {
      throw new InvalidGuardException(
          "The new row has NULL in "
              + String.join(" or ", unset)
              + ", where the where seeks a value, so a resend would not find it. Nothing was written."
              + " Give the column a value or a default.");
    }
    // A row that the where does not mean, such as a closed one, is no mistake.
    if (call.select(withDoubtedValues()) == null) {
      throw new InvalidGuardException(
          "The new row does not keep the value that the where seeks in "
              + doubted.stream()
                  .map(doubt -> doubt.column.name())
                  .distinct()
                  .collect(Collectors.joining(" or "))
              + ", so a resend would not find it. Nothing was written. Pass a value that the column keeps as it is,"
              + " or change it in the where as the INSERT or a trigger does.");
    }
  }

  private FinalSql rehearse(Fragment written) throws SQLException {
    return QueryRehearsal.of(
        call,
        BoundValues.rebind(
            call.statement.getConfiguration(),
            where,
            "SELECT 1 FROM " + call.tableAsWritten() + " WHERE (" + written.sql() + ")",
            new ArrayList<>(where.getParameterMappings())));
  }

  /** Text that something has changed on its way is sent that way again, to see if it varies. */
  private void requireRepeatable(
      FinalSql first, Fragment written, List<Integer> positions, RenderedStatement passed)
      throws SQLException {
    FinalSql second = null;
    for (int i = 0; i < positions.size(); i++) {
      Object value = first.value(positions.get(i));
      if (Setter.isTextOrBytes(value) && !Objects.deepEquals(value, passed.value(i))) {
        second = second == null ? rehearse(written) : second;
        if (!Objects.deepEquals(value, second.value(positions.get(i)))) {
          throw KeyValues.varies("The where's #{" + property(i) + "}");
        }
      }
    }
  }

  private DerivedSql withDoubtedValues() {
    DerivedSql query = new DerivedSql("SELECT 1 FROM " + from);
    String before = " WHERE ";
    for (Doubt doubt : doubted) {
      query.text(before).copy(doubt.around, doubt.text, values);
      before = " AND ";
    }
    return query.text(call.inserts.firstRowOnly());
  }

  /** Where each of the where's placeholders stands, now that plugins may have added theirs. */
  private List<Integer> positions(FinalSql query, int wanted) {
    List<Integer> positions = new ArrayList<>();
    for (int i = 0; i < setters.size() && positions.size() < wanted; i++) {
      ParameterMapping mapping = query.mapping(i);
      if (setters.size() == wanted
          || (mapping != null && mapping.getProperty().equals(property(positions.size())))) {
        positions.add(i);
      }
    }
    if (positions.size() < wanted) {
      throw new InvalidGuardException(
          "Another plugin has changed the placeholders of the where, so its values cannot be told. Have that plugin leave this method alone.");
    }
    return positions;
  }

  /**
   * The value of an argument that a plugin may have encrypted for the INSERT, and must not encrypt
   * again. Null for any other.
   */
  private @Nullable Setter settled(int placeholder, RenderedStatement passed) throws SQLException {
    Object argument = arguments.value(placeholder);
    if (!Setter.isTextOrBytes(argument)) {
      return null;
    }
    Class<?> handler = FinalSql.ownHandler(where.getParameterMappings().get(placeholder));
    for (int i = 0; i < insert.placeholders(); i++) {
      ParameterMapping mapping = call.own.mapping(i);
      if (mapping != null
          && mapping.getProperty().equals(property(placeholder))
          && FinalSql.ownHandler(mapping) == handler) {
        return call.own.setters().get(i);
      }
    }
    return Objects.deepEquals(argument, passed.value(placeholder))
        ? null
        : Recorder.setter(call.connection.jdbc(), arguments, placeholder);
  }

  /** If the term seeks what the INSERT gives its column, it has to find what is stored there. */
  private void followInsert(Equality term, Column column) throws SQLException {
    int placeholder = insertedPlaceholder(term, column);
    if (placeholder < 0) {
      return;
    }
    boolean alike = requireNonNull(inserted(column)).sql().equalsIgnoreCase(term.value().sql());
    if (alike) {
      KeyValues.requireRepeatable(placeholder, call);
      values.set(term.value().first(), call.own.setters().get(placeholder));
    }
    Object value = values.get(term.value().first()).value;
    boolean bare = alike && term.value().sql().equals("?");
    if (value != null && (table.hasTriggers() || !bare || !isKept(value, column))) {
      Around rounding = term.value().sql().equals("?") ? call.inserts.rounded(column) : null;
      Around cast = rounding == null ? Around.NOTHING : rounding;
      String start = call.quote(column.name()) + " = " + cast.before();
      doubted.add(new Doubt(column, new Around(start, cast.after()), term.value()));
    }
  }

  /** What a function makes of a column need not equal the argument that went into that column. */
  private void doubtIfInserted(Computed term) {
    List<Integer> own = placeholders(term.text());
    if (own.stream().anyMatch(i -> values.get(i).value == null)) {
      return;
    }
    List<String> sought = own.stream().map(this::property).toList();
    for (String name : term.names()) {
      Column column = table.column(name);
      Fragment given = column == null ? null : inserted(column);
      if (column != null
          && given != null
          && placeholders(given).stream()
              .map(call.own::mapping)
              .anyMatch(mapping -> mapping != null && sought.contains(mapping.getProperty()))) {
        doubted.add(new Doubt(column, Around.NOTHING, term.text()));
        return;
      }
    }
  }

  /** A NULL that is written out in the INSERT is meant. */
  private void noteIfUnset(Equality term) {
    Column column = table.column(term.column());
    if (column != null && column.nullable() && !column.generated()) {
      Fragment given = inserted(column);
      if (given == null
          ? !column.hasDefault()
          : given.form() == Fragment.Form.BOUND && call.own.value(given.first()) == null) {
        unset.add(column.name());
      }
    }
  }

  private static List<Integer> placeholders(Fragment text) {
    return IntStream.range(text.first(), text.first() + text.placeholders()).boxed().toList();
  }

  /** The placeholder with which the INSERT gives the column the term's argument, or else -1. */
  private int insertedPlaceholder(Equality term, Column column) {
    Fragment inserted = inserted(column);
    int sought = term.value().first();
    for (int i = 0; inserted != null && i < inserted.placeholders(); i++) {
      int placeholder = inserted.first() + i;
      ParameterMapping mapping = call.own.mapping(placeholder);
      if ((mapping != null && mapping.getProperty().equals(property(sought)))
          || (inserted.sql().equals("?")
              && Objects.deepEquals(call.own.argument(placeholder), arguments.value(sought)))) {
        return placeholder;
      }
    }
    return -1;
  }

  private @Nullable Fragment inserted(Column column) {
    return insert.rows().isEmpty()
        ? null
        : new InsertedColumns(insert, table).value(insert.rows().get(0), column);
  }

  private boolean isKept(Object value, Column column) {
    if (value instanceof String text && column.isText()) {
      // A SET puts its members in its own order.
      return !column.type().equals("set")
          && !text.endsWith(" ")
          && text.length() <= column.size(Long.MAX_VALUE);
    }
    return call.inserts.rounded(column) != null
        || value instanceof Boolean
        || value instanceof UUID
        || (column.largestInteger() > 0
            && (value instanceof Long || value instanceof Integer || value instanceof Short));
  }

  private String property(int placeholder) {
    return where.getParameterMappings().get(placeholder).getProperty();
  }
}
