package io.github.mybatisidempotent.spring.internal.setup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.fixtures.DocSnippets;
import io.github.mybatisidempotent.internal.dedup.DedupTable;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.springframework.mock.env.MockEnvironment;
import org.yaml.snakeyaml.Yaml;

class IdempotentPropertiesTest {
  private static final DocSnippets PAGE = DocSnippets.of("docs/reference/spring.md");

  @Test
  void documentedSettingsAreTheDefaults() throws IOException {
    Properties documented = new Properties();
    documented.load(new StringReader(PAGE.block("properties", "purge.interval")));
    MockEnvironment environment = new MockEnvironment();
    documented
        .stringPropertyNames()
        .forEach(name -> environment.setProperty(name, documented.getProperty(name)));

    assertThat(IdempotentProperties.of(environment))
        .isEqualTo(with("dedup-table", DedupTable.DEFAULT_NAME));
  }

  @Test
  void everyPropertyIsDescribedForIdesAndOnThePage() throws IOException {
    // The starter's own, since Boot's jars have a file of that name too.
    URL starter = IdempotentProperties.class.getProtectionDomain().getCodeSource().getLocation();
    Map<String, List<Map<String, Object>>> parsed;
    try (URLClassLoader alone = new URLClassLoader(new URL[] {starter}, null);
        InputStream metadata =
            alone.getResourceAsStream("META-INF/spring-configuration-metadata.json")) {
      parsed = new Yaml().load(metadata);
    }

    assertThat(parsed.get("properties"))
        // Actuator gives each endpoint the same few.
        .filteredOn(property -> !property.get("name").toString().startsWith("management."))
        .isNotEmpty()
        .allSatisfy(
            property -> {
              assertThat(property).containsKey("description");
              assertThat(PAGE.text()).contains(property.get("name") + "=");
            });
  }

  @Test
  void intervalWithoutAUnitIsInSeconds() {
    assertThat(with("purge.interval", "90").purge().interval()).hasSeconds(90);
  }

  @Test
  void badValuesAreRefusedWithTheirCause() {
    assertThatThrownBy(() -> with("purge.interval", "0"))
        .rootCause()
        .hasMessageContaining("purge.enabled=false");
    assertThatThrownBy(() -> with("dedup-table", "my keys"))
        .rootCause()
        .hasMessageContaining("not an identifier");
  }

  private static IdempotentProperties with(String name, String value) {
    return IdempotentProperties.of(
        new MockEnvironment().withProperty("mybatis-idempotent." + name, value));
  }
}
