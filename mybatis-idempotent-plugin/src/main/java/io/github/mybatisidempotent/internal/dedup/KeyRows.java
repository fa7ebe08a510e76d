package io.github.mybatisidempotent.internal.dedup;

import io.github.mybatisidempotent.internal.dialect.DedupFormat;
import io.github.mybatisidempotent.internal.jdbc.Jdbc;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;

/** Picks the rows of keys in SQL, by the primary key of either format. */
record KeyRows(DedupFormat format) {
  /** The first 128 bits of the SHA-256 of the scope's length, the scope and the value, in hex. */
  static String id(Key key) {
    byte[] scope = key.scopeBytes();
    ByteBuffer all = ByteBuffer.allocate(1 + scope.length + key.bytes().length);
    all.put((byte) scope.length).put(scope).put(key.bytes());
    return HexFormat.of().formatHex(KeyEncoding.sha256(all.array()), 0, DedupFormat.ID_LENGTH / 2);
  }

  boolean byId() {
    return format == DedupFormat.TEXT_KEY;
  }

  /** With placeholders for {@link #values}. */
  String where() {
    return byId() ? " WHERE key_id = ?" : " WHERE key_scope = ? AND key_value = ?";
  }

  List<Object> values(Key key) {
    return byId() ? List.of(id(key)) : List.of(key.scopeBytes(), key.bytes());
  }

  Jdbc where(Jdbc statement, Key key) {
    return byId()
        ? statement.sql(" WHERE key_id = ").value(id(key))
        : statement
            .sql(" WHERE key_scope = ")
            .value(key.scopeBytes())
            .sql(" AND key_value = ")
            .value(key.bytes());
  }

  Jdbc where(Jdbc select, List<Key> sorted) {
    if (byId()) {
      String before = " WHERE key_id IN (";
      for (Key key : sorted) {
        select.sql(before).value(id(key));
        before = ", ";
      }
      return select.sql(")");
    }
    byte[] scope = null;
    for (Key key : sorted) {
      if (Arrays.equals(scope, key.scopeBytes())) {
        select.sql(", ");
      } else {
        select
            .sql(scope == null ? " WHERE (" : ") OR ")
            .sql("key_scope = ")
            .value(key.scopeBytes())
            .sql(" AND key_value IN (");
        scope = key.scopeBytes();
      }
      select.value(key.bytes());
    }
    return select.sql("))");
  }
}
