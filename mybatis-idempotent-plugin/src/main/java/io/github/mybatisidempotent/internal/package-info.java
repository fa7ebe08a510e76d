/** Plans annotated methods and runs them inside MyBatis's executor. Not API. */
@NullMarked
package io.github.mybatisidempotent.internal;

import org.jspecify.annotations.NullMarked;
