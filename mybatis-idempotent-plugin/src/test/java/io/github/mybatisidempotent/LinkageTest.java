package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.fixtures.Linkage;
import org.junit.jupiter.api.Test;

class LinkageTest {
  @Test
  void everyMyBatisMethodThatThePluginCallsExists() throws Exception {
    assertThat(Linkage.missingFrom(IdempotentInterceptor.class)).isEmpty();
  }
}
