package io.github.mybatisidempotent.spring.internal.setup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.mock;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.spring.IdempotentAutoConfiguration;
import org.apache.ibatis.annotations.Insert;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class MockedMapperTest {
  interface Orders {
    @DedupInsert(scope = "order", key = "requestId")
    @Insert("INSERT INTO orders VALUES (#{requestId})")
    int create(String requestId);
  }

  @Test
  void mockMayStandInForAnAnnotatedMapper() {
    new ApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(IdempotentAutoConfiguration.class))
        .withBean(Orders.class, () -> mock(Orders.class))
        .run(context -> assertThat(context).hasNotFailed());
  }
}
