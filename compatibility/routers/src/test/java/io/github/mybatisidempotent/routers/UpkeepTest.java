package io.github.mybatisidempotent.routers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.github.mybatisidempotent.DedupKey;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.context.ConfigurableApplicationContext;

class UpkeepTest extends RoutedApp {
  @Test
  void startUpStopsAtADatabaseThatLacksTheTables() {
    try (TestDatabase empty = TestDatabase.create(Vendor.MYSQL)) {
      String name = (String) empty.rows("SELECT DATABASE()").get(0).get(0);
      assertThatThrownBy(() -> start(Map.of(MYSQL, db(MYSQL), "other", empty)).close())
          .hasMessageContaining("need the table idempotent_key in the database " + name);
    }
  }

  @Test
  void purgeReachesEveryDatabase() {
    List<String> both = List.of(MYSQL, POSTGRESQL);
    DedupKey key = DedupKey.of("brief", "a").ttl(Duration.ofMillis(1));
    both.forEach(db -> on(db, () -> work.retried(() -> keys.claim(key))));
    both.forEach(db -> assertThat(rows(db, "idempotent_key")).isOne());
    try (ConfigurableApplicationContext purging =
        start(
            Map.of(MYSQL, db(MYSQL), POSTGRESQL, db(POSTGRESQL)),
            "--mybatis-idempotent.purge.interval=100ms")) {
      assertThat(purging.isRunning()).isTrue();
      await().until(() -> both.stream().allMatch(db -> rows(db, "idempotent_key") == 0));
    }
  }
}
