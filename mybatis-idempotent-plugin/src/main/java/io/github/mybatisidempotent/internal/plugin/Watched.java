package io.github.mybatisidempotent.internal.plugin;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.mybatis.DerivedStatement;
import io.github.mybatisidempotent.internal.mybatis.EarlyKey;
import io.github.mybatisidempotent.internal.mybatis.FlexSql;
import io.github.mybatisidempotent.internal.mybatis.SpareStatements;
import io.github.mybatisidempotent.internal.mybatis.StatementIds;
import io.github.mybatisidempotent.internal.table.CallCheck;
import io.github.mybatisidempotent.internal.table.Watch;
import io.github.mybatisidempotent.internal.version.KeyReview;
import io.github.mybatisidempotent.internal.version.ObjectKey;
import io.github.mybatisidempotent.internal.version.VersionRule;
import io.github.mybatisidempotent.internal.write.Plan;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.SqlSource;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/**
 * One unannotated statement, and what its calls need if they write a guarded table. Thread-safe.
 */
final class Watched {
  private record Checked(CallCheck check, Plan plan) {}

  final SqlSource source;

  /** Null if it cannot write one. */
  final @Nullable Watch watch;

  /** Whether it may write any table at all. */
  final boolean mayWrite;

  /** They keep their own key generator, and tell nobody when they have run. */
  final SpareStatements statements = new SpareStatements(DerivedStatement::unchecked);

  private final String name;

  /**
   * By the version's column and path, and the object's and table's keys, of which a statement has
   * only a few.
   */
  private final Map<List<Object>, Plan> plans = new ConcurrentHashMap<>();

  private volatile @Nullable Checked latest;
  private volatile @Nullable MappedStatement ofFlex;
  private volatile @Nullable EarlyKey earlyKey;

  Watched(MappedStatement statement, @Nullable Watch watch, boolean mayWrite) {
    this.mayWrite = mayWrite;
    source = statement.getSqlSource();
    name = StatementIds.nameOf(statement.getId());
    this.watch = watch;
  }

  /** The plan that the statement would have with {@code @VersionGuarded}. */
  Plan plan(CallCheck check, Configuration configuration) {
    Checked known = latest;
    if (known == null || known.check != check) {
      String column = check.held.column();
      ObjectKey key = check.held.objectKey();
      KeyReview review = check.held.review();
      Plan plan =
          plans.computeIfAbsent(
              List.of(
                  column,
                  check.path == null ? "" : check.path.text,
                  Optional.ofNullable(key),
                  Optional.ofNullable(review).map(KeyReview::assumed)),
              unused ->
                  new Plan(
                      name,
                      VersionRule.checking(column, check.path, key, review, configuration),
                      null,
                      null));
      known = new Checked(check, plan);
      latest = known;
    }
    return known.plan;
  }

  /** The statement with mappings for the values that MyBatis-Flex would bind by itself. */
  MappedStatement withMappings(MappedStatement statement) {
    MappedStatement known = statement.getSqlSource() == source ? ofFlex : null;
    if (known == null) {
      known = FlexSql.around(statement);
      ofFlex = statement.getSqlSource() == source ? known : ofFlex;
    }
    return known;
  }

  EarlyKey earlyKey(MappedStatement statement) {
    EarlyKey known = earlyKey;
    if (known == null || !known.isOf(statement)) {
      known = new EarlyKey(statement);
      earlyKey = known;
    }
    return known;
  }

  InvalidGuardException refusal(RuntimeException problem) {
    return StatementIds.refusal(name, problem);
  }
}
