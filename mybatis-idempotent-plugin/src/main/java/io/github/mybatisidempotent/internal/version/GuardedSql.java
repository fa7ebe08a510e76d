package io.github.mybatisidempotent.internal.version;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.Database;
import io.github.mybatisidempotent.internal.dialect.Dialect;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.dialect.TableShape.Trait;
import io.github.mybatisidempotent.internal.jdbc.BoundStatement;
import io.github.mybatisidempotent.internal.sql.Condition.Equality;
import io.github.mybatisidempotent.internal.sql.Fragment;
import io.github.mybatisidempotent.internal.sql.VersionedSql;
import io.github.mybatisidempotent.internal.transaction.Routing;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/**
 * One text of a guarded or bumping statement, and what its table has shown about it. Thread-safe.
 */
final class GuardedSql {
  /**
   * What a table allows.
   *
   * @param key the terms of WHERE that pin a unique index, or none if it may pick several rows
   * @param textInKey the placeholders among them that pick one row only if they are given text
   */
  record Facts(
      String table,
      long largestVersion,
      List<Equality> key,
      List<Integer> textInKey,
      boolean locksRows) {
    /** The write will fail, or a plugin will send it to another table. */
    static final Facts NO_TABLE = new Facts("", Long.MAX_VALUE, List.of(), List.of(), true);

    private boolean picksOneRow(BoundStatement statement) {
      for (int i = 0; i < textInKey.size(); i++) {
        Object value = statement.value(textInKey.get(i));
        if (value instanceof Number || value instanceof Boolean) {
          return false;
        }
      }
      return !key.isEmpty();
    }
  }

  private record Known(Database database, Facts facts) {}

  final VersionedSql sql;
  private final boolean checks;
  private final boolean spliced;
  private volatile @Nullable Known latest;

  /**
   * {@code spliced} says that the SQL has our own check in it, which does not count as a part of a
   * key.
   */
  GuardedSql(VersionedSql sql, boolean checks, boolean spliced) {
    this.spliced = spliced;
    this.sql = sql;
    this.checks = checks;
  }

  /** Refuses a table on which the version cannot be relied on. */
  Facts facts(SessionConnection connection, MappedStatement statement) throws SQLException {
    Database database = connection.database();
    Known known = latest;
    if (known != null && known.database == database) {
      return known.facts;
    }
    return connection.verify(
        statement,
        sql.table(),
        table -> {
          Facts facts = table == null ? Facts.NO_TABLE : judge(table, database.dialect);
          if (table != null && !table.is(Trait.UNLIKE_NAMESAKES)) {
            latest = new Known(database, facts);
          }
          return facts;
        });
  }

  /** An index is unique only within one physical table. */
  boolean picksOneRow(Facts facts, BoundStatement values, SessionConnection connection)
      throws SQLException {
    Routing routing = connection.routing();
    return facts.picksOneRow(values)
        && (routing == null || routing.goesToOneTable(sql.probe(), values));
  }

  private Facts judge(TableShape table, Dialect dialect) {
    Column version = table.column(sql.column());
    if (version == null) {
      throw new InvalidGuardException(
          "The table "
              + sql.table()
              + " has no column "
              + sql.column()
              + ". Add it as BIGINT NOT NULL DEFAULT 0, or name the version column in the annotation.");
    }
    if (version.largestInteger() < 0 || version.generated()) {
      throw new InvalidGuardException(
          "The version column "
              + sql.column()
              + " of "
              + sql.table()
              + " is "
              + (version.generated() ? "generated" : "a " + version.sqlType())
              + ", so adding 1 is not sure to give the next version. Use an integer column.");
    }
    if (checks && table.is(Trait.DIVERTS_WRITES)) {
      throw new InvalidGuardException(
          sql.table()
              + " has an INSTEAD OF trigger or rule, so its row count does not show that the version was checked."
              + " Write to the table behind it.");
    }
    Map<String, Equality> pinned = new HashMap<>();
    boolean oursToCome = spliced;
    for (Equality pin : sql.pins()) {
      Column column = table.column(pin.column());
      if (oursToCome && version.equals(column)) {
        oursToCome = false;
        continue;
      }
      String value = pin.value().sql();
      boolean number =
          pin.value().form() == Fragment.Form.LITERAL
              ? !value.endsWith("'")
              : value.regionMatches(true, 0, "CAST", 0, 4);
      if (column != null && !(number && isLoose(column, dialect))) {
        pinned.putIfAbsent(column.name(), pin);
      }
    }
    List<Equality> key =
        table.is(Trait.INHERITED)
            ? List.of()
            : table.uniqueIndexes().stream()
                .filter(index -> index.isPlain() && pinned.keySet().containsAll(index.columns()))
                .findFirst()
                .map(
                    index ->
                        index.columns().stream()
                            .map(name -> requireNonNull(pinned.get(name)))
                            .toList())
                .orElse(List.of());
    List<Integer> textInKey =
        key.stream()
            .filter(
                pin ->
                    pin.value().placeholders() == 1
                        && isLoose(requireNonNull(table.column(pin.column())), dialect))
            .map(pin -> pin.value().first())
            .toList();
    return new Facts(
        table.name(), version.largestInteger(), key, textInKey, !table.is(Trait.CANNOT_ROLL_BACK));
  }

  private static boolean isLoose(Column column, Dialect dialect) {
    return dialect.comparesTextAsNumber() && (column.isText() || column.type().contains("binary"));
  }
}
