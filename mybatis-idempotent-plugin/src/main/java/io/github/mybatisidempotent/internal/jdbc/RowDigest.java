package io.github.mybatisidempotent.internal.jdbc;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import org.jspecify.annotations.Nullable;

/** Stands for the content of a row, so that two readings of it can be compared. */
public final class RowDigest {
  private RowDigest() {}

  public static ByteBuffer of(ResultSet row) throws SQLException {
    MessageDigest digest;
    try {
      digest = MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
    ResultSetMetaData columns = row.getMetaData();
    for (int i = 1; i <= columns.getColumnCount(); i++) {
      byte[] value = bytes(row, i, columns.getColumnType(i));
      digest.update(
          ByteBuffer.allocate(Integer.BYTES).putInt(value == null ? -1 : value.length).array());
      if (value != null) {
        digest.update(value);
      }
    }
    return ByteBuffer.wrap(digest.digest());
  }

  /** As text, different bytes could look the same. */
  private static byte @Nullable [] bytes(ResultSet row, int column, int type) throws SQLException {
    if (type == Types.BINARY
        || type == Types.VARBINARY
        || type == Types.LONGVARBINARY
        || type == Types.BLOB) {
      return row.getBytes(column);
    }
    String text = row.getString(column);
    return text == null ? null : text.getBytes(StandardCharsets.UTF_8);
  }
}
