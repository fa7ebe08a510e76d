package io.github.mybatisidempotent;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Leaves a statement on a guarded table as it is written: its version is neither checked nor
 * raised. Use it for a write that a save from an older read may overwrite, such as a last-seen
 * time, and for a data import.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface VersionIgnored {}
