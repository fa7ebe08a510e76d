/** The one pipeline that every annotated call goes through. */
@NullMarked
package io.github.mybatisidempotent.internal.write;

import org.jspecify.annotations.NullMarked;
