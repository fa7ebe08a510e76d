/** Annotations for Spring services. */
@NullMarked
package io.github.mybatisidempotent.spring;

import org.jspecify.annotations.NullMarked;
