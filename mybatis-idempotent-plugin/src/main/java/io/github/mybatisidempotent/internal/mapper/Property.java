package io.github.mybatisidempotent.internal.mapper;

import java.lang.invoke.MethodType;
import java.lang.reflect.Modifier;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.ibatis.binding.MapperMethod.ParamMap;
import org.apache.ibatis.reflection.ExceptionUtil;
import org.apache.ibatis.reflection.ReflectionException;
import org.apache.ibatis.reflection.Reflector;
import org.apache.ibatis.reflection.invoker.Invoker;
import org.apache.ibatis.reflection.invoker.SetFieldInvoker;
import org.jspecify.annotations.Nullable;

/** One named property of maps or of one class. It holds no object, so it keeps none alive. */
public interface Property {
  @Nullable Object get(Object holder);

  /** Leaves an immutable holder alone. */
  void set(Object holder, @Nullable Object value);

  /** The declared type, boxed. */
  Class<?> type();

  record OfMap(String key) implements Property {
    @Override
    public @Nullable Object get(Object holder) {
      Map<?, ?> map = (Map<?, ?>) holder;
      // MyBatis's own maps throw for a missing key. A subclass may find keys in its own way.
      if (map.getClass() == ParamMap.class) {
        return map.getOrDefault(key, null);
      }
      return map.containsKey(key) ? map.get(key) : null;
    }

    @Override
    @SuppressWarnings("unchecked")
    public void set(Object holder, @Nullable Object value) {
      try {
        ((Map<String, @Nullable Object>) holder).put(key, value);
      } catch (UnsupportedOperationException immutable) {
        // A map has no other way to say so.
      }
    }

    @Override
    public Class<?> type() {
      return Object.class;
    }
  }

  static Property ofBean(Reflector bean, String name) {
    Invoker getter = bean.getGetInvoker(name);
    Invoker setter = isWritable(bean, name) ? bean.getSetInvoker(name) : null;
    Class<?> type = box(bean.getGetterType(name));
    Object[] none = {};
    return new Property() {
      @Override
      public @Nullable Object get(Object holder) {
        return invoke(getter, holder, none);
      }

      @Override
      public void set(Object holder, @Nullable Object value) {
        if (setter != null) {
          invoke(setter, holder, value);
        }
      }

      @Override
      public Class<?> type() {
        return type;
      }
    };
  }

  static Class<?> box(Class<?> type) {
    return MethodType.methodType(type).wrap().returnType();
  }

  /** MyBatis would write even to a final field. */
  private static boolean isWritable(Reflector bean, String name) {
    if (!bean.hasSetter(name)) {
      return false;
    }
    return !(bean.getSetInvoker(name) instanceof SetFieldInvoker)
        || Stream.<Class<?>>iterate(bean.getType(), Objects::nonNull, Class::getSuperclass)
            .flatMap(type -> Stream.of(type.getDeclaredFields()))
            .noneMatch(
                field -> field.getName().equals(name) && Modifier.isFinal(field.getModifiers()));
  }

  private static @Nullable Object invoke(
      Invoker invoker, Object holder, @Nullable Object... arguments) {
    try {
      return invoker.invoke(holder, arguments);
    } catch (ReflectiveOperationException e) {
      throw new ReflectionException(
          "Could not access a property of " + holder.getClass().getName(),
          ExceptionUtil.unwrapThrowable(e));
    }
  }
}
