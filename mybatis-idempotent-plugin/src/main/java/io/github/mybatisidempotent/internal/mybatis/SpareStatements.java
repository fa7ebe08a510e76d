package io.github.mybatisidempotent.internal.mybatis;

import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Function;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/** Deriving a statement costs as much as a whole call, so each is used again. Thread-safe. */
public final class SpareStatements {
  private static final int SPARES = 8;

  private final AtomicReferenceArray<@Nullable DerivedStatement> spares =
      new AtomicReferenceArray<>(SPARES);
  private final Function<MappedStatement, DerivedStatement> derive;

  public SpareStatements(Function<MappedStatement, DerivedStatement> derive) {
    this.derive = derive;
  }

  public DerivedStatement borrow(MappedStatement original) {
    for (int i = 0; i < SPARES; i++) {
      DerivedStatement spare = spares.get(i);
      if (spare != null && spare.original == original && spares.compareAndSet(i, spare, null)) {
        return spare;
      }
    }
    return derive.apply(original);
  }

  public void giveBack(DerivedStatement statement) {
    for (int i = 0; i < SPARES; i++) {
      DerivedStatement spare = spares.get(i);
      // Another plugin may hand us a new original for each call; the latest replaces the others.
      if (spare == null || spare.original != statement.original) {
        spares.lazySet(i, statement);
        return;
      }
    }
  }
}
