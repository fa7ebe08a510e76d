package io.github.mybatisidempotent.internal.transaction;

/**
 * Which scopes met a known key at their latest claim. Resends come in runs, as when a queue
 * delivers again, so the next key is likely known too. It only picks the cheaper of two statements,
 * so scopes may share a slot and threads may race.
 */
public final class Resends {
  private final boolean[] latest = new boolean[256];

  public boolean areLikely(String scope) {
    return latest[slot(scope)];
  }

  public void note(String scope, boolean known) {
    if (areLikely(scope) != known) {
      latest[slot(scope)] = known;
    }
  }

  private int slot(String scope) {
    return scope.hashCode() & (latest.length - 1);
  }
}
