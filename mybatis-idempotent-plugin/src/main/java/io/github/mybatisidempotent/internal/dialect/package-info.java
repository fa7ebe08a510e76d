/** All that differs between databases. */
@NullMarked
package io.github.mybatisidempotent.internal.dialect;

import org.jspecify.annotations.NullMarked;
