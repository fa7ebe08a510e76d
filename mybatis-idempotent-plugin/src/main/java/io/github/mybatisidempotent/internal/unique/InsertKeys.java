package io.github.mybatisidempotent.internal.unique;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.InsertDialect;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.jdbc.JdbcCall;
import io.github.mybatisidempotent.internal.mapper.KeyProperties;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.apache.ibatis.binding.MapperMethod.ParamMap;
import org.apache.ibatis.executor.keygen.Jdbc3KeyGenerator;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/** Sees that the caller's objects get the keys of their own rows, and no other. */
final class InsertKeys {
  private final MappedStatement statement;
  private final @Nullable Object parameter;
  private final @Nullable MappedStatement selectKey;
  private final boolean wanted;

  /**
   * What a selectKey, or an insert that is then undone, may overwrite before the outcome is known.
   */
  private final KeyProperties selected;

  /** What rows that go one by one may overwrite before a later one fails. */
  private final KeyProperties ofElements;

  InsertKeys(MappedStatement statement, @Nullable Object parameter) {
    this.statement = statement;
    this.parameter = parameter;
    selectKey = KeyProperties.selectKey(statement);
    wanted = KeyProperties.areGenerated(statement);
    selected = new KeyProperties(statement);
    ofElements = new KeyProperties(statement);
    selected.save(parameter);
  }

  boolean areWanted() {
    return wanted;
  }

  /** Ids that the caller assigns may have a keyProperty without being generated. */
  private boolean areNamed() {
    return !KeyProperties.of(statement).isEmpty();
  }

  boolean areSelected() {
    return selectKey != null;
  }

  /** Whether the selectKey asks for the key of the row just written. */
  boolean areOfLatestRow(InsertDialect dialect) {
    return selectKey != null && dialect.readsReportedKey(selectKey.getBoundSql(parameter).getSql());
  }

  /** The columns of the keys, if an overwrite on this database would not report them. */
  List<String> unreported(TableShape table, InsertDialect dialect) {
    if (!areNamed() || areSelected() || (areWanted() && dialect.reportsAnyKey())) {
      return List.of();
    }
    String[] named = statement.getKeyColumns();
    List<String> identity =
        table.columns().stream().filter(Column::identity).map(Column::name).toList();
    List<String> columns =
        named != null
            ? Stream.of(named)
                .map(name -> InsertedColumns.find(table, name.strip()).name())
                .toList()
            : identity.isEmpty() ? table.primaryKey() : identity;
    if (columns.size() != KeyProperties.of(statement).size()) {
      throw new InvalidGuardException(
          "It does not say which columns go to its keyProperty, so it cannot get an existing row's key. Name them in keyColumn.");
    }
    return areWanted() && columns.equals(identity) ? List.of() : columns;
  }

  /** The nth row's key goes to the nth element, so the SQL may not leave an element out. */
  void requireRowForEachElement(int rows) {
    if (!(parameter instanceof ParamMap<?> arguments) || areSelected() || !areNamed()) {
      return;
    }
    String head = KeyProperties.of(statement).get(0).strip().split("\\.", 2)[0];
    Object holder =
        arguments.containsKey(head)
            ? arguments.get(head)
            : arguments.containsKey("param2")
                ? null
                : arguments.values().stream().findFirst().orElse(null);
    List<?> elements = elementsOf(holder);
    if (elements != null && elements.size() != rows) {
      throw new InvalidGuardException(
          "Its INSERT has "
              + rows
              + " rows for "
              + elements.size()
              + " elements, so it cannot be known which key is whose. Pass only the elements that are to be written.");
    }
  }

  private static @Nullable List<?> elementsOf(@Nullable Object argument) {
    if (argument instanceof Collection<?> elements) {
      return new ArrayList<>(elements);
    }
    return argument instanceof Object[] elements ? Arrays.asList(elements) : null;
  }

  /** Hands out a query's rows as MyBatis does generated keys. */
  void assign(ResultSet rows, Object holder) {
    Statement source = JdbcCall.proxy(Statement.class, (proxy, method, arguments) -> rows);
    Jdbc3KeyGenerator.INSTANCE.processBatch(statement, source, holder);
  }

  /** The same, for only the row that the result stands on. */
  void assignCurrent(ResultSet rows, Object holder) {
    boolean[] unread = {true};
    assign(
        JdbcCall.proxy(
            ResultSet.class,
            (proxy, method, arguments) ->
                switch (method.getName()) {
                  case "next" -> {
                    boolean first = unread[0];
                    unread[0] = false;
                    yield first;
                  }
                  case "close" -> null;
                  default -> new JdbcCall(method, arguments).on(rows);
                }),
        holder);
  }

  /** Call if no row was written. */
  void restore() {
    selected.restore();
    restoreElements();
  }

  void restoreElements() {
    ofElements.restore();
  }

  /**
   * Gives, for each row, the arguments with every collection cut to start at that row's element.
   * Like MyBatis, it takes the nth row to come from the nth element.
   */
  IntFunction<@Nullable Object> holders() {
    if (!areNamed() || !(parameter instanceof ParamMap<?> arguments)) {
      return row -> parameter;
    }
    Map<String, List<?>> lists = new HashMap<>();
    arguments.forEach(
        (name, argument) -> {
          List<?> elements = elementsOf(argument);
          if (elements != null) {
            lists.put(name, elements);
          }
        });
    lists.values().forEach(elements -> elements.forEach(ofElements::save));
    return row -> {
      ParamMap<Object> holder = new ParamMap<>();
      holder.putAll(arguments);
      lists.forEach(
          (name, all) -> holder.put(name, all.subList(Math.min(row, all.size()), all.size())));
      return holder;
    };
  }
}
