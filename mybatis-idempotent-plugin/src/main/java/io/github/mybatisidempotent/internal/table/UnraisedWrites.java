package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.mybatis.SqlTemplate;
import io.github.mybatisidempotent.internal.mybatis.StatementIds;
import io.github.mybatisidempotent.internal.sql.AnyDatabase;
import io.github.mybatisidempotent.internal.sql.Mentions;
import io.github.mybatisidempotent.internal.sql.SqlCache;
import io.github.mybatisidempotent.internal.sql.Syntax;
import io.github.mybatisidempotent.internal.sql.TableName;
import io.github.mybatisidempotent.internal.sql.TableWrite;
import io.github.mybatisidempotent.internal.sql.TableWrite.Verb;
import io.github.mybatisidempotent.internal.sql.TableWrites;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/**
 * The names that SQL updates without raising a version itself: those that the statements show
 * beforehand, and those that only a call does. Thread-safe.
 */
final class UnraisedWrites {
  private static final Pattern CHANGES_SCHEMA =
      Pattern.compile("(?i)\\bsearch_path\\b|\\bSCHEMA\\b|\\bUSE\\b");

  /** A table that is updated: surely, or as in a join, if it has one of some columns. */
  record Target(TableName table, List<String> onlyIfItHas) {
    Target(TableWrite write) {
      this(write.table(), write.onlyIfItHas());
    }

    boolean isUpdated(MappedStatement statement, SessionConnection connection) throws SQLException {
      TableShape shape =
          onlyIfItHas.isEmpty() ? null : connection.shape(statement, table.toString());
      return shape == null
          || shape.columns().isEmpty()
          || onlyIfItHas.stream().anyMatch(column -> shape.column(column) != null);
    }
  }

  /**
   * What some SQL updates, and no statement was known to.
   *
   * @param opaque its parts that may update any table that they name; empty if there are none
   * @param changesSchema whether one of its statements may change where the others' names lead
   */
  record Unforeseen(List<Target> targets, String opaque, boolean changesSchema) {}

  private final List<GuardedTable> guarded;
  private final Supplier<Map<String, List<TableWrite>>> unversionedUpdates;
  private final EarlyWrites early;
  private final SqlCache cache = new SqlCache();
  private volatile @Nullable Map<Target, String> foreseen;
  private volatile @Nullable Map<TableName, String> withASchema;
  private volatile @Nullable List<EarlyWrites.Missed> missed;

  UnraisedWrites(
      List<GuardedTable> guarded,
      Supplier<Map<String, List<TableWrite>>> unversionedUpdates,
      EarlyWrites early) {
    this.early = early;
    this.guarded = guarded;
    this.unversionedUpdates = unversionedUpdates;
  }

  /** The names that statements are known to update so, each with one such statement. */
  Map<Target, String> foreseen() {
    Map<Target, String> known = foreseen;
    if (known == null) {
      known = new LinkedHashMap<>();
      for (Map.Entry<String, List<TableWrite>> statement : unversionedUpdates.get().entrySet()) {
        for (TableWrite write : statement.getValue()) {
          if (!write.table().isPattern() && !raisesByHand(write)) {
            known.putIfAbsent(new Target(write), StatementIds.nameOf(statement.getKey()));
          }
        }
      }
      foreseen = known;
    }
    return known;
  }

  /** Those, and the names that calls have updated before the table was guarded. */
  Map<Target, String> foreseenOrEarly(TableName table) {
    Map<Target, String> all = new LinkedHashMap<>(foreseen());
    early.before(table, this::isVersion).forEach(all::putIfAbsent);
    return all;
  }

  /**
   * As {@link #foreseen}, for the names with a schema that may be the table's, patterns included.
   */
  List<Map.Entry<TableName, String>> namedWithASchema(TableName table) {
    Map<TableName, String> known = withASchema;
    if (known == null) {
      known = new LinkedHashMap<>();
      for (Map.Entry<String, List<TableWrite>> statement : unversionedUpdates.get().entrySet()) {
        for (TableWrite write : statement.getValue()) {
          if (write.table().hasSchema() && !raisesByHand(write)) {
            known.putIfAbsent(write.table(), StatementIds.nameOf(statement.getKey()));
          }
        }
      }
      withASchema = known;
    }
    return known.entrySet().stream().filter(name -> name.getKey().mayBe(table)).toList();
  }

  /** Refuses a table that was updated before it was guarded. */
  void requireNoneEarly(TableName table) {
    List<EarlyWrites.Missed> known = missed;
    if (known == null) {
      known = early.missed(guarded, unversionedUpdates.get());
      missed = known;
    }
    for (EarlyWrites.Missed each : known) {
      if (each.table().name().mayBe(table)) {
        throw each.refusal();
      }
    }
  }

  Unforeseen unforeseenIn(String sql, Syntax syntax) {
    return cache.get(
        Unforeseen.class,
        syntax,
        sql,
        () -> unforeseenIn(sql, TableWrites.readOrOpaque(sql, syntax)));
  }

  /** Whether {@link #unforeseenIn} finds something on any database. It needs no connection. */
  boolean mayBeUnforeseen(MappedStatement statement, String sql) {
    return Mentions.mayOverwrite(sql)
        && cache.<Boolean>get(this, sql, () -> readNew(statement, sql));
  }

  private boolean readNew(MappedStatement statement, String sql) {
    List<TableWrites> readings = AnyDatabase.everyReading(sql).toList();
    readings.forEach(read -> early.sent(statement, read, guarded));
    return !guarded.isEmpty()
        && readings.stream()
            .map(read -> unforeseenIn(sql, read))
            .anyMatch(found -> !found.targets.isEmpty() || !found.opaque.isEmpty());
  }

  /**
   * The same for any call of a statement. A tag or a <code>${...}</code> may choose the table,
   * leave out the version's raise, or make an upsert of an INSERT.
   */
  boolean mayBeUnforeseen(
      MappedStatement statement, SqlTemplate template, Supplier<List<Sketch>> sketches) {
    if (template.isStatic()) {
      return mayBeUnforeseen(statement, template.text);
    }
    if (!(template.takesText() || Mentions.namesAnOverwrite(template.text))) {
      return false;
    }
    String head = Mentions.targetsOf(template.text).strip();
    return head.isEmpty()
        || template.mayHoldAnother()
        || !template.fixedStart().strip().startsWith(head)
        || !sketches.get().stream()
            .allMatch(
                sketch ->
                    !sketch.writes().isEmpty()
                        && sketch.writes().stream().allMatch(this::isForeseen));
  }

  private Unforeseen unforeseenIn(String sql, TableWrites read) {
    return new Unforeseen(
        read.writes().stream()
            .filter(write -> write.verb().overwrites() && !raisesByHand(write))
            .map(Target::new)
            .filter(target -> !foreseen().containsKey(target))
            .distinct()
            .toList(),
        String.join(";", read.opaque()),
        sql.indexOf(';') >= 0 && CHANGES_SCHEMA.matcher(sql).find());
  }

  private boolean isForeseen(TableWrite write) {
    return !write.table().isPattern()
        && (write.verb() == Verb.DELETE
            || (write.verb().updates()
                && !raisesByHand(write)
                // XML with no interface may be added with no new survey.
                && (guarded.isEmpty() || foreseen().containsKey(new Target(write)))));
  }

  private boolean raisesByHand(TableWrite write) {
    return write.raised().stream().anyMatch(this::isVersion);
  }

  private boolean isVersion(String column) {
    return guarded.stream().anyMatch(table -> table.hasColumn(column));
  }
}
