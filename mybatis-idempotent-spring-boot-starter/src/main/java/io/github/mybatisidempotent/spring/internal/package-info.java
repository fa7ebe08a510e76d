/** Not API: anything here may change in any release. */
@NullMarked
package io.github.mybatisidempotent.spring.internal;

import org.jspecify.annotations.NullMarked;
