/** Writes the elements of a collection in few round trips. */
@NullMarked
package io.github.mybatisidempotent.internal.bulk;

import org.jspecify.annotations.NullMarked;
