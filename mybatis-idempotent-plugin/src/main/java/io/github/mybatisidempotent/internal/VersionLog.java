package io.github.mybatisidempotent.internal;

import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/**
 * The versions that a transaction has raised. After a rollback an object that kept its new version
 * would match a rival's next write and overwrite it. Objects are held weakly.
 */
final class VersionLog {
  private static final int FIRST_PRUNE = 1024;

  private static final class Raise extends WeakReference<Object> {
    final long position;
    final long from;
    final VersionType type;
    final Property property;
    @Nullable Raise previous;

    Raise(Object holder, Property property, Version version, long position) {
      super(holder);
      this.position = position;
      this.from = version.expected();
      this.type = version.type();
      this.property = property;
    }
  }

  private @Nullable Raise latest;
  private long position;
  private long pruneAt = FIRST_PRUNE;

  void add(Version version) {
    if (version.holder() == null || version.property() == null) {
      return;
    }
    Raise raise = new Raise(version.holder(), version.property(), version, position++);
    raise.previous = latest;
    latest = raise;
    if (position >= pruneAt) {
      pruneAt = position + Math.max(FIRST_PRUNE, dropCollectedBefore(raise));
    }
  }

  long position() {
    return position;
  }

  /** Restores, latest first, every version raised at or after the position. */
  void undoFrom(long start) {
    while (latest != null && latest.position >= start) {
      Raise raise = latest;
      latest = raise.previous;
      new Version(raise.from, raise.type, raise.get(), raise.property).restore();
    }
  }

  void forget() {
    latest = null;
  }

  /** Returns how many are left. */
  private static int dropCollectedBefore(Raise newest) {
    int kept = 0;
    for (Raise raise = newest; raise != null; raise = raise.previous) {
      while (raise.previous != null && raise.previous.refersTo(null)) {
        raise.previous = raise.previous.previous;
      }
      kept++;
    }
    return kept;
  }
}
