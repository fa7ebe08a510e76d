/** Sends the plugin's own statements, and keeps what others have bound. */
@NullMarked
package io.github.mybatisidempotent.internal.jdbc;

import org.jspecify.annotations.NullMarked;
