package io.github.mybatisidempotent.internal.unique;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.mybatis.RenderedStatement;
import io.github.mybatisidempotent.internal.sql.Fragment;
import io.github.mybatisidempotent.internal.sql.Fragment.Form;
import io.github.mybatisidempotent.internal.sql.InsertSql.Row;
import java.io.InputStream;
import java.io.Reader;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.ibatis.mapping.ParameterMapping;

/**
 * Refuses a row whose key would never clash: one with a NULL, with a number that the database makes
 * up, or with a value that differs each time. A NULL in a column that is NOT NULL is left to the
 * database, and one in a generated column to its design.
 */
final class KeyValues {
  /** How many expressions one query evaluates. */
  private static final int CHUNK = 200;

  private KeyValues() {}

  static void check(UniqueKey key, InsertCall call) throws SQLException {
    if (!key.sql.rows().isEmpty()) {
      for (Fragment value : key.firstRowsKey) {
        for (int i = 0; i < value.placeholders(); i++) {
          requireRepeatable(value.first() + i, call);
        }
      }
    }
    for (Column column : key.columns) {
      if (column.identity()
          || (column.nullable() && !column.generated() && !key.index.nullsClash())) {
        check(column, key, call);
      }
    }
  }

  static InvalidGuardException varies(String subject) {
    return new InvalidGuardException(
        subject
            + " reaches the database as another value each time, as when it is encrypted with a random IV,"
            + " so a resend would never match. Compare a column that holds a hash of it.");
  }

  /** Has the type handler of one of the INSERT's placeholders bind its value twice. */
  static void requireRepeatable(int placeholder, InsertCall call) throws SQLException {
    ParameterMapping mapping = call.own.mapping(placeholder);
    Object value = call.own.value(placeholder);
    if (mapping != null
        && Setter.isTextOrBytes(value)
        && !Objects.deepEquals(value, call.own.argument(placeholder))
        && !(call.own.argument(placeholder) instanceof InputStream
            || call.own.argument(placeholder) instanceof Reader)) {
      RenderedStatement own = new RenderedStatement(call.statement, call.own.bound);
      Connection connection = call.connection.jdbc();
      if (!Objects.deepEquals(
          Recorder.setter(connection, own, placeholder).value,
          Recorder.setter(connection, own, placeholder).value)) {
        throw varies("The key's #{" + mapping.getProperty() + "}");
      }
    }
  }

  private static void check(Column column, UniqueKey key, InsertCall call) throws SQLException {
    if (key.sql.rows().isEmpty() && (column.nullable() || !key.inserted.all.contains(column))) {
      throw refusal(column, "comes from a query, and so may have no value");
    }
    List<Fragment> expressions = new ArrayList<>();
    for (Row row : key.sql.rows()) {
      Fragment value = key.inserted.value(row, column);
      if (value == null) {
        if (column.identity() || !column.hasDefault()) {
          throw refusal(column, "is given no value");
        }
      } else if (value.form() == Form.OTHER && column.nullable()) {
        expressions.add(value);
      } else if (value.form() == Form.NULL) {
        throw refusal(column, "is NULL");
      } else if (value.form() == Form.BOUND) {
        Object argument = call.own.value(value.first());
        if (argument == null) {
          throw refusal(column, "is NULL");
        }
        if (column.identity() && call.inserts.generatesKeyFor(argument)) {
          throw refusal(column, "is given the value that asks for a new number");
        }
      }
    }
    for (int from = 0; from < expressions.size(); from += CHUNK) {
      DerivedSql query = new DerivedSql("SELECT FALSE");
      for (Fragment value : expressions.subList(from, Math.min(from + CHUNK, expressions.size()))) {
        query.text(" OR (").copy(value, call.own.setters()).text(") IS NULL");
      }
      if (call.query(query, row -> row.next() && row.getBoolean(1))) {
        throw refusal(column, "is NULL");
      }
    }
  }

  private static InvalidGuardException refusal(Column column, String seen) {
    return new InvalidGuardException(
        "The key column "
            + column.name()
            + " "
            + seen
            + ", and the unique index would let such a row in every time. Give it a value"
            + (column.nullable() ? ", or declare it NOT NULL." : "."));
  }
}
