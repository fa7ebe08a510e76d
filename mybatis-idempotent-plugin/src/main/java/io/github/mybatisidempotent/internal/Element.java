package io.github.mybatisidempotent.internal;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.internal.dedup.Key;

/**
 * One element's share of a bulk write.
 *
 * @param index its position in the caller's collection
 */
record Element(int index, Call call) {
  ElementArguments arguments() {
    return (ElementArguments) requireNonNull(call.parameter);
  }

  Key key() {
    return requireNonNull(call.key);
  }
}
