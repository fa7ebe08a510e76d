package io.github.mybatisidempotent;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Makes a mapper's UPDATE raise the version without checking it. Put it on counters and mass
 * updates, so that {@link VersionGuarded} writers notice their changes.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface VersionBumped {
  /** The integer version column. Qualify it to pick a table other than the first target. */
  String column() default "version";
}
