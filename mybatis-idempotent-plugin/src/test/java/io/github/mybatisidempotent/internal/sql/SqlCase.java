package io.github.mybatisidempotent.internal.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One entry of cases.txt, which describes the format. */
record SqlCase(
    boolean refused, List<String> databases, String name, Map<String, String> options, String sql) {
  private static final Map<Vendor, String> SHORT_NAMES =
      Map.of(Vendor.MYSQL, "my", Vendor.MARIADB, "maria", Vendor.POSTGRESQL, "pg", Vendor.H2, "h2");

  static List<SqlCase> all() throws IOException {
    try (InputStream in = SqlCase.class.getResourceAsStream("cases.txt")) {
      String text = new String(in.readAllBytes(), UTF_8);
      return Arrays.stream(text.split("\n### ", -1)).skip(1).map(SqlCase::parse).toList();
    }
  }

  private static SqlCase parse(String entry) {
    String[] parts = entry.split("\n", 2);
    List<String> header = List.of(parts[0].split(" ", -1));
    Map<String, String> options = new HashMap<>(Map.of("column", "version", "table", "account"));
    for (String option : header.subList(3, header.size())) {
      String[] pair = option.split("=", 2);
      options.put(pair[0], pair[1]);
    }
    return new SqlCase(
        header.get(0).equals("refuse"),
        List.of(header.get(1).split(",", -1)),
        header.get(2),
        options,
        parts[1].strip().replace("<CR>", "\r").replace("<NBSP>", "\u00a0"));
  }

  boolean needsMySql8() {
    return options.containsKey("mysql");
  }

  boolean runsOn(Vendor vendor) {
    return databases.contains("all") || databases.contains(SHORT_NAMES.get(vendor));
  }
}
