/** Turns a method's arguments into the text of a key, by SpEL. */
@NullMarked
package io.github.mybatisidempotent.spring.internal.expression;

import org.jspecify.annotations.NullMarked;
