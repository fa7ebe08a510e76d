/** The advice behind {@code @RetryOnStale}. */
@NullMarked
package io.github.mybatisidempotent.spring.internal.retry;

import org.jspecify.annotations.NullMarked;
