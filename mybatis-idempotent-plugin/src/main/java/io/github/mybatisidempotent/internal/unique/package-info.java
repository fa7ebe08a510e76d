/** Inserts that a unique index or a condition decides on. */
@NullMarked
package io.github.mybatisidempotent.internal.unique;

import org.jspecify.annotations.NullMarked;
