package io.github.mybatisidempotent.spring.internal.lock;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.Vendor;
import io.github.mybatisidempotent.spring.KeyLockedException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class KeyLockedRaceTest {
  private static final int THREADS = 16;
  private static final int CALLS = 10;

  @ParameterizedTest
  @EnumSource(Vendor.class)
  void readChangeWriteLosesNothing(Vendor vendor) {
    try (LockApp app = new LockApp(vendor)) {
      AtomicInteger applied = new AtomicInteger();
      Race.run(
          THREADS,
          thread -> {
            for (int i = 0; i < CALLS; i++) {
              app.service.waiting(1, app::addPoint);
              app.transaction.executeWithoutResult(
                  enclosing -> app.service.waiting(1, app::addPoint));
              try {
                app.service.atOnce(1, app::addPoint);
                applied.incrementAndGet();
              } catch (KeyLockedException refused) {
                assertThat(refused.key()).isEqualTo("1");
              }
              Race.progress();
            }
          });

      assertThat(app.accounts.points()).isEqualTo(2 * THREADS * CALLS + applied.get());
      assertThat(app.entriesInMemory()).isZero();
    }
  }
}
