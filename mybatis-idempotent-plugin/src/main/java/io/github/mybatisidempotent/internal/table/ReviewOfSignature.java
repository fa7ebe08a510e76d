package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.dialect.TableShape.UniqueIndex;
import io.github.mybatisidempotent.internal.mybatis.RenderedStatement;
import io.github.mybatisidempotent.internal.sql.TableWrite;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.version.KeyReview;
import io.github.mybatisidempotent.internal.version.ObjectKey;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/** Asks {@link OwnRow} again for a method whose plan comes from its parameter types. */
final class ReviewOfSignature implements KeyReview {
  private final TableWrite write;
  private final Guard guard;
  private final Arguments arguments;
  private final String holder;
  private final Entities entities;
  private final Map<List<UniqueIndex>, Optional<ObjectKey>> byKeys = new ConcurrentHashMap<>();

  ReviewOfSignature(
      TableWrite write, Guard guard, Arguments arguments, String holder, Entities entities) {
    this.write = write;
    this.guard = guard;
    this.arguments = arguments;
    this.holder = holder;
    this.entities = entities;
  }

  @Override
  public List<UniqueIndex> assumed() {
    return guard.indexes();
  }

  @Override
  public @Nullable ObjectKey find(
      TableShape table,
      MappedStatement statement,
      RenderedStatement own,
      SessionConnection connection) {
    Guard real = new Guard(guard.table(), table);
    return byKeys
        .computeIfAbsent(
            table.keys(),
            unused ->
                Optional.ofNullable(new OwnRow(write, real, arguments, entities, holder).doubt()))
        .orElse(null);
  }
}
