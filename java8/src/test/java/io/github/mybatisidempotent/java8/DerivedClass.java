package io.github.mybatisidempotent.java8;

import java.util.HashSet;
import java.util.Set;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.commons.ClassRemapper;
import org.objectweb.asm.commons.Remapper;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** A class file's version, and all that it refers to. */
record DerivedClass(
    String name, int version, Set<String> types, Set<Member> members, Set<Call> calls) {
  record Member(String owner, String name, String descriptor) {}

  record Call(String owner, boolean asInterface) {}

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
    Set<Call> calls = new HashSet<>();
    for (MethodNode method : node.methods) {
      for (AbstractInsnNode step : method.instructions) {
        if (step instanceof MethodInsnNode call) {
          calls.add(new Call(call.owner, call.itf));
        } else if (step instanceof InvokeDynamicInsnNode lambda) {
          for (Object argument : lambda.bsmArgs) {
            if (argument instanceof Handle target) {
              calls.add(new Call(target.getOwner(), target.isInterface()));
            }
          }
        }
      }
    }
    return new DerivedClass(node.name, node.version, types, members, calls);
  }

  /** Without its package, and without the name of a nested class. */
  String sourceName() {
    return name.replaceAll(".*/|\\$.*", "");
  }
}
