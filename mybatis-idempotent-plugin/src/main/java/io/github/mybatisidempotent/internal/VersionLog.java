package io.github.mybatisidempotent.internal;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;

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

    Raise(Object holder, Property property, Version version, long position) {
      super(holder);
      this.position = position;
      this.from = version.expected();
      this.type = version.type();
      this.property = property;
    }
  }

  private final List<Raise> raises = new ArrayList<>();
  private long position;
  private int pruneAt = FIRST_PRUNE;

  void add(Version version) {
    if (version.holder() == null || version.property() == null) {
      return;
    }
    if (raises.size() >= pruneAt) {
      raises.removeIf(raise -> raise.refersTo(null));
      pruneAt = Math.max(FIRST_PRUNE, 2 * raises.size());
    }
    raises.add(new Raise(version.holder(), version.property(), version, position++));
  }

  long position() {
    return position;
  }

  /** Restores, latest first, every version raised at or after the position. */
  void undoFrom(long start) {
    for (int i = raises.size() - 1; i >= 0 && raises.get(i).position >= start; i--) {
      Raise raise = raises.remove(i);
      new Version(raise.from, raise.type, raise.get(), raise.property).restore();
    }
  }

  void forget() {
    raises.clear();
  }
}
