package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.invoke.MethodType;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * One jar serves two MyBatis versions, and a changed signature would show only on the path that
 * calls it.
 */
class LinkageTest {
  private static final Pattern CALL =
      Pattern.compile("Methodref .*// +(org/apache/ibatis/[\\w/$]+)\\.\"?([\\w<>]+)\"?:(\\S+)");

  @Test
  void everyMyBatisMethodThatThePluginCallsExists() throws Exception {
    Path classes =
        Path.of(
            IdempotentInterceptor.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
    StringWriter listing = new StringWriter();
    try (Stream<Path> files = Files.walk(classes)) {
      String[] arguments =
          Stream.concat(
                  Stream.of("-v"),
                  files.map(Path::toString).filter(name -> name.endsWith(".class")))
              .toArray(String[]::new);
      ToolProvider.findFirst("javap")
          .orElseThrow()
          .run(new PrintWriter(listing), new PrintWriter(listing), arguments);
    }
    List<String> calls =
        CALL.matcher(listing.toString())
            .results()
            .map(call -> call.group(1) + " " + call.group(2) + " " + call.group(3))
            .distinct()
            .toList();
    assertThat(calls)
        .hasSizeGreaterThan(50)
        .filteredOn(call -> !exists(call.split(" ", -1)))
        .isEmpty();
  }

  private static boolean exists(String[] call) {
    try {
      // Newer compilers name the interface as the owner of Object's methods.
      Class<?> named = Class.forName(call[0].replace('/', '.'));
      Class<?> owner = call[1].equals("getClass") ? Object.class : named;
      MethodType type = MethodType.fromMethodDescriptorString(call[2], owner.getClassLoader());
      return call[1].equals("<init>")
          ? owner.getDeclaredConstructor(type.parameterArray()) != null
          : owner.getMethod(call[1], type.parameterArray()).getReturnType() == type.returnType();
    } catch (ReflectiveOperationException e) {
      return false;
    }
  }
}
