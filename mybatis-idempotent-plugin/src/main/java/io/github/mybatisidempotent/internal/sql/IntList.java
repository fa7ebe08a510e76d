package io.github.mybatisidempotent.internal.sql;

import java.util.Arrays;

/** A growing list of ints, without boxing. */
final class IntList {
  private int[] values;
  private int size;

  IntList(int capacity) {
    values = new int[capacity];
  }

  void add(int value) {
    if (size == values.length) {
      values = Arrays.copyOf(values, size + size / 2 + 8);
    }
    values[size++] = value;
  }

  int get(int index) {
    return values[index];
  }

  void set(int index, int value) {
    values[index] = value;
  }

  int removeLast() {
    return values[--size];
  }

  int size() {
    return size;
  }

  /** How many values are less than {@code value}. The list must be strictly ascending. */
  int countBelow(int value) {
    int found = Arrays.binarySearch(values, 0, size, value);
    return found < 0 ? -found - 1 : found;
  }

  int[] toArray() {
    return Arrays.copyOf(values, size);
  }
}
