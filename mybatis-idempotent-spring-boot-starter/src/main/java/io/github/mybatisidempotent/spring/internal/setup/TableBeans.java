package io.github.mybatisidempotent.spring.internal.setup;

import io.github.mybatisidempotent.spring.internal.tables.KeyTables;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Lends the installed plugins' tables to the service annotations. */
@Configuration(proxyBeanMethods = false)
public final class TableBeans {
  private TableBeans() {}

  @Bean
  static KeyTables idempotentKeyTables(PluginInstaller installer) {
    return new KeyTables(installer::install, installer.properties.checkTable());
  }
}
