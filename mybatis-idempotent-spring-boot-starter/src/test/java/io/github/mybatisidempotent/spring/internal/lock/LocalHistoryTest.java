package io.github.mybatisidempotent.spring.internal.lock;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class LocalHistoryTest {
  private final LocalHistory history = new LocalHistory();

  @Test
  void onlyLaterWorkUnderTheSameNameCounts() {
    history.add("Aa", 10);

    assertThat(history.mayHaveWorkSince("Aa", 10)).isTrue();
    assertThat(history.mayHaveWorkSince("Aa", 11)).isFalse();
    assertThat(history.mayHaveWorkSince("BB", 0)).isFalse();
  }

  @Test
  void forgottenWorkCountsForEveryUnknownName() {
    for (int i = 0; i <= LocalHistory.LIMIT; i++) {
      history.add("key " + i, 10 + i);
    }

    assertThat(history.mayHaveWorkSince("key 0", 10)).isTrue();
    assertThat(history.mayHaveWorkSince("other", 10)).isTrue();
    assertThat(history.mayHaveWorkSince("other", 11)).isFalse();
  }
}
