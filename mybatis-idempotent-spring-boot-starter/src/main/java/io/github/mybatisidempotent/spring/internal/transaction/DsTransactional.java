package io.github.mybatisidempotent.spring.internal.transaction;

import io.github.mybatisidempotent.internal.transaction.LocalLibrary;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.Optional;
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
    return LocalLibrary.DYNAMIC == null
        ? null
        : find(called, type)
            .map(found -> found.getValue("propagation").map(Object::toString).orElse("REQUIRED"))
            .orElse(null);
  }

  /** Whether the annotation's rules ask for a rollback after this failure. */
  static boolean rollsBack(Method called, Class<?> type, Exception failure) {
    MergedAnnotation<?> found = find(called, type).orElseThrow();
    return Stream.of(found.getClassArray("noRollbackFor"))
            .noneMatch(kind -> kind.isInstance(failure))
        && Stream.of(found.getClassArray("rollbackFor")).anyMatch(kind -> kind.isInstance(failure));
  }

  private static Optional<MergedAnnotation<Annotation>> find(Method called, Class<?> type) {
    return Stream.of(AopUtils.getMostSpecificMethod(called, type), type)
        .map(
            place ->
                MergedAnnotations.from(place, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
                    .get(TYPE))
        .filter(MergedAnnotation::isPresent)
        .findFirst();
  }
}
