package io.github.mybatisidempotent.java8;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.objectweb.asm.Opcodes;
import xyz.wagyourtail.jvmdg.j16.stub.java_base.J_L_Record;

/** Each Java 8 module runs this on its own classes. It needs no JDK 8. */
class DerivedClassesTest {
  private static final Path DERIVED = Path.of("target/classes");
  private static final Path ORIGINAL = Path.of(System.getProperty("original.classes"));
  private static final String STUBS = "xyz/wagyourtail/";

  private static final List<DerivedClass> classes = new ArrayList<>();

  @BeforeAll
  static void read() throws IOException {
    for (String file : filesUnder(DERIVED)) {
      if (file.endsWith(".class")) {
        classes.add(DerivedClass.of(Files.readAllBytes(DERIVED.resolve(file))));
      }
    }
    assertThat(classes).isNotEmpty();
  }

  @Test
  void everyClassIsForJava8() {
    assertThat(classes)
        .filteredOn(type -> type.version() != Opcodes.V1_8)
        .extracting(DerivedClass::name)
        .isEmpty();
  }

  @Test
  void filesAreTheOriginalsAndResourcesAreUnchanged() throws IOException {
    assertThat(filesUnder(DERIVED)).isEqualTo(filesUnder(ORIGINAL));
    for (String file : filesUnder(ORIGINAL)) {
      if (!file.endsWith(".class")) {
        assertThat(DERIVED.resolve(file)).hasSameBinaryContentAs(ORIGINAL.resolve(file));
      }
    }
  }

  @Test
  void everythingThatTheyReferToExistsOnJava8() throws IOException {
    Java8ClassPath java8 = new Java8ClassPath();
    assertThat(java8.has("java/lang/String", "isBlank", "()Z")).isFalse();

    Set<String> missing = new TreeSet<>();
    for (DerivedClass user : classes) {
      user.types().stream()
          .filter(type -> !java8.has(type))
          .forEach(type -> missing.add(user.sourceName() + " uses " + type));
      user.members().stream()
          .filter(member -> !java8.has(member.owner(), member.name(), member.descriptor()))
          .forEach(member -> missing.add(user.sourceName() + " uses " + member));
      user.calls().stream()
          .filter(call -> call.asInterface() != java8.isInterface(call.owner()))
          .forEach(call -> missing.add(user.sourceName() + " makes " + call));
    }
    assertThat(missing).isEmpty();
  }

  @Test
  void theyCallOnlyStubsThatAreKnownToBehaveLikeTheJdk() throws IOException {
    List<String> known = Files.readAllLines(Path.of("../stubs.txt"));

    Set<String> unknown = new TreeSet<>();
    for (DerivedClass user : classes) {
      for (DerivedClass.Member member : user.members()) {
        String stub = member.owner().replaceAll(".*/", "") + "." + member.name();
        String use = stub + " in " + user.sourceName();
        if (member.owner().startsWith(STUBS) && !known.contains(stub) && !known.contains(use)) {
          unknown.add(use);
        }
      }
    }
    assertThat(unknown).as("Stubs that java8/stubs.txt lacks. It says what to do").isEmpty();
  }

  @Test
  void theirStubsLoadWithoutTheToolAndItsAsm() throws IOException, ClassNotFoundException {
    URL jar = J_L_Record.class.getProtectionDomain().getCodeSource().getLocation();
    try (URLClassLoader alone =
        new URLClassLoader(new URL[] {jar}, ClassLoader.getPlatformClassLoader())) {
      for (DerivedClass user : classes) {
        for (String type : user.types()) {
          if (type.startsWith(STUBS)) {
            assertThat(Class.forName(type.replace('/', '.'), true, alone).getClassLoader())
                .isSameAs(alone);
          }
        }
      }
    }
  }

  @Test
  void nullIsJoinedAsText() throws ReflectiveOperationException {
    List<String> joined = new ArrayList<>();
    for (DerivedClass type : classes) {
      for (DerivedClass.Member member : type.members()) {
        if (member.name().startsWith("jvmdowngrader$concat$")
            && member.descriptor().startsWith("(Ljava/lang/String;)")) {
          Method join =
              Class.forName(member.owner().replace('/', '.'))
                  .getDeclaredMethod(member.name(), String.class);
          join.setAccessible(true);
          joined.add((String) join.invoke(null, (Object) null));
        }
      }
    }
    assertThat(joined).anyMatch(text -> text.startsWith("null"));
  }

  private static List<String> filesUnder(Path folder) throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      return files
          .filter(Files::isRegularFile)
          .map(file -> folder.relativize(file).toString())
          .sorted()
          .toList();
    }
  }
}
