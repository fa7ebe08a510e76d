/** Hooks into MyBatis, plans the annotated methods, and routes their calls. */
@NullMarked
package io.github.mybatisidempotent.internal.plugin;

import org.jspecify.annotations.NullMarked;
