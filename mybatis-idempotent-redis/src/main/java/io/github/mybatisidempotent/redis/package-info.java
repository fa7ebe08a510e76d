/** Redis as the store of keyed locks and one-time tokens. */
@NullMarked
package io.github.mybatisidempotent.redis;

import org.jspecify.annotations.NullMarked;
