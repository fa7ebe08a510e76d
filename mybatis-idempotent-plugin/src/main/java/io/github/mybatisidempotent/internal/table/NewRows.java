package io.github.mybatisidempotent.internal.table;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.mapper.Property;
import io.github.mybatisidempotent.internal.mapper.PropertyPath;
import io.github.mybatisidempotent.internal.mybatis.BoundValues;
import io.github.mybatisidempotent.internal.mybatis.MyBatisInternals;
import io.github.mybatisidempotent.internal.sql.Fragment;
import io.github.mybatisidempotent.internal.sql.InsertedVersions;
import io.github.mybatisidempotent.internal.sql.InsertedVersions.Row;
import io.github.mybatisidempotent.internal.sql.Splice;
import io.github.mybatisidempotent.internal.sql.Syntax;
import io.github.mybatisidempotent.internal.sql.TableWrite;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.ParameterMapping;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.type.JdbcType;
import org.jspecify.annotations.Nullable;

/**
 * Gives each row that is inserted into a declared table the same version as its object. Immutable.
 */
final class NewRows {
  private static final String VALUE = "_startingVersion";

  private final String sql;
  private final Syntax syntax;
  private final List<TableWrite> writes;
  private final Map<Integer, RowObjects> objects = new HashMap<>();
  private final List<InsertedVersions.Column> columns = new ArrayList<>();
  private final List<Row> rows;

  /** The latest choice of rows, and its SQL. */
  private volatile Map.@Nullable Entry<BitSet, Splice> latest;

  /** {@code declared} has the guard of each such write, by its index. */
  NewRows(String sql, Syntax syntax, List<TableWrite> writes, Map<Integer, Guard> declared) {
    this.sql = sql;
    this.syntax = syntax;
    this.writes = writes;
    declared.forEach(
        (write, guard) -> {
          TableShape shape = guard.shape();
          objects.put(write, new RowObjects(writes.get(write), guard));
          columns.add(
              new InsertedVersions.Column(
                  write,
                  guard.table().column(),
                  shape == null
                      ? -1
                      : shape.columns().indexOf(shape.column(guard.table().column()))));
        });
    rows = InsertedVersions.read(sql, syntax, columns);
  }

  BoundSql start(CallArguments arguments) {
    Configuration configuration = arguments.configuration;
    BoundSql bound = arguments.bound;
    BitSet chosen = new BitSet();
    List<StartingVersion> versions = new ArrayList<>();
    List<StartingVersion> ofNewRows = new ArrayList<>();
    for (int i = 0; i < rows.size(); i++) {
      Row row = rows.get(i);
      Fragment given = row.version();
      boolean literal = given != null && given.sql().matches("\\d{1,18}");
      if (given != null && !literal && !isMissing(given, configuration, bound)) {
        continue;
      }
      RowObjects ofWrite = requireNonNull(objects.get(row.write()));
      Object holder = ofWrite.of(row, i, rows.size(), arguments);
      Property property =
          holder == null
              ? null
              : PropertyPath.property(
                  configuration, holder, ofWrite.table.propertyOf(configuration, holder));
      StartingVersion version =
          new StartingVersion(
              holder, property, literal ? Long.valueOf(requireNonNull(given).sql()) : null);
      if (holder != null && writes.get(row.write()).verb() == TableWrite.Verb.INSERT) {
        ofNewRows.add(version);
      }
      if (!literal) {
        chosen.set(i);
        versions.add(version);
      }
    }
    // With no object to keep in step, a row that leaves out the column takes its default.
    boolean needed =
        versions.stream().anyMatch(version -> version.holder() != null)
            || chosen.stream().anyMatch(i -> rows.get(i).version() != null);
    BoundSql started = needed ? bind(configuration, bound, splice(chosen), versions) : bound;
    if (!ofNewRows.isEmpty()) {
      MyBatisInternals.additionalParameters(started).put(StartingVersion.OF_NEW_ROWS, ofNewRows);
    }
    return started;
  }

  private static boolean isMissing(Fragment given, Configuration configuration, BoundSql bound) {
    return given.form() == Fragment.Form.NULL
        || given.form() == Fragment.Form.DEFAULT
        || (given.placeholders() == 1
            && BoundValues.read(configuration, bound, given.first()) == null);
  }

  private Splice splice(BitSet chosen) {
    Map.Entry<BitSet, Splice> known = latest;
    if (known == null || !known.getKey().equals(chosen)) {
      known = Map.entry(chosen, InsertedVersions.splice(sql, syntax, columns, chosen::get));
      latest = known;
    }
    return known.getValue();
  }

  private static BoundSql bind(
      Configuration configuration, BoundSql bound, Splice splice, List<StartingVersion> versions) {
    List<ParameterMapping> mappings = new ArrayList<>();
    Map<String, Object> values = new HashMap<>();
    for (int source : splice.sources()) {
      if (source == Splice.VERSION) {
        String name = VALUE + values.size();
        values.put(name, versions.get(values.size()));
        mappings.add(
            new ParameterMapping.Builder(configuration, name, StartingVersion.HANDLER)
                .jdbcType(JdbcType.BIGINT)
                .build());
      } else {
        mappings.add(bound.getParameterMappings().get(source));
      }
    }
    BoundSql started = BoundValues.rebind(configuration, bound, splice.sql(), mappings);
    MyBatisInternals.additionalParameters(started).putAll(values);
    return started;
  }
}
