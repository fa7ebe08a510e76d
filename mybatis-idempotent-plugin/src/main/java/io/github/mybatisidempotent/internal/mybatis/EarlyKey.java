package io.github.mybatisidempotent.internal.mybatis;

import java.sql.Statement;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.executor.keygen.KeyGenerator;
import org.apache.ibatis.executor.keygen.SelectKeyGenerator;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/**
 * Runs the {@code selectKey} that comes before a statement ahead of MyBatis, so that SQL which
 * depends on its result can be read before it is sent. Immutable.
 */
public final class EarlyKey {
  private final MappedStatement original;
  private final KeyGenerator generator;
  private final MappedStatement rest;

  public EarlyKey(MappedStatement original) {
    this.original = original;
    generator = original.getKeyGenerator();
    rest =
        DerivedStatement.copy(
            original,
            original.getSqlSource(),
            builder ->
                builder
                    .statementType(original.getStatementType())
                    .keyGenerator(new OnlyAfter(generator)));
  }

  public boolean isOf(MappedStatement statement) {
    return statement == original
        && statement.getKeyGenerator() == generator
        && statement.getSqlSource() == rest.getSqlSource();
  }

  /** Returns the statement that is left to run. */
  public MappedStatement run(Executor executor, @Nullable Object parameter) {
    generator.processBefore(executor, original, null, parameter);
    return rest;
  }

  /** Whether nothing that the statement's SQL depends on is yet to run. */
  public static boolean hasRunFor(MappedStatement statement) {
    return statement.getKeyGenerator() instanceof OnlyAfter;
  }

  /** For SQL that is not prepared, MyBatis calls a generator only if it is of this kind. */
  private static final class OnlyAfter extends SelectKeyGenerator {
    private final KeyGenerator generator;

    OnlyAfter(KeyGenerator generator) {
      super(null, false);
      this.generator = generator;
    }

    @Override
    public void processAfter(
        Executor executor, MappedStatement ms, Statement jdbc, Object parameter) {
      generator.processAfter(executor, ms, jdbc, parameter);
    }
  }
}
