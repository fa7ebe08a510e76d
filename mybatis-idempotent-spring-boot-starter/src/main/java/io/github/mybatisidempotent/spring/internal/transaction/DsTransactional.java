package io.github.mybatisidempotent.spring.internal.transaction;

import io.github.mybatisidempotent.internal.transaction.LocalLibrary;
import java.lang.reflect.Method;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;

/** Reads dynamic-datasource's {@code @DSTransactional}, which need not be on the class path. */
public final class DsTransactional {
  private static final String TYPE = "com.baomidou.dynamic.datasource.annotation.DSTransactional";

  private DsTransactional() {}

  /** The name of the method's propagation, or null if the annotation does not apply to it. */
  public static @Nullable String propagation(Method called, Class<?> type) {
    if (LocalLibrary.DYNAMIC == null) {
      return null;
    }
    return Stream.of(AopUtils.getMostSpecificMethod(called, type), type)
        .map(
            place ->
                MergedAnnotations.from(place, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
                    .get(TYPE))
        .filter(MergedAnnotation::isPresent)
        .findFirst()
        .map(found -> found.getValue("propagation").map(Object::toString).orElse("REQUIRED"))
        .orElse(null);
  }
}
