package io.github.mybatisidempotent.internal;

import io.github.mybatisidempotent.InvalidGuardException;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/** What one annotated method needs. Thread-safe. */
final class Plan {
  private static final int SPARES = 8;

  /** The mapper and method, for messages. */
  final String name;

  final @Nullable VersionRule version;
  final @Nullable DedupRule dedup;

  /** Null if {@link GuardedWrite} runs the calls. */
  final @Nullable Scheme scheme;

  /** Deriving a statement costs as much as a whole call, so each is used again by later calls. */
  private final AtomicReferenceArray<@Nullable DerivedStatement> spares =
      new AtomicReferenceArray<>(SPARES);

  Plan(
      String name,
      @Nullable VersionRule version,
      @Nullable DedupRule dedup,
      @Nullable Scheme scheme) {
    this.name = name;
    this.version = version;
    this.dedup = dedup;
    this.scheme = scheme;
  }

  /** For a statement whose keys have been claimed already. */
  Plan withoutKey() {
    return new Plan(name, version, null, null);
  }

  DerivedStatement borrow(MappedStatement original) {
    for (int i = 0; i < SPARES; i++) {
      DerivedStatement spare = spares.get(i);
      if (spare != null && spare.original == original && spares.compareAndSet(i, spare, null)) {
        return spare;
      }
    }
    return DerivedStatement.forSingleCalls(original, version != null);
  }

  void giveBack(DerivedStatement statement) {
    for (int i = 0; i < SPARES; i++) {
      DerivedStatement spare = spares.get(i);
      // Another plugin may hand us a new original for each call; the latest replaces the others.
      if (spare == null || spare.original != statement.original) {
        spares.lazySet(i, statement);
        return;
      }
    }
  }

  /** Puts the method's name before a message from code that does not know it. */
  InvalidGuardException refusal(RuntimeException problem) {
    return new InvalidGuardException(name + ": " + problem.getMessage(), problem.getCause());
  }

  InvalidGuardException refusal(String problem) {
    return new InvalidGuardException(name + ": " + problem);
  }
}
