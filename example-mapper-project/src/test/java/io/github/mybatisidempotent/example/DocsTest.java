package io.github.mybatisidempotent.example;

import io.github.mybatisidempotent.fixtures.DocSnippets;
import org.junit.jupiter.api.Test;

class DocsTest {
  @Test
  void javaOnTheExamplePageIsTheExamplesCode() {
    DocSnippets.of("docs/example.md")
        .assertAppearIn("java", "example-mapper-project/src/main/java");
  }
}
