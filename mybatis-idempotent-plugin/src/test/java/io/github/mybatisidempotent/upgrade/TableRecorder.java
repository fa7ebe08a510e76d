package io.github.mybatisidempotent.upgrade;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Locale;
import java.util.stream.Collectors;
import org.apache.ibatis.session.SqlSession;

/**
 * Writes the fixture of {@code UpgradeTest}. {@code scripts/upgrade-fixture} runs it on the old
 * jars.
 */
final class TableRecorder {
  private TableRecorder() {}

  /** The argument is the folder for the files. */
  public static void main(String[] args) throws IOException {
    for (Vendor vendor : Vendor.values()) {
      try (TestDatabase db = TestDatabase.create(vendor);
          InputStream ddl = ClassLoader.getSystemResourceAsStream(vendor.schemaResource())) {
        db.runScript(vendor.schemaResource());
        fill(db);
        Files.writeString(
            Path.of(args[0], fileName(vendor)),
            "-- The tables as commit 8d2927a made and filled them. scripts/upgrade-fixture writes this file.\n"
                + new String(ddl.readAllBytes(), UTF_8)
                + dump(db, "idempotent_key")
                + dump(db, "idempotent_lock"));
      }
    }
  }

  static String fileName(Vendor vendor) {
    return vendor.name().toLowerCase(Locale.ROOT) + ".sql";
  }

  private static void fill(TestDatabase db) {
    Requests.createTables(db);
    Requests.prepareTicket(db);
    Rules.createTables(db);
    try (SqlSession session = Application.on(db).openSession()) {
      Requests.send(session);
      Rules.inserts(db.vendor())
          .forEach(
              (name, insert) -> {
                if (insert.applyAsInt(session.getMapper(Rules.Mapper.class)) != 1) {
                  throw new IllegalStateException("Nothing was inserted for " + name);
                }
              });
      session.commit(true);
    }
  }

  private static String dump(TestDatabase db, String table) {
    return db.rows("SELECT * FROM " + table + " ORDER BY 1, 2").stream()
        .map(
            row ->
                row.stream()
                    .map(value -> literal(value, db.vendor()))
                    .collect(Collectors.joining(", ", "(", ")")))
        .collect(Collectors.joining(",\n", "INSERT INTO " + table + " VALUES\n", ";\n"));
  }

  private static String literal(Object value, Vendor vendor) {
    if (value instanceof byte[] bytes) {
      return (vendor == Vendor.POSTGRESQL ? "'\\x" : "X'") + HexFormat.of().formatHex(bytes) + "'";
    }
    return value == null ? "NULL" : value instanceof Number ? value.toString() : "'" + value + "'";
  }
}
