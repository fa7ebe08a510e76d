package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import java.util.List;

/** The two forms of the dedup table. They differ in what identifies a row. */
public enum DedupFormat {
  /** Format 1: the bytes of the scope and the value. */
  BINARY_KEY("key_scope", "key_value"),
  /** Format 2: a digest of those as short text, which Seata can lock and undo. */
  TEXT_KEY("key_id");

  public static final int ID_LENGTH = 32;

  /** The key's columns, as SQL lists them. */
  public final String keyColumns;

  DedupFormat(String... columns) {
    keyColumns = String.join(", ", columns);
  }

  /** A format 1 table may have a primary key of any name, which the database then fills. */
  public static DedupFormat of(TableShape table) {
    List<String> key = table.primaryKey();
    Column id = key.size() == 1 ? table.column("key_id") : null;
    return id != null && id.isText() && !id.hasDefault() && key.contains(id.name())
        ? TEXT_KEY
        : BINARY_KEY;
  }
}
