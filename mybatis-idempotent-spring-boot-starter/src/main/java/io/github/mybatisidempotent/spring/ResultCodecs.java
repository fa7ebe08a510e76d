package io.github.mybatisidempotent.spring;

import io.github.mybatisidempotent.ResultCodec;
import io.github.mybatisidempotent.spring.internal.json.JsonCodecs;
import java.lang.reflect.Type;

/**
 * Gives each {@link Idempotent} method the codec for its result. A bean of this type replaces the
 * default, which is {@link #json}.
 */
@FunctionalInterface
public interface ResultCodecs {
  /**
   * Returns the codec for a method's declared return type. It is called at start-up, which stops if
   * it throws.
   */
  ResultCodec<?> forType(Type type);

  /**
   * Returns codecs that write an object's fields as JSON, with Jackson 2 or 3. They use none of the
   * application's JSON settings, and never read a class name.
   *
   * @throws io.github.mybatisidempotent.InvalidGuardException if there is no Jackson on the class
   *     path
   */
  static ResultCodecs json() {
    return JsonCodecs.find()::forType;
  }
}
