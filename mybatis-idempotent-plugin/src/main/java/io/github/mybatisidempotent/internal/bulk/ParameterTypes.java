package io.github.mybatisidempotent.internal.bulk;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.jdbc.JdbcCall;
import java.sql.ParameterMetaData;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The driver's answers about one statement's parameters. MyBatis 3.6 asks for each row, and to some
 * drivers each question is a round trip.
 */
final class ParameterTypes {
  /** For each placeholder its JDBC type, or the exception with which the driver declined. */
  private final List<Object> answers = new ArrayList<>();

  private @Nullable SQLException declined;

  ParameterTypes(RecordedStatement row) {
    try (PreparedStatement statement = row.prepare(row.sql)) {
      ParameterMetaData parameters = statement.getParameterMetaData();
      for (int i = 1; i <= parameters.getParameterCount(); i++) {
        try {
          answers.add(parameters.getParameterType(i));
        } catch (SQLException e) {
          answers.add(e);
        }
      }
    } catch (SQLException e) {
      declined = e;
    }
  }

  ParameterMetaData standIn(RecordedStatement row) throws SQLException {
    if (declined != null) {
      throw declined;
    }
    return JdbcCall.proxy(
        ParameterMetaData.class,
        (proxy, method, arguments) -> {
          int index =
              method.getName().equals("getParameterType")
                  ? (Integer) requireNonNull(arguments[0]) - 1
                  : -1;
          if (index < 0 || index >= answers.size()) {
            return new JdbcCall(method, arguments).on(row.goLive().getParameterMetaData());
          }
          if (answers.get(index) instanceof SQLException e) {
            throw e;
          }
          return answers.get(index);
        });
  }
}
