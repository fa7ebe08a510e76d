package io.github.mybatisidempotent;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import org.apache.ibatis.session.Configuration;
import org.junit.jupiter.api.Test;

class OldMyBatisTest {
  /** Loads the plugin anew, beside a MyBatis whose Configuration lacks the method of 3.5.9. */
  private static final class Older extends ClassLoader {
    Older() {
      super(OldMyBatisTest.class.getClassLoader());
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
      if (!name.startsWith("org.apache.ibatis.")
          && !name.startsWith("io.github.mybatisidempotent.")) {
        return super.loadClass(name, resolve);
      }
      Class<?> known = findLoadedClass(name);
      if (known != null) {
        return known;
      }
      try (InputStream file = getResourceAsStream(name.replace('.', '/') + ".class")) {
        String code = new String(file.readAllBytes(), ISO_8859_1);
        if (name.equals(Configuration.class.getName())) {
          code = code.replace("isNullableOnForEach", "isNullableOnForEac_");
        }
        return defineClass(name, code.getBytes(ISO_8859_1), 0, code.length());
      } catch (IOException e) {
        throw new ClassNotFoundException(name, e);
      }
    }
  }

  @Test
  void interceptorCannotBeMadeAndNamesTheMinimum() throws Exception {
    Class<?> interceptor = new Older().loadClass(IdempotentInterceptor.class.getName());

    assertThatThrownBy(() -> interceptor.getConstructor().newInstance())
        .isInstanceOf(InvocationTargetException.class)
        .cause()
        .hasMessageContaining("needs MyBatis 3.5.9 or later");
  }
}
