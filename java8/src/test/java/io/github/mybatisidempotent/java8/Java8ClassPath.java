package io.github.mybatisidempotent.java8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.ClassNode;

/** What a Java 8 JVM would find: its own API, as javac knows it, and the class path's jars. */
final class Java8ClassPath {
  private final Map<String, byte[]> api = new HashMap<>();
  private final Map<String, Optional<ClassNode>> found = new HashMap<>();

  Java8ClassPath() throws IOException {
    Path symbols = Path.of(System.getProperty("java.home"), "lib", "ct.sym");
    try (ZipFile zip = new ZipFile(symbols.toFile())) {
      // An entry is named for the releases that have it: 879/java.base/java/lang/Object.sig.
      for (ZipEntry entry : zip.stream().toList()) {
        String[] name = entry.getName().split("/", 3);
        if (name[0].contains("8") && name.length == 3 && name[2].endsWith(".sig")) {
          api.put(name[2].replace(".sig", ""), zip.getInputStream(entry).readAllBytes());
        }
      }
    }
  }

  boolean has(String type) {
    return find(type).isPresent();
  }

  boolean isInterface(String type) {
    return find(type).filter(node -> (node.access & Opcodes.ACC_INTERFACE) != 0).isPresent();
  }

  /** Whether the type declares or inherits the member. */
  boolean has(String type, String name, String descriptor) {
    if (type.startsWith("[")) {
      return has("java/lang/Object", name, descriptor);
    }
    // These take any arguments.
    if (type.equals("java/lang/invoke/MethodHandle") && name.matches("invoke(Exact)?")) {
      return true;
    }
    ClassNode node = find(type).orElse(null);
    return node != null
        && (node.methods.stream().anyMatch(m -> m.name.equals(name) && m.desc.equals(descriptor))
            || node.fields.stream().anyMatch(f -> f.name.equals(name) && f.desc.equals(descriptor))
            || (!name.equals("<init>")
                && Stream.concat(Stream.ofNullable(node.superName), node.interfaces.stream())
                    .anyMatch(parent -> has(parent, name, descriptor))));
  }

  private Optional<ClassNode> find(String type) {
    return found.computeIfAbsent(
        type,
        name ->
            Optional.ofNullable(api.get(name)).or(() -> inJars(name)).map(Java8ClassPath::parse));
  }

  private static Optional<byte[]> inJars(String type) {
    if (ClassLoader.getPlatformClassLoader().getResource(type + ".class") != null) {
      return Optional.empty();
    }
    try (InputStream in = ClassLoader.getSystemResourceAsStream(type + ".class")) {
      return in == null ? Optional.empty() : Optional.of(in.readAllBytes());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static ClassNode parse(byte[] bytes) {
    ClassNode node = new ClassNode();
    new ClassReader(bytes).accept(node, ClassReader.SKIP_CODE);
    return node;
  }
}
