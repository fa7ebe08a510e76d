package io.github.mybatisidempotent;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a mapper's INSERT unless a row of its table matches a condition. It needs no unique index:
 * calls that could match each other's rows take turns on a row of the table {@code
 * idempotent_lock}, until their transaction ends.
 *
 * <p>Only annotated methods take that lock. To bind updates and other writers too, use an index.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface InsertIfAbsent {
  /**
   * The condition, as SQL with <code>#{...}</code>, such as <code>student = #{student} AND state =
   * 0</code>. Calls run side by side if they differ in a {@code column = value} term that is joined
   * by AND. It may not have a subquery.
   */
  String where();

  /** What the call does if a row matches: {@code THROW} or {@code SKIP}. */
  OnDuplicate onDuplicate() default OnDuplicate.THROW;
}
