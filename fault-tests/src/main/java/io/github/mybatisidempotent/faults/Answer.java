package io.github.mybatisidempotent.faults;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a client is told.
 *
 * @param applied how many legs this attempt applied; 0 for a duplicate, and where it is not told
 * @param values the ids of the request's rows; for a payment, then the balance that it left
 */
record Answer(int applied, List<Long> values) {
  static final Answer NOTHING = new Answer(0, List.of());
  static final Answer REFUSED = new Answer(-1, List.of());

  static Answer parse(String text) {
    String[] words = text.split(" ", -1);
    return new Answer(
        Integer.parseInt(words[0]), Stream.of(words).skip(1).map(Long::valueOf).toList());
  }

  String text() {
    return applied + values.stream().map(value -> " " + value).collect(Collectors.joining());
  }
}
