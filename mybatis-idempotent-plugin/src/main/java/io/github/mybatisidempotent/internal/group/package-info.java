/** Lets calls that arrive together share a transaction. */
@NullMarked
package io.github.mybatisidempotent.internal.group;

import org.jspecify.annotations.NullMarked;
