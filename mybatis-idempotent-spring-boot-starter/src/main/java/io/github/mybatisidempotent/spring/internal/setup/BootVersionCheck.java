package io.github.mybatisidempotent.spring.internal.setup;

import io.github.mybatisidempotent.spring.internal.failure.SetupException;
import org.springframework.boot.SpringBootVersion;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.ClassUtils;

/** Stops start-up on a Spring Boot that is too old, before any of our configuration is read. */
final class BootVersionCheck
    implements ApplicationContextInitializer<ConfigurableApplicationContext> {
  /** It came with the minimum. A shaded jar may state no version, or the application's. */
  private static final String NEWEST_NEEDED =
      "org.springframework.boot.sql.init.DatabaseInitializationMode";

  @Override
  public void initialize(ConfigurableApplicationContext context) {
    if (!ClassUtils.isPresent(NEWEST_NEEDED, context.getClassLoader())) {
      throw new SetupException(
          "mybatis-idempotent needs Spring Boot 2.5.1 or later, and this is "
              + SpringBootVersion.getVersion()
              + ".",
          "Upgrade Spring Boot.",
          null);
    }
  }
}
