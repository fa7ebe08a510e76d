package io.github.mybatisidempotent.internal;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.sql.Splice;
import io.github.mybatisidempotent.internal.sql.VersionedSql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.ParameterMapping;
import org.apache.ibatis.mapping.ResultMap;
import org.apache.ibatis.mapping.SqlCommandType;
import org.apache.ibatis.mapping.SqlSource;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.RowBounds;
import org.jspecify.annotations.Nullable;

/** Asks, after a miss, what version a call's row has. It keeps the values that the call bound. */
final class Probe {
  private final Call call;
  private final BoundSql bound;
  private final VersionedSql sql;
  private final Configuration configuration;
  private final @Nullable Object[] values;

  Probe(Call call) {
    this.call = call;
    this.bound = requireNonNull(call.rendered);
    this.sql = requireNonNull(call.versioned);
    this.configuration = call.statement.getConfiguration();
    this.values = new Object[sql.placeholders()];
    for (int source : sql.probe().sources()) {
      values[source] = BoundValues.read(configuration, bound, source);
    }
  }

  /** Whether the call's arguments still pick the row that they picked then. */
  boolean sameRow() {
    return IntStream.of(sql.whereSources())
        .allMatch(
            i -> Objects.deepEquals(values[i], BoundValues.readAgain(configuration, bound, i)));
  }

  /** Returns the version of each row that the method's own WHERE matches; null for a NULL. */
  List<@Nullable Long> run(Executor executor) throws SQLException {
    Splice probe = sql.probe();
    List<ParameterMapping> mappings = new ArrayList<>();
    Map<String, @Nullable Object> frozen = new HashMap<>();
    for (int source : probe.sources()) {
      ParameterMapping own = bound.getParameterMappings().get(source);
      String name = "_probe" + source;
      mappings.add(
          new ParameterMapping.Builder(configuration, name, own.getTypeHandler())
              .javaType(own.getJavaType())
              .jdbcType(own.getJdbcType())
              .build());
      frozen.put(name, values[source]);
    }
    SqlSource source =
        parameter -> {
          BoundSql select = new BoundSql(configuration, probe.sql(), mappings, parameter);
          select.getAdditionalParameters().putAll(frozen);
          return select;
        };
    // The same id, so that other plugins apply the rules that they applied to the write.
    String id = call.statement.getId();
    MappedStatement select =
        new MappedStatement.Builder(configuration, id, source, SqlCommandType.SELECT)
            .resultMaps(
                List.of(new ResultMap.Builder(configuration, id, Long.class, List.of()).build()))
            .timeout(call.statement.getTimeout())
            .flushCacheRequired(true)
            .build();
    return executor.query(select, call.parameter, RowBounds.DEFAULT, Executor.NO_RESULT_HANDLER);
  }
}
