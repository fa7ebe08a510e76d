package io.github.mybatisidempotent.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.springframework.transaction.annotation.Propagation.REQUIRED;

import io.github.mybatisidempotent.fixtures.Vendor;
import io.github.mybatisidempotent.spring.KeyLocked;
import io.github.mybatisidempotent.spring.RetryOnStale;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import javax.annotation.PostConstruct;
import javax.transaction.Transactional;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.builder.SpringApplicationBuilder;

/** The annotations that applications on Spring Boot 2 have in place of jakarta's. */
class JavaxTest extends RunningApp {
  static class Apart {
    @RetryOnStale
    @Transactional(Transactional.TxType.REQUIRES_NEW)
    public void run(Runnable work) {
      work.run();
    }
  }

  static class Initializer {
    @PostConstruct
    @KeyLocked(key = "1")
    public void run() {}
  }

  @Override
  Vendor vendor() {
    return Vendor.H2;
  }

  @Override
  SpringApplicationBuilder customize(SpringApplicationBuilder app) {
    return app.sources(Apart.class);
  }

  @Test
  void newTransactionIsRetriedInsideItsCallers() {
    assumeTrue(SpringBootVersion.getVersion().startsWith("2."));
    Queue<Account> attempts = new ArrayDeque<>(List.of(stale(1), accounts.find(1).add(1)));

    rolledBack(
        REQUIRED, () -> context.getBean(Apart.class).run(() -> accounts.save(attempts.remove())));

    assertThat(points(1)).isEqualTo(101);
  }

  @Test
  void lockOnALifecycleCallbackStopsStartUp() {
    assertThat(Apps.failureReport(Apps.app(db, Initializer.class)))
        .contains("without the bean's proxy");
  }
}
