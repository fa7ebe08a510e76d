package io.github.mybatisidempotent.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Runs a statement plain, guarded, bumped and raised on a real database, and compares what each
 * leaves. Every row starts at version 7, and every run is rolled back.
 */
final class Rehearsal implements AutoCloseable {
  static final Pattern PARAMETER = Pattern.compile("#\\{(\\w+)}");

  private static final int FRESH = 7;
  private static final int STALE = 6;

  final Syntax syntax;
  final Connection connection;
  final TestDatabase db;

  /** A row: its version, and its other columns. */
  private record Row(int version, List<Object> data) {}

  private record Outcome(int count, Map<String, Row> rows) {}

  Rehearsal(Vendor vendor, String... driverOptions) throws SQLException {
    syntax = Syntax.valueOf(vendor.name());
    db = TestDatabase.create(vendor, driverOptions);
    create("account", "name VARCHAR(80), point INT, state INT, note VARCHAR(80)", "");
    db.execute(
        "INSERT INTO account VALUES (1, 7, 'n1', 100, 1, ''), (2, 7, 'n2', 200, 0, ''),"
            + " (3, 7, 'n3', 300, 1, ''), (4, 7, 'n4', 400, 0, '')");
    create("tier", "account_id INT, bonus INT", "");
    db.execute("INSERT INTO tier VALUES (1, 7, 1, 3), (2, 7, 2, 4)");
    connection = db.dataSource().getConnection();
    connection.setAutoCommit(false);
  }

  /** Adds the tables that only some of the grammar needs. */
  void addUnusualTables() {
    String odd = "\"where\" INT, \"limit\" INT, \"2fa\" INT, \"returning\" INT";
    create("odd", syntax == Syntax.POSTGRESQL ? odd : odd.replace('"', '`'), "");
    db.execute("INSERT INTO odd VALUES (1, 7, 1, 1, 1, 1)");
    if (syntax.isMySqlFamily()) {
      create("part", "point INT", "PARTITION BY HASH (id) PARTITIONS 2");
      db.execute("INSERT INTO part VALUES (1, 7, 0), (2, 7, 0)");
    }
    if (syntax == Syntax.MARIADB) {
      create("stay", "point INT, d1 DATE, d2 DATE, PERIOD FOR p (d1, d2)", "");
      db.execute("INSERT INTO stay VALUES (1, 7, 0, '2021-01-01', '2022-01-01')");
    }
    if (syntax == Syntax.POSTGRESQL) {
      create("set", "set INT", "");
      db.execute("INSERT INTO set VALUES (1, 7, 0)");
    }
  }

  private void create(String table, String columns, String options) {
    db.execute(
        "CREATE TABLE %s (id INT PRIMARY KEY, version INT, %s) %s"
            .formatted(table, columns, options));
  }

  static String toJdbc(String template) {
    return PARAMETER.matcher(template).replaceAll("?");
  }

