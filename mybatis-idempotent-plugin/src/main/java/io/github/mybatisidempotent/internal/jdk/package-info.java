/**
 * Stands in for the methods of the JDK whose stubs behave differently in the Java 8 builds. See
 * docs/reference/java-8.md.
 */
@NullMarked
package io.github.mybatisidempotent.internal.jdk;

import org.jspecify.annotations.NullMarked;
