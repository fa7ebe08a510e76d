package io.github.mybatisidempotent.spring.internal.json;

import io.github.mybatisidempotent.InvalidGuardException;
import org.springframework.util.ClassUtils;

/**
 * Finds the application's Jackson. Both versions are set up to write and read the same JSON, so
 * results outlive an upgrade.
 */
public final class JsonCodecs {
  private static final ClassLoader LOADER = JsonCodecs.class.getClassLoader();

  private JsonCodecs() {}

  /** With both, the application's classes are annotated for the one that its Spring Boot uses. */
  public static Json find() {
    boolean has2 = ClassUtils.isPresent("com.fasterxml.jackson.databind.ObjectMapper", LOADER);
    boolean has3 = ClassUtils.isPresent("tools.jackson.databind.ObjectMapper", LOADER);
    boolean before4 =
        ClassUtils.isPresent(
            "org.springframework.boot.autoconfigure.jackson.JacksonAutoConfiguration", LOADER);
    if (has3 && !(has2 && before4)) {
      return new Jackson3();
    }
    if (has2) {
      return new Jackson2();
    }
    throw new InvalidGuardException(
        "Results are stored as JSON, and there is no Jackson on the class path."
            + " Add spring-boot-starter-json, or define a ResultCodecs bean.");
  }
}
