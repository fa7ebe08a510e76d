package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.mybatis.BoundValues;
import io.github.mybatisidempotent.internal.mybatis.FlexSql;
import io.github.mybatisidempotent.internal.sql.Mentions;
import io.github.mybatisidempotent.internal.sql.Raises;
import io.github.mybatisidempotent.internal.sql.Raises.Raise;
import io.github.mybatisidempotent.internal.sql.Splice;
import io.github.mybatisidempotent.internal.sql.Syntax;
import io.github.mybatisidempotent.internal.sql.TableWrite;
import io.github.mybatisidempotent.internal.sql.TableWrite.Verb;
import io.github.mybatisidempotent.internal.sql.TableWrites;
import io.github.mybatisidempotent.internal.sql.UnsafeSqlException;
import io.github.mybatisidempotent.internal.sql.VersionedSql;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.ParameterMapping;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/** One text of SQL on one database, and what its guarded tables ask of it. Thread-safe. */
final class TableSql {
  private static final String OR_IGNORE =
      " If it needs no version, mark it @VersionIgnored, or list its id in versionIgnored.";

  /** A write, and one guard of its table. */
  record Guarded(int index, TableWrite write, Guard guard) {}

  final List<Guarded> guarded = new ArrayList<>();

  /** Whether its names will mean the same at a later call. */
  final boolean lasting;

  private final String sql;
  private final Syntax syntax;
  private final TableWrites read;
  private volatile @Nullable Rewrite rewrite;

  /** The id of the statement that the coverage last had it from. */
  private volatile String observedFor = "";

  private record Rewrite(
      @Nullable VersionedSql own, @Nullable Splice raised, @Nullable NewRows rows) {}

  TableSql(
      String sql,
      Mentions mentions,
      Guards guards,
      Namesakes namesakes,
      SessionConnection connection,
      MappedStatement statement)
      throws SQLException {
    this.sql = sql;
    syntax = connection.dialect().syntax();
    read = read(sql, mentions, text -> TableWrites.read(text, syntax));
    boolean allLast = true;
    for (int i = 0; i < read.writes().size(); i++) {
      TableWrite write = read.writes().get(i);
      Guards.Found found = guards.of(write.table(), connection, statement);
      allLast &= found.lasting();
      if (write.verb().overwrites()
          && found.namesakes().stream()
              .anyMatch(table -> write.raised().stream().noneMatch(table::hasColumn))
          && new UnraisedWrites.Target(write).isUpdated(statement, connection)) {
        namesakes.beforeUpdate(write.table());
      }
      for (Guard guard : found.guards()) {
        TableShape shape = guard.shape();
        if (write.verb() == Verb.REPLACE) {
          throw replaces(write);
        }
        if (shape == null
            || write.onlyIfItHas().isEmpty()
            || write.onlyIfItHas().stream().anyMatch(column -> shape.column(column) != null)) {
          guarded.add(new Guarded(i, write, guard));
        }
      }
    }
    lasting = allLast;
  }

  /** Refuses SQL that names a guarded table, and whose writes cannot be seen. */
  static TableWrites read(String sql, Mentions mentions, Function<String, TableWrites> reader) {
    try {
      TableWrites read = reader.apply(sql);
      if (read.opaque().stream().anyMatch(mentions::in)) {
        throw opaque("a guarded table", "Write a plain UPDATE.");
      }
      return read;
    } catch (UnsafeSqlException e) {
      if (!Mentions.namesAWrite(sql)) {
        return new TableWrites(List.of(), List.of(), 0);
      }
      throw new InvalidGuardException(
          "Its SQL names a guarded table, and cannot be read: " + e.getMessage() + OR_IGNORE, e);
    }
  }

  static InvalidGuardException opaque(String what, String fix) {
    return new InvalidGuardException(
        "Its SQL may update "
            + what
            + " in a way that cannot be read, so no version can be raised. "
            + fix
            + OR_IGNORE);
  }

  static InvalidGuardException replaces(TableWrite write) {
    return new InvalidGuardException(
        "It replaces whole rows of the guarded table "
            + write.table()
            + ", which would set their versions back."
            + " Use an upsert or @UniqueInsert; for a data import, mark it @VersionIgnored, or list its id in versionIgnored.");
  }

