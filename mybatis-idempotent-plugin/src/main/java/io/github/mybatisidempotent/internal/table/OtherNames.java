package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.OtherName;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.mybatis.SqlTemplate;
import io.github.mybatisidempotent.internal.sql.Mentions;
import io.github.mybatisidempotent.internal.sql.SqlCache;
import io.github.mybatisidempotent.internal.sql.TableName;
import io.github.mybatisidempotent.internal.sql.TableWrite;
import io.github.mybatisidempotent.internal.sql.TableWrite.Verb;
import io.github.mybatisidempotent.internal.sql.TableWrites;
import io.github.mybatisidempotent.internal.sql.UnsafeSqlException;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/**
 * Refuses to rely on a version while a statement updates the same rows under a name that is not
 * guarded, as through a view or a partition. Its refusals lack the statement's name. Thread-safe.
 *
 * <p>A statement that names its table is held against the guarded call, so that its own calls need
 * no look at the catalog. One whose table only a call can tell is refused at that call.
 */
final class OtherNames {
  private static final Mentions OVERWRITES =
      new Mentions(Stream.of("update", "merge", "replace").map(TableName::parse).toList());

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

  private final List<GuardedTable> guarded;
  private final Supplier<Map<String, List<TableWrite>>> unversionedUpdates;
  private final SqlCache unforeseen = new SqlCache();

  /**
   * The names that statements are known to update without raising a version, each with one such
   * statement.
   */
  private volatile @Nullable Map<Target, String> foreseen;

  OtherNames(
      List<GuardedTable> guarded, Supplier<Map<String, List<TableWrite>>> unversionedUpdates) {
    this.guarded = guarded;
    this.unversionedUpdates = unversionedUpdates;
  }

  /** Checks, for a guarded table, the statements that name their tables. */
  void requireNoneWritten(
      TableName table, Guards guards, MappedStatement statement, SessionConnection connection)
      throws SQLException {
    if (guards.hasNoOtherWriter(table)) {
      return;
    }
    Map<Target, String> others = new LinkedHashMap<>(foreseen());
    others.keySet().removeIf(other -> table.isSpelledAs(other.table));
    if (others.isEmpty()) {
      return;
    }
    List<OtherName> names =
        connection.otherNames(
            statement,
            table.toSql(connection.dialect().syntax()),
            schemas(others.keySet().stream().map(Target::table)));
    for (OtherName name : Objects.requireNonNullElse(names, List.<OtherName>of())) {
      for (Map.Entry<Target, String> other : others.entrySet()) {
        TableName written = other.getKey().table;
        if (name.name().mayBe(written)
            && guards.of(written, connection, statement).guards().isEmpty()
            && other.getKey().isUpdated(statement, connection)) {
          throw refusal(other.getValue(), written, table, name.sure());
        }
      }
    }
    if (names != null) {
      guards.rememberNoOtherWriter(table);
    }
  }

  /**
   * The tables that the SQL updates, and that no statement was known to. It needs no connection.
   */
  List<Target> unforeseenIn(String sql) {
    return Mentions.onlyReads(sql) || !OVERWRITES.in(sql)
        ? List.of()
        : unforeseen.get(this, sql, () -> read(sql));
  }

  private List<Target> read(String sql) {
    try {
      return TableWrites.read(sql).writes().stream()
          .filter(
              write ->
                  (write.verb().updates() || write.verb() == Verb.REPLACE) && !raisesByHand(write))
          .map(Target::new)
          .filter(target -> !foreseen().containsKey(target))
          .distinct()
          .toList();
    } catch (UnsafeSqlException namesNoTable) {
      return List.of();
    }
  }

  /** Checks one of the tables that {@link #unforeseenIn} has found. */
  void requireUnshared(
      Target target, Guards guards, MappedStatement statement, SessionConnection connection)
      throws SQLException {
    TableName written = target.table;
    if (guards.sharesNoRows(written)
        || !target.isUpdated(statement, connection)
        || !guards.of(written, connection, statement).guards().isEmpty()) {
      return;
    }
    List<OtherName> names =
        connection.otherNames(
            statement, written.toString(), schemas(guarded.stream().map(GuardedTable::name)));
    for (OtherName name : Objects.requireNonNullElse(names, List.<OtherName>of())) {
      TableName shared = name.name().isPattern() ? guarded.get(0).name() : name.name();
      if (name.name().isPattern() || !guards.of(shared, connection, statement).guards().isEmpty()) {
        throw refusal("It", written, shared, name.sure());
      }
    }
    if (names != null) {
      guards.rememberSharesNoRows(written);
    }
  }

  /**
   * Whether a call of dynamic SQL may update a table that its sketches do not hold against the
   * guarded calls. A tag or a <code>${...}</code> may choose the table, leave out the version's
   * raise, or make an upsert of an INSERT.
   */
  boolean mayBeUnforeseen(SqlTemplate template, Supplier<List<Sketch>> sketches) {
    if (template.isStatic() || !(template.takesText() || OVERWRITES.in(template.text))) {
      return false;
    }
    String head = Mentions.targetsOf(template.text).strip();
    return head.isEmpty()
        || !template.fixedStart().strip().startsWith(head)
        || !sketches.get().stream()
            .allMatch(
                sketch ->
                    !sketch.writes().isEmpty()
                        && sketch.writes().stream().allMatch(this::isForeseen));
  }

  private boolean isForeseen(TableWrite write) {
    return !write.table().isPattern()
        && (write.verb() == Verb.DELETE || (write.verb().updates() && !raisesByHand(write)));
  }

  private Map<Target, String> foreseen() {
    Map<Target, String> known = foreseen;
    if (known == null) {
      known = new LinkedHashMap<>();
      for (Map.Entry<String, List<TableWrite>> statement : unversionedUpdates.get().entrySet()) {
        for (TableWrite write : statement.getValue()) {
          if (!write.table().isPattern() && !raisesByHand(write)) {
            known.putIfAbsent(new Target(write), statement.getKey());
          }
        }
      }
      foreseen = known;
    }
    return known;
  }

  private boolean raisesByHand(TableWrite write) {
    return write.raised().stream()
        .anyMatch(column -> guarded.stream().anyMatch(table -> table.hasColumn(column)));
  }

  private static Set<String> schemas(Stream<TableName> tables) {
    return tables.flatMap(table -> table.schema().stream()).collect(Collectors.toSet());
  }

  private static InvalidGuardException refusal(
      String writer, TableName written, TableName table, boolean sure) {
    return new InvalidGuardException(
        writer
            + " updates "
            + written
            + " without raising a version, and "
            + (sure
                ? "that is a view, a partition or another name for rows of"
                : "a view whose definition is hidden may lead from there to")
            + " the guarded table "
            + table
            + ". Nothing was written. "
            + (sure ? "" : "Grant SHOW VIEW, so that this can be checked. ")
            + "If it changes those rows, declare "
            + written
            + " in versionedTables, or mark the statement @VersionBumped."
            + " If not, mark it @VersionIgnored, or list its id in versionIgnored.");
  }
}
