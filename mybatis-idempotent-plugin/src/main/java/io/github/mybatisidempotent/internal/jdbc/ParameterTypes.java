package io.github.mybatisidempotent.internal.jdbc;

import static java.util.Objects.requireNonNull;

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
public final class ParameterTypes {
  /** Gives the driver's own, for any other question. */
  public interface Live {
    ParameterMetaData get() throws SQLException;
  }

  /** Keeps the answers for the latest SQL. */
  public static final class Latest {
    private @Nullable ParameterTypes known;

    public ParameterTypes of(String sql, Jdbc.Preparer preparer) {
      if (known == null || !known.sql.equals(sql)) {
        known = new ParameterTypes(sql, preparer);
      }
      return known;
    }
  }

  private final String sql;

  /** For each placeholder its JDBC type, or the exception with which the driver declined. */
  private final List<Object> answers = new ArrayList<>();

  private @Nullable SQLException declined;

  public ParameterTypes(String sql, Jdbc.Preparer preparer) {
    this.sql = sql;
    try (PreparedStatement statement = preparer.prepare(sql)) {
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

  public ParameterMetaData standIn(Live live) throws SQLException {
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
            return new JdbcCall(method, arguments).on(live.get());
          }
          if (answers.get(index) instanceof SQLException e) {
            throw e;
          }
          return answers.get(index);
        });
  }
}
