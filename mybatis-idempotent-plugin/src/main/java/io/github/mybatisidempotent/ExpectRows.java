package io.github.mybatisidempotent;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Makes a mapper's write throw {@link RowCountException}, and write nothing, unless it matches the
 * expected number of rows. With no attribute, that is at least one:
 *
 * <pre>
 * &#64;ExpectRows
 * &#64;Update("UPDATE orders SET state = 'SHIPPED' WHERE id = #{id} AND state = 'PAID'")
 * void ship(long id);
 * </pre>
 *
 * <p>A row that matches and does not change counts. With {@link Each}, the number is expected of
 * every element.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface ExpectRows {
  /** The exact number of rows. The default, -1, stands for at least one. */
  int value() default -1;

  /**
   * The path of a collection, an array or a map among the arguments. The write must match as many
   * rows as that has different elements, or keys. If it is empty, nothing is sent.
   */
  String sizeOf() default "";
}
