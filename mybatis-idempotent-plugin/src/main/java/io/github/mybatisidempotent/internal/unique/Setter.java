package io.github.mybatisidempotent.internal.unique;

import io.github.mybatisidempotent.internal.jdbc.JdbcCall;
import io.github.mybatisidempotent.internal.jdk.Bytes;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringReader;
import java.io.StringWriter;
import java.sql.Array;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** How one placeholder got its value, kept so that any number of statements can get the same. */
final class Setter {
  /** For a stream, all its bytes or text. */
  final @Nullable Object value;

  private final JdbcCall call;

  /** Takes a copy of whatever can be read only once, or may be freed or changed by its owner. */
  Setter(JdbcCall made, Connection connection) throws SQLException {
    call = made;
    Object bound = made.bound();
    try {
      if (bound instanceof InputStream bytes) {
        value = Bytes.readAtMost(bytes, length(made));
      } else if (bound instanceof Reader reader) {
        StringWriter text = new StringWriter();
        reader.transferTo(text);
        value = text.toString();
      } else {
        if (bound instanceof Array array && array.getArray() instanceof Object[] elements) {
          made.arguments[1] = connection.createArrayOf(array.getBaseTypeName(), elements);
        }
        made.copyArguments();
        value = made.bound();
      }
    } catch (IOException e) {
      throw new SQLException("Could not read a stream among the arguments", e);
    }
  }

  /** These are the values that get encrypted. */
  static boolean isTextOrBytes(@Nullable Object value) {
    return value instanceof String || value instanceof byte[];
  }

  /** Placeholders count from 1 here, as in JDBC. */
  void bind(PreparedStatement target, int placeholder) throws SQLException {
    if (call.bound() instanceof InputStream && value instanceof byte[] bytes) {
      call.arguments[1] = new ByteArrayInputStream(bytes);
    } else if (call.bound() instanceof Reader && value instanceof String text) {
      call.arguments[1] = new StringReader(text);
    }
    call.on(target, placeholder);
  }

  private static int length(JdbcCall call) {
    return call.method.getName().equals("setObject")
            || !(call.arguments[call.arguments.length - 1] instanceof Number length)
            || length.longValue() < 0
        ? Integer.MAX_VALUE
        : (int) Math.min(length.longValue(), Integer.MAX_VALUE);
  }
}
