/**
 * Version checks and request deduplication for MyBatis mappers. Start at {@link
 * io.github.mybatisidempotent.IdempotentInterceptor}.
 */
@NullMarked
package io.github.mybatisidempotent;

import org.jspecify.annotations.NullMarked;
