package io.github.mybatisidempotent.spring.internal.advice;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.Handle;
import org.springframework.asm.Label;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;

/**
 * Follows one method's bytecode, to tell a call on {@code this} from one on another object of the
 * same class, such as the bean's own proxy. Of each stack slot it knows only whether it is {@code
 * this}.
 */
abstract class OperandStack extends MethodVisitor implements Opcodes {
  private final boolean localZeroIsThis;
  private final String ownType;
  private final Map<Label, List<Boolean>> atLabel = new HashMap<>();
  private List<Boolean> slots = new ArrayList<>();

  /** The type is a descriptor. An inner class reaches its object through a field of that type. */
  OperandStack(boolean localZeroIsThis, String ownType) {
    super(SpringAsmInfo.ASM_VERSION);
    this.localZeroIsThis = localZeroIsThis;
    this.ownType = ownType;
  }

  /** The signature is the method's name and descriptor. */
  abstract void callOnThis(String signature, boolean throughSuper);

  @Override
  public void visitMethodInsn(
      int opcode, String owner, String name, String descriptor, boolean onInterface) {
    int sizes = Type.getArgumentsAndReturnSizes(descriptor);
    pop((sizes >> 2) - 1);
    if (opcode != INVOKESTATIC && pop(1)) {
      callOnThis(name + descriptor, opcode == INVOKESPECIAL);
    }
    grow(sizes & 3);
  }

  /** A reference such as {@code this::add} counts as a call. */
  @Override
  public void visitInvokeDynamicInsn(
      String name, String descriptor, Handle bootstrap, Object... arguments) {
    int sizes = Type.getArgumentsAndReturnSizes(descriptor);
    if (pop((sizes >> 2) - 1)
        && arguments.length > 1
        && arguments[1] instanceof Handle target
        && target.getTag() != H_INVOKESTATIC) {
      callOnThis(target.getName() + target.getDesc(), false);
    }
    grow(sizes & 3);
  }

  @Override
  public void visitVarInsn(int opcode, int local) {
    if (opcode == ALOAD) {
      slots.add(local == 0 && localZeroIsThis);
    } else {
      int size = opcode == LLOAD || opcode == DLOAD || opcode == LSTORE || opcode == DSTORE ? 2 : 1;
      grow(opcode < ISTORE ? size : -size);
    }
  }

  @Override
  public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
    int size = Type.getType(descriptor).getSize();
    pop(opcode == GETFIELD || opcode == PUTFIELD ? 1 : 0);
    if (opcode == GETFIELD && name.startsWith("this$") && descriptor.equals(ownType)) {
      slots.add(true);
    } else {
      grow(opcode == GETFIELD || opcode == GETSTATIC ? size : -size);
    }
  }

  @Override
  public void visitInsn(int opcode) {
    if (opcode >= DUP && opcode <= DUP2_X2) {
      int size = (opcode - DUP) / 3 + 1;
      int below = slots.size() - size - (opcode - DUP) % 3;
      if (below >= 0) {
        slots.addAll(below, List.copyOf(slots.subList(slots.size() - size, slots.size())));
      }
    } else if (opcode == SWAP && slots.size() > 1) {
      Collections.swap(slots, slots.size() - 1, slots.size() - 2);
    } else if ((opcode >= IRETURN && opcode <= RETURN) || opcode == ATHROW) {
      slots.clear();
    } else {
      grow(growth(opcode));
    }
  }

  @Override
  public void visitIntInsn(int opcode, int operand) {
    grow(opcode == NEWARRAY ? 0 : 1);
  }

  @Override
  public void visitLdcInsn(Object value) {
    grow(value instanceof Long || value instanceof Double ? 2 : 1);
  }

  @Override
  public void visitTypeInsn(int opcode, String type) {
    if (opcode != CHECKCAST) {
      pop(opcode == NEW ? 0 : 1);
      grow(1);
    }
  }

  @Override
  public void visitMultiANewArrayInsn(String descriptor, int dimensions) {
    grow(1 - dimensions);
  }

  @Override
  public void visitJumpInsn(int opcode, Label target) {
    pop(opcode == GOTO ? 0 : opcode >= IF_ICMPEQ && opcode <= IF_ACMPNE ? 2 : 1);
    jumpTo(target);
  }

  @Override
  public void visitTableSwitchInsn(int min, int max, Label otherwise, Label... cases) {
    visitLookupSwitchInsn(otherwise, new int[0], cases);
  }

  @Override
  public void visitLookupSwitchInsn(Label otherwise, int[] keys, Label[] cases) {
    pop(1);
    jumpTo(otherwise);
    Arrays.stream(cases).forEach(this::jumpTo);
  }

  @Override
  public void visitTryCatchBlock(Label start, Label end, Label handler, @Nullable String type) {
    atLabel.put(handler, List.of(false));
  }

  @Override
  public void visitLabel(Label label) {
    slots = new ArrayList<>(atLabel.getOrDefault(label, slots));
  }

  private void jumpTo(Label target) {
    atLabel.putIfAbsent(target, List.copyOf(slots));
  }

  /** Returns whether the lowest of the slots was {@code this}. */
  private boolean pop(int count) {
    boolean lowest = false;
    for (int i = 0; i < count; i++) {
      lowest = !slots.isEmpty() && slots.remove(slots.size() - 1);
    }
    return lowest;
  }

  private void grow(int count) {
    pop(-count);
    slots.addAll(Collections.nCopies(Math.max(count, 0), false));
  }

  /** For the instructions that have no operand, from chapter 6 of the JVM specification. */
  private static int growth(int opcode) {
    return switch (opcode) {
      case LCONST_0, LCONST_1, DCONST_0, DCONST_1 -> 2;
      case ACONST_NULL, ICONST_M1, ICONST_0, ICONST_1, ICONST_2, ICONST_3, ICONST_4, ICONST_5 -> 1;
      case FCONST_0, FCONST_1, FCONST_2, I2L, I2D, F2L, F2D -> 1;
      case NOP, SWAP, LALOAD, DALOAD, ARRAYLENGTH, INEG, LNEG, FNEG, DNEG -> 0;
      case I2F, L2D, F2I, D2L, I2B, I2C, I2S -> 0;
      case POP2, LADD, LSUB, LMUL, LDIV, LREM, LAND, LOR, LXOR, DADD, DSUB, DMUL, DDIV, DREM -> -2;
      case IASTORE, FASTORE, AASTORE, BASTORE, CASTORE, SASTORE, LCMP, DCMPL, DCMPG -> -3;
      case LASTORE, DASTORE -> -4;
      default -> -1;
    };
  }
}