  /** The UPDATEs and DELETEs of declared tables. */
  Stream<Guarded> checkable() {
    return guarded.stream()
        .filter(
            each ->
                each.guard.table().declared()
                    && (each.write.verb() == Verb.UPDATE || each.write.verb() == Verb.DELETE));
  }

  /**
   * Its {@link #checkable} writes that a key picks only in the table to which another plugin has
   * led them, each with that table's guard.
   */
  List<Guarded> pickedOnlyIn(TableSql sent) {
    List<Guarded> picked = new ArrayList<>();
    for (Guarded own : checkable().toList()) {
      for (Guarded real : sent.guarded) {
        if (real.index == own.index
            && !real.write.table().equals(own.write.table())
            && real.guard.isPickedByKey(real.write)
            && !own.guard.isPickedByKey(own.write)) {
          picked.add(
              new Guarded(own.index, own.write, new Guard(own.guard.table(), real.guard.shape())));
        }
      }
    }
    return picked;
  }

  /** Whether a write leaves a version as it was. */
  Optional<Guarded> unraised() {
    return guarded.stream()
        .filter(
            each ->
                each.write.verb().updates()
                    && each.write.raised().stream().noneMatch(each.guard.table()::hasColumn))
        .findFirst();
  }

  /** Notes for the coverage that a statement sends it unchecked. */
  void observe(MappedStatement statement, Findings findings) {
    if (!observedFor.equals(statement.getId())) {
      observedFor = statement.getId();
      for (Guarded each : guarded) {
        if (each.write.verb().updates() || each.write.verb() == Verb.DELETE) {
          findings.observe(
              statement,
              each.guard.table(),
              each.write.verb().updates() ? Treatment.RAISED : Treatment.EXEMPT);
        }
      }
    }
  }

  void requireValues(BoundSql bound) {
    BoundValues.requireCount(bound, read.placeholders(), "Its SQL");
  }

  /**
   * Raises the versions of the rows that it updates, and gives new rows theirs.
   *
   * @param own the write of a version annotation, which is left as it is
   * @param prepared false if it is sent in a way that can bind no version of a new row
   */
  BoundSql protect(
      MappedStatement statement,
      BoundSql bound,
      @Nullable VersionedSql own,
      boolean prepared,
      Findings findings) {
    Configuration configuration = statement.getConfiguration();
    Rewrite known = rewrite;
    if (known == null || known.own != own) {
      known = plan(own);
      rewrite = known;
    }
    BoundSql result = bound;
    if (known.raised != null) {
      result = FlexSql.withMappings(configuration, bound);
      List<ParameterMapping> mappings = result.getParameterMappings();
      int[] sources = known.raised.sources();
      if (sources.length < read.placeholders()) {
        requireValues(result);
        mappings = Arrays.stream(sources).mapToObj(mappings::get).toList();
      }
      result =
          BoundValues.rebind(configuration, result, known.raised.sql(), new ArrayList<>(mappings));
    }
    if (known.rows != null && prepared) {
      if (known.raised == null) {
        result = FlexSql.withMappings(configuration, bound);
        requireValues(result);
      }
      result = known.rows.start(new CallArguments(statement, result, findings));
    }
    return result;
  }

  private Rewrite plan(@Nullable VersionedSql own) {
    List<Raise> raises = new ArrayList<>();
    Map<Integer, Guard> inserted = new TreeMap<>();
    for (Guarded each : guarded) {
      TableWrite write = each.write;
      boolean isOwn =
          own != null
              && write.table().toString().equals(own.table())
              && write.raised().stream()
                  .anyMatch(
                      column -> ColumnNames.bare(column).equals(ColumnNames.bare(own.column())));
      if (write.verb().updates() && !isOwn) {
        raises.add(new Raise(each.index, each.guard.table().column()));
      }
      if (write.verb().inserts() && each.guard.table().declared()) {
        inserted.putIfAbsent(each.index, each.guard);
      }
    }
    Splice raised = raises.isEmpty() ? null : Raises.splice(sql, syntax, raises);
    return new Rewrite(
        own,
        raised,
        inserted.isEmpty()
            ? null
            : new NewRows(raised == null ? sql : raised.sql(), syntax, read.writes(), inserted));
  }
}
