package io.github.mybatisidempotent.internal.sql;

/** The tokens from {@code from} up to, and without, {@code to}. */
record Span(int from, int to) {
  static final Span EMPTY = new Span(0, 0);

  boolean isEmpty() {
    return from >= to;
  }

  int length() {
    return to - from;
  }

  int last() {
    return to - 1;
  }
}
