/** The dedup table and its stored format. Not API. */
@NullMarked
package io.github.mybatisidempotent.internal.dedup;

import org.jspecify.annotations.NullMarked;
