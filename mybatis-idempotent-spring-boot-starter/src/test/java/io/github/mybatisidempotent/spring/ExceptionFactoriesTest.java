package io.github.mybatisidempotent.spring;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.spring.InvalidTokenException.Reason;
import org.junit.jupiter.api.Test;

class ExceptionFactoriesTest {
  @Test
  void eachHasTheFactsThatItWasGiven() {
    assertThat(InvalidTokenException.of("form", Reason.USED).reason()).isEqualTo(Reason.USED);
    assertThat(KeyLockedException.of("pay", "7").key()).isEqualTo("7");
    assertThat(KeyLockedException.of("pay", "7").scope()).isEqualTo("pay");
    assertThat(KeyLockLostException.of(true).rolledBack()).isTrue();
    assertThat(RedisUnavailableException.of()).hasMessageContaining("Redis");
  }
}
