/** Recognises the data sources that route to several databases. */
@NullMarked
package io.github.mybatisidempotent.spring.internal.routing;

import org.jspecify.annotations.NullMarked;
