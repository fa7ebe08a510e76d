package io.github.mybatisidempotent.internal.table;

/** What a statement's writes of a guarded table get, from the weakest to the strongest. */
public enum Treatment {
  EXEMPT,
  RAISED,
  CHECKED;

  Treatment stronger(Treatment other) {
    return compareTo(other) >= 0 ? this : other;
  }
}
