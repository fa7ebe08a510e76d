package java8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import xyz.wagyourtail.jvmdg.cli.Main;
import xyz.wagyourtail.jvmdg.shade.asm.AnnotationVisitor;
import xyz.wagyourtail.jvmdg.shade.asm.ClassReader;
import xyz.wagyourtail.jvmdg.shade.asm.ClassVisitor;
import xyz.wagyourtail.jvmdg.shade.asm.ClassWriter;
import xyz.wagyourtail.jvmdg.shade.asm.MethodVisitor;
import xyz.wagyourtail.jvmdg.shade.asm.Opcodes;

/**
 * Runs JvmDowngrader, and repairs what would still fail at run time. Maven launches this file as
 * source, with the tool's jar as its class path.
 *
 * <p>Arguments: the release of Java, the classes' class path, the output folder, and the folders of
 * classes. Resources are copied.
 */
final class Downgrade {
  private static final String NULL_MARKED = "Lorg/jspecify/annotations/NullMarked;";

  private Downgrade() {}

  public static void main(String[] arguments) throws Exception {
    String version = Integer.toString(Integer.parseInt(arguments[0]) + 44);
    Path output = Path.of(arguments[2]);
    // Or a class that the original has dropped would stay.
    delete(output);
    Path part = Path.of("downgraded-part");
    for (String input : List.of(arguments).subList(3, arguments.length)) {
      delete(part);
      Main.main(
          new String[] {
            "--noColor",
            "-c",
            version,
            "downgrade",
            "-t",
            input,
            part.toString(),
            "-cp",
            arguments[1]
          });
      Set<String> interfaces = interfacesUnder(part);
      for (Path file : deepestFirst(part)) {
        if (Files.isRegularFile(file)) {
          Path target = output.resolve(part.relativize(file));
          byte[] bytes = Files.readAllBytes(file);
          Files.createDirectories(target.getParent());
          Files.write(
              target, file.toString().endsWith(".class") ? repair(file, bytes, interfaces) : bytes);
        }
      }
    }
    delete(part);
  }

  private static Set<String> interfacesUnder(Path folder) throws IOException {
    Set<String> interfaces = new HashSet<>();
    for (Path file : deepestFirst(folder)) {
      if (file.toString().endsWith(".class")) {
        ClassReader type = new ClassReader(Files.readAllBytes(file));
        if ((type.getAccess() & Opcodes.ACC_INTERFACE) != 0) {
          interfaces.add(type.getClassName());
        }
      }
    }
    return interfaces;
  }

  private static byte[] repair(Path file, byte[] bytes, Set<String> interfaces) {
    ClassReader reader = new ClassReader(bytes);
    ClassWriter writer = new ClassWriter(reader, 0);
    reader.accept(
        new ClassVisitor(Opcodes.ASM9, writer) {
          /** It may mark a module, so Spring's scanner fails on Java 8 when it reads the mark. */
          @Override
          public AnnotationVisitor visitAnnotation(String descriptor, boolean visible) {
            return super.visitAnnotation(descriptor, visible && !descriptor.equals(NULL_MARKED));
          }

          @Override
          public MethodVisitor visitMethod(
              int access, String name, String descriptor, String signature, String[] thrown) {
            MethodVisitor code = super.visitMethod(access, name, descriptor, signature, thrown);
            return name.startsWith("jvmdowngrader$concat$")
                ? new Join(file, code)
                : new Calls(interfaces, code);
          }
        },
        0);
    return writer.toByteArray();
  }

  /** The tool calls an interface's private method as a class's, which only Java 8 lets pass. */
  private static final class Calls extends MethodVisitor {
    private final Set<String> interfaces;

    Calls(Set<String> interfaces, MethodVisitor code) {
      super(Opcodes.ASM9, code);
      this.interfaces = interfaces;
    }

    @Override
    public void visitMethodInsn(
        int opcode, String owner, String name, String descriptor, boolean isInterface) {
      super.visitMethodInsn(
          opcode, owner, name, descriptor, isInterface || interfaces.contains(owner));
    }
  }

  private static final class Join extends MethodVisitor {
    private final Path file;

    Join(Path file, MethodVisitor code) {
      super(Opcodes.ASM9, code);
      this.file = file;
    }

    /** The tool passes the first string to StringBuilder's constructor, which throws for null. */
    @Override
    public void visitMethodInsn(
        int opcode, String owner, String name, String descriptor, boolean isInterface) {
      if (name.equals("<init>") && descriptor.equals("(Ljava/lang/String;)V")) {
        super.visitMethodInsn(
            Opcodes.INVOKESTATIC,
            "java/lang/String",
            "valueOf",
            "(Ljava/lang/Object;)Ljava/lang/String;",
            false);
      }
      super.visitMethodInsn(opcode, owner, name, descriptor, isInterface);
    }

    /** javac leaves this mark for a constant that it passes apart, and the tool drops those. */
    @Override
    public void visitLdcInsn(Object value) {
      if (value instanceof String text && text.indexOf(2) >= 0) {
        throw new IllegalStateException(
            file + " joins a constant that has U+0001 or U+0002. Put the constant in a variable.");
      }
      super.visitLdcInsn(value);
    }
  }

  private static void delete(Path folder) throws IOException {
    if (Files.exists(folder)) {
      for (Path file : deepestFirst(folder)) {
        Files.delete(file);
      }
    }
  }

  private static List<Path> deepestFirst(Path folder) throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      return files.sorted(Comparator.reverseOrder()).toList();
    }
  }
}
