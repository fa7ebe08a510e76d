/** Not API: anything here may change in any release. */
@NullMarked
package io.github.mybatisidempotent.redis.internal;

import org.jspecify.annotations.NullMarked;
