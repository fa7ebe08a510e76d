package io.github.mybatisidempotent;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Lets the table's own unique index tell a duplicate from a new row. Write a plain INSERT, with no
 * IGNORE, ON DUPLICATE KEY or ON CONFLICT.
 *
 * <p>Only a clash on {@link #columns} is a duplicate, and it leaves the transaction usable. A clash
 * on another index, a foreign key and bad data stay errors. If no unique index has exactly these
 * columns, or a NULL would slip past it, the call is an {@link InvalidGuardException}.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface UniqueInsert {
  /** The columns of a unique index or of the primary key, in any order. */
  String[] columns();

  /**
   * What a duplicate row does: {@code THROW}, {@code SKIP} or {@code UPDATE}, which overwrites the
   * other inserted columns but not the primary key. The method returns how many rows it inserted or
   * overwrote.
   */
  OnDuplicate onDuplicate() default OnDuplicate.THROW;
}
