package io.github.mybatisidempotent.internal.version;

import io.github.mybatisidempotent.internal.mybatis.BoundValues;
import io.github.mybatisidempotent.internal.mybatis.PluginChain;
import io.github.mybatisidempotent.internal.mybatis.SqlBuilder;
import io.github.mybatisidempotent.internal.sql.VersionedSql;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.ParameterMapping;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.transaction.Transaction;
import org.jspecify.annotations.Nullable;

/** Asks, after a miss, what version a call's row has. It keeps the values that the call bound. */
final class VersionProbe {
  private final MappedStatement statement;
  private final Configuration configuration;
  private final BoundSql bound;
  private final VersionedSql sql;
  private final @Nullable Object[] values;

  VersionProbe(MappedStatement statement, BoundSql bound, VersionedSql sql) {
    this.statement = statement;
    this.configuration = statement.getConfiguration();
    this.bound = bound;
    this.sql = sql;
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
  List<@Nullable Long> run(Transaction transaction) throws SQLException {
    SqlBuilder query =
        new SqlBuilder(configuration, bound.getParameterObject()).text(sql.probe().sql());
    for (int source : sql.probe().sources()) {
      ParameterMapping own = bound.getParameterMappings().get(source);
      query.bind(values[source], own.getTypeHandler(), own.getJavaType(), own.getJdbcType());
    }
    return PluginChain.select(transaction, statement, query, Long.class);
  }
}
