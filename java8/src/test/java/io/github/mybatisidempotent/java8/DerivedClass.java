package io.github.mybatisidempotent.java8;

import java.util.HashSet;
import java.util.Set;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.commons.ClassRemapper;
import org.objectweb.asm.commons.Remapper;
import org.objectweb.asm.tree.ClassNode;

/** A class file's version, and all that it refers to. */
record DerivedClass(String name, int version, Set<String> types, Set<Member> members) {
  record Member(String owner, String name, String descriptor) {}

  static DerivedClass of(byte[] bytes) {
    Set<String> types = new HashSet<>();
    Set<Member> members = new HashSet<>();
    // A remapper is shown every name, also those in method handles and annotations.
    Remapper names =
        new Remapper(Opcodes.ASM9) {
          @Override
          public String map(String type) {
            types.add(type);
            return type;
          }

          @Override
          public String mapMethodName(String owner, String name, String descriptor) {
            members.add(new Member(owner, name, descriptor));
            return name;
          }

          @Override
          public String mapFieldName(String owner, String name, String descriptor) {
            return mapMethodName(owner, name, descriptor);
          }
        };
    ClassNode node = new ClassNode();
    new ClassReader(bytes).accept(new ClassRemapper(node, names), ClassReader.SKIP_DEBUG);
    return new DerivedClass(node.name, node.version, types, members);
  }

  /** Without its package, and without the name of a nested class. */
  String sourceName() {
    return name.replaceAll(".*/|\\$.*", "");
  }
}
