package io.github.mybatisidempotent.spring.internal.advice;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.util.ClassUtils;

/** Finds, in a bean's class files, a call through {@code this}, which no proxy would see. */
public final class SelfCalls {
  /** The caller is given as in "Shop.checkOut". */
  public record SelfCall(String caller, Method called) {}

  private final Class<?> bean;
  private final Map<String, Method> wanted = new HashMap<>();
  private final List<SelfCall> found = new ArrayList<>();

  private SelfCalls(Class<?> bean, List<Method> methods) {
    this.bean = bean;
    // A supertype calls by its own signature, which generics may have changed.
    for (Method declared : BeanTypes.methods(bean)) {
      Method runs = AopUtils.getMostSpecificMethod(declared, bean);
      if (methods.contains(runs)) {
        wanted.put(signature(declared), runs);
      }
    }
  }

  /** The calls of any of these methods, from the bean's class, its supertypes and inner classes. */
  public static List<SelfCall> to(List<Method> methods, Class<?> bean) {
    if (methods.isEmpty()) {
      return List.of();
    }
    SelfCalls search = new SelfCalls(bean, methods);
    BeanTypes.hierarchy(bean).forEach(type -> search.read(type, Type.getInternalName(type)));
    return search.found;
  }

  private void read(Class<?> type, String className) {
    try (InputStream file = type.getResourceAsStream("/" + className + ".class")) {
      if (file != null) { // A generated class has none.
        new ClassReader(file)
            .accept(new Reader(type, className), ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
      }
    } catch (IOException | IllegalArgumentException e) {
      // Such as an encrypted class file, or one that is newer than this Spring can read.
      LogFactory.getLog(SelfCalls.class)
          .warn("Could not check " + className + " for calls through this", e);
    }
  }

  private static String signature(Method method) {
    return method.getName() + Type.getMethodDescriptor(method);
  }

  /** Reads the type itself, or a class inside it. */
  private final class Reader extends ClassVisitor {
    private final Class<?> type;
    private final String className;

    Reader(Class<?> type, String className) {
      super(SpringAsmInfo.ASM_VERSION);
      this.type = type;
      this.className = className;
    }

    @Override
    public void visitInnerClass(
        String name, @Nullable String outer, @Nullable String simpleName, int access) {
      if (name.startsWith(className + "$") && name.indexOf('$', className.length() + 1) < 0) {
        read(type, name);
      }
    }

    @Override
    public @Nullable MethodVisitor visitMethod(
        int access,
        String name,
        String descriptor,
        @Nullable String generic,
        String @Nullable [] thrown) {
      boolean own = className.equals(Type.getInternalName(type));
      if ((access & Opcodes.ACC_BRIDGE) != 0 || (own && isReplacedDefault(name + descriptor))) {
        return null;
      }
      String caller =
          ClassUtils.getShortName(className.replace('/', '.'))
              + "."
              + name.replaceFirst("^lambda\\$(.+)\\$\\d+$", "$1");
      return new OperandStack(own && (access & Opcodes.ACC_STATIC) == 0, Type.getDescriptor(type)) {
        @Override
        void callOnThis(String signature, boolean throughSuper) {
          Method called = wanted.get(signature);
          // An override that calls the method which it overrides is already behind the proxy.
          if (called != null && !(throughSuper && called.getName().equals(name))) {
            found.add(new SelfCall(caller, called));
          }
        }
      };
    }

    private boolean isReplacedDefault(String signature) {
      return type.isInterface()
          && !Proxy.isProxyClass(bean)
          && Arrays.stream(type.getDeclaredMethods())
              .anyMatch(
                  method ->
                      signature(method).equals(signature)
                          && !AopUtils.getMostSpecificMethod(method, bean).equals(method));
    }
  }
}
