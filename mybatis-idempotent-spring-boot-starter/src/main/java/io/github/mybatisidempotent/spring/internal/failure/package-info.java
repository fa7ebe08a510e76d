/** Mistakes that stop start-up, and how Boot reports them. */
@NullMarked
package io.github.mybatisidempotent.spring.internal.failure;

import org.jspecify.annotations.NullMarked;
