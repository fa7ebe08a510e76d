package io.github.mybatisidempotent;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Makes a mapper's UPDATE or DELETE apply only to a row that still has the version that the caller
 * read. An UPDATE also raises the version, in the row and then in the argument that carried it.
 *
 * <p>The method throws {@link StaleVersionException} if no row matched, and {@link
 * InvalidGuardException} if the call cannot be protected.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface VersionGuarded {
  /** The integer version column. Qualify it to pick a table other than the first target. */
  String column() default "version";

  /** The expected version: a parameter name, a property of one argument, or a dotted path. */
  String property() default "version";
}
