package io.github.mybatisidempotent.spring.internal.advice;

import org.junit.jupiter.api.Nested;

class ProxyCheckTest {
  @Nested
  class OfKeyLocked extends ProxyCheckContract {
    OfKeyLocked() {
      super(Locked.class);
    }
  }

  @Nested
  class OfRequiresToken extends ProxyCheckContract {
    OfRequiresToken() {
      super(WithToken.class);
    }
  }

  @Nested
  class OfRetryOnStale extends ProxyCheckContract {
    OfRetryOnStale() {
      super(Retried.class);
    }
  }
}
