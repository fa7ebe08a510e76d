/** What differs between databases, one small class each. Not API. */
@NullMarked
package io.github.mybatisidempotent.internal.dialect;

import org.jspecify.annotations.NullMarked;
