package io.github.mybatisidempotent.internal.transaction;

import java.util.ArrayList;
import java.util.List;

/**
 * What the earlier attempts of a retry failed with, for the last failure to carry as suppressed.
 */
public final class EarlierFailures {
  private static final int MAX_KEPT = 30;

  private final List<Throwable> kept = new ArrayList<>();

  public void add(Throwable failure) {
    if (kept.size() < MAX_KEPT) {
      kept.add(failure);
    }
  }

  public List<Throwable> all() {
    return kept;
  }

  public void addTo(Throwable last) {
    kept.stream().filter(earlier -> earlier != last).forEach(last::addSuppressed);
  }
}
