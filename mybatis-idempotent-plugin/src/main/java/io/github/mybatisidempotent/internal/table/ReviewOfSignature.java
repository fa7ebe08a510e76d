package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.dialect.TableShape.UniqueIndex;
import io.github.mybatisidempotent.internal.mybatis.RenderedStatement;
import io.github.mybatisidempotent.internal.sql.TableWrite;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.version.ObjectKey;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/** For a method whose plan comes from its parameter types. */
final class ReviewOfSignature extends Review {
  private final TableWrite write;
  private final Arguments arguments;
  private final Map<List<UniqueIndex>, Optional<ObjectKey>> byKeys = new ConcurrentHashMap<>();

  ReviewOfSignature(
      TableWrite write, Guard guard, Arguments arguments, String holder, Findings findings) {
    super(guard, holder, findings);
    this.write = write;
    this.arguments = arguments;
  }

  @Override
  public @Nullable ObjectKey find(
      TableShape table,
      MappedStatement statement,
      RenderedStatement own,
      SessionConnection connection) {
    return byKeys
        .computeIfAbsent(
            table.keys(), unused -> Optional.ofNullable(doubt(write, table, arguments)))
        .orElse(null);
  }
}
