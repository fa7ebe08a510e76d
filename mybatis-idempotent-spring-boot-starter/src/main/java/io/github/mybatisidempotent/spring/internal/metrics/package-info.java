/** Counts what the plugin and the starter do, and passes it to Micrometer. */
@NullMarked
package io.github.mybatisidempotent.spring.internal.metrics;

import org.jspecify.annotations.NullMarked;
