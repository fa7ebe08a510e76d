/** Reads, splices, checks and raises a version. */
@NullMarked
package io.github.mybatisidempotent.internal.version;

import org.jspecify.annotations.NullMarked;
