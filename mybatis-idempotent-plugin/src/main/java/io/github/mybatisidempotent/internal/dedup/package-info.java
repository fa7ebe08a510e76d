/** Request keys, and the table that holds them. */
@NullMarked
package io.github.mybatisidempotent.internal.dedup;

import org.jspecify.annotations.NullMarked;
