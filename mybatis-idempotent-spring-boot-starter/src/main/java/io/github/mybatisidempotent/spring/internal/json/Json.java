package io.github.mybatisidempotent.spring.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.ResultCodec;
import io.github.mybatisidempotent.internal.jdk.Records;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.Date;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** One version of Jackson, and the rules that hold for both. */
public abstract class Json {
  static final String NO_CLASS_NAMES = "A stored result may not name a class";

  /** Their text would depend on the time zone. */
  static final List<Class<?>> AS_MILLIS = List.of(Date.class, java.sql.Date.class);

  Json() {}

  /** Throws for a type that no result could be read back as. */
  public final ResultCodec<Object> forType(Type type) {
    ResultCodec<Object> codec = codec(type);
    Class<?> raw = ResolvableType.forType(type).toClass();
    if (Modifier.isAbstract(raw.getModifiers()) && !raw.isPrimitive() && !raw.isArray()) {
      try {
        codec.decode("{}".getBytes(UTF_8));
      } catch (IOException | RuntimeException e) {
        if (isAboutTheType(e)) {
          throw new InvalidGuardException(
              "JSON cannot be read back as "
                  + type.getTypeName()
                  + ", and no class name is ever read from the database."
                  + " Return a concrete type, or list the subtypes with @JsonTypeInfo(use = NAME) and @JsonSubTypes.",
              e);
        }
      }
    }
    return codec;
  }

  /** Reads maps, lists and exact numbers. Throws for a repeated name, or text after the value. */
  public abstract @Nullable Object values(byte[] json) throws IOException;

  abstract ResultCodec<Object> codec(Type type);

  /** Whether reading would have failed whatever the JSON was. */
  abstract boolean isAboutTheType(Exception failure);

  /**
   * Getters and setters may be missing, compute values or change them, so a bean is stored by its
   * fields. Jackson does that for a record by itself.
   */
  static boolean isStoredByFields(Class<?> type) {
    return !Records.isKnownToTheJvm(type) && !type.getName().startsWith("java.");
  }

  /** Makes those of the modules that the application has. */
  static <M> List<M> modules(Class<M> kind, String... names) {
    ClassLoader loader = Json.class.getClassLoader();
    return Stream.of(names)
        .filter(name -> ClassUtils.isPresent(name, loader))
        .map(name -> kind.cast(create(ClassUtils.resolveClassName(name, loader))))
        .toList();
  }

  /** Kotlin's module has a builder in place of a constructor. */
  private static Object create(Class<?> type) {
    Object made = BeanUtils.instantiateClass(type);
    Method build = ReflectionUtils.findMethod(type, "build");
    return build == null ? made : requireNonNull(ReflectionUtils.invokeMethod(build, made));
  }
}
