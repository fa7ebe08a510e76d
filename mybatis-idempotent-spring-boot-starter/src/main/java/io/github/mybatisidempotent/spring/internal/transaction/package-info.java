/** Follows Spring's transactions, and tells the plugin how they end. */
@NullMarked
package io.github.mybatisidempotent.spring.internal.transaction;

import org.jspecify.annotations.NullMarked;
