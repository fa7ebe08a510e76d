package io.github.mybatisidempotent.spring.internal.setup;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.springframework.boot.Banner;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.sql.init.DatabaseInitializationMode;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.core.io.DefaultResourceLoader;

class BootVersionCheckTest {
  @Test
  void olderBootStopsStartUpAndIsToldTheMinimum() {
    SpringApplicationBuilder app =
        new SpringApplicationBuilder(Object.class)
            .bannerMode(Banner.Mode.OFF)
            .resourceLoader(
                new DefaultResourceLoader(
                    new FilteredClassLoader(DatabaseInitializationMode.class)));

    assertThatThrownBy(app::run).hasMessageContaining("Spring Boot 2.5.1 or later");
  }
}
