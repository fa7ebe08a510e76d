/** The advice behind {@code @Idempotent}. Its logic is that of {@code DedupKeys.once}. */
@NullMarked
package io.github.mybatisidempotent.spring.internal.once;

import org.jspecify.annotations.NullMarked;
