package io.github.mybatisidempotent.sharding;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.github.mybatisidempotent.InvalidGuardException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.mybatis.spring.mapper.MapperFactoryBean;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.transaction.support.TransactionTemplate;

/** The starter, on ShardingSphere's driver behind Boot's own pool. */
class SpringBootTest extends OnShards {
  @EnableAutoConfiguration
  static class App {
    @Bean
    MapperFactoryBean<Shop> shop(SqlSessionFactory factory) {
      MapperFactoryBean<Shop> mapper = new MapperFactoryBean<>(Shop.class);
      mapper.setSqlSessionFactory(factory);
      return mapper;
    }
  }

  @Test
  void keysAreRoutedCheckedAndPurged(@TempDir Path folder) throws IOException {
    Path yaml = Files.writeString(folder.resolve("shop.yaml"), cluster.withAddresses(yaml()));
    try (ConfigurableApplicationContext app =
        new SpringApplicationBuilder(App.class)
            .properties(
                "spring.main.banner-mode=off",
                "logging.level.root=warn",
                "spring.datasource.driver-class-name=org.apache.shardingsphere.driver.ShardingSphereDriver",
                "spring.datasource.url=jdbc:shardingsphere:absolutepath:" + yaml,
                "mybatis-idempotent.purge.interval=1s")
            .run()) {
      Shop mapper = app.getBean(Shop.class);
      TransactionTemplate transactions = app.getBean(TransactionTemplate.class);

      transactions.executeWithoutResult(status -> mapper.createAll(orders(2)));
      assertThat(mapper.create(new Order(1, "r1"))).isZero();
      assertThatThrownBy(
              () ->
                  transactions.executeWithoutResult(
                      status ->
                          assertThatThrownBy(() -> mapper.shardedByAmount(new Order(1, "a")))
                              .isInstanceOf(InvalidGuardException.class)))
          .hasMessageContaining("cannot commit");
      assertOrdersWithKeys(1, 1);

      cluster.onEach("UPDATE " + KEYS + " SET expires_at = 1");
      await().until(() -> cluster.count(KEYS).equals(List.of(0L, 0L)));
    }
  }
}