  /**
   * Checks a statement that changes every row of {@code table} that it matches.
   *
   * @return whether it matched any
   */
  boolean verify(String template, String column, String table) throws SQLException {
    String sql = toJdbc(template);
    List<String> names = PARAMETER.matcher(template).results().map(m -> m.group(1)).toList();
    Set<String> tables = new TreeSet<>(List.of("account", "tier", table));
    Map<String, Row> before = snapshot(tables);
    Splice unchanged = new Splice(sql, IntStream.range(0, names.size()).toArray());
    Outcome plain = run(unchanged, names, FRESH, tables);

    Map<String, Row> expected = new TreeMap<>(plain.rows());
    expected.replaceAll(
        (key, row) ->
            key.startsWith(table + " ") && !row.data().equals(before.get(key).data())
                ? new Row(FRESH + 1, row.data())
                : row);

    VersionedSql guarded = VersionedSql.guard(sql, syntax, column);
    assertThat(guarded.placeholders()).isEqualTo(names.size());
    assertThat(run(guarded.write(), names, FRESH, tables))
        .as("fresh: %s", guarded.write())
        .isEqualTo(new Outcome(plain.count(), expected));
    assertThat(run(guarded.write(), names, STALE, tables))
        .as("stale: %s", guarded.write())
        .isEqualTo(new Outcome(0, before));
    assertThat(probe(guarded.probe(), names))
        .as("probe: %s", guarded.probe())
        .isEqualTo(plain.count() > 0 ? FRESH : null);
    if (guarded.probeSeesChangedRows()
        && !sql.contains("FOR PORTION")
        && !(syntax.isMySqlFamily() && sql.toUpperCase(Locale.ROOT).contains("UNION"))) {
      assertThat(probe(guarded.lock(false, List.of()), names))
          .as("lock: %s", guarded.lock(false, List.of()))
          .isEqualTo(plain.count() > 0 ? FRESH : null);
    }
    if (guarded.raises()) {
      Splice bump = VersionedSql.bump(sql, syntax, column).write();
      assertThat(run(bump, names, FRESH, tables).rows()).as("bump: %s", bump).isEqualTo(expected);
      Splice raise = raise(sql, table);
      assertThat(run(raise, names, FRESH, tables).rows())
          .as("raise: %s", raise)
          .isEqualTo(expected);
    }
    return plain.count() > 0;
  }

  /** As for a statement with no annotation, whose table is guarded. */
  private Splice raise(String sql, String table) {
    List<TableWrite> writes = TableWrites.read(sql, syntax).writes();
    assertThat(new Mentions(List.of(TableName.parse(table))).inTargetsOf(sql))
        .as("a quick look at %s", sql)
        .isTrue();
    return Raises.splice(
        sql,
        syntax,
        IntStream.range(0, writes.size())
            .filter(i -> writes.get(i).table().bare().equals(table))
            .mapToObj(i -> new Raises.Raise(i, "version"))
            .toList());
  }

  private Outcome run(Splice splice, List<String> names, int version, Set<String> tables)
      throws SQLException {
    try (PreparedStatement statement = prepare(splice, names, version)) {
      int count = statement.execute() ? 0 : statement.getUpdateCount();
      for (ResultSet rows = statement.getResultSet(); rows != null && rows.next(); ) {
        count++;
      }
      return new Outcome(count, snapshot(tables));
    } catch (SQLException e) {
      throw new SQLException(e.getMessage() + " in " + splice, e);
    } finally {
      connection.rollback();
    }
  }

  private Object probe(Splice splice, List<String> names) throws SQLException {
    try (PreparedStatement statement = prepare(splice, names, STALE);
        ResultSet rows = statement.executeQuery()) {
      return rows.next() ? rows.getObject(1) : null;
    } finally {
      connection.rollback();
    }
  }

  private PreparedStatement prepare(Splice splice, List<String> names, int version)
      throws SQLException {
    Map<String, Integer> values = Map.of("id", 1, "n", 5, "version", version);
    PreparedStatement statement = connection.prepareStatement(splice.sql());
    int index = 1;
    for (int source : splice.sources()) {
      statement.setInt(index++, source == Splice.VERSION ? version : values.get(names.get(source)));
    }
    return statement;
  }

  private Map<String, Row> snapshot(Set<String> tables) throws SQLException {
    Map<String, Row> snapshot = new TreeMap<>();
    for (String table : tables) {
      try (Statement statement = connection.createStatement();
          ResultSet rows = statement.executeQuery("SELECT * FROM " + table)) {
        while (rows.next()) {
          Object[] data = new Object[rows.getMetaData().getColumnCount() - 2];
          for (int i = 0; i < data.length; i++) {
            data[i] = rows.getObject(i + 3);
          }
          snapshot.put(table + " " + rows.getInt(1), new Row(rows.getInt(2), Arrays.asList(data)));
        }
      }
    }
    return snapshot;
  }

  @Override
  public void close() throws SQLException {
    try (db) {
      connection.close();
    }
  }
}
