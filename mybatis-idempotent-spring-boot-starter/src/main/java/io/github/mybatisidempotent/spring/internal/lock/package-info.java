/**
 * The advice behind {@code @KeyLocked} and {@code @RequiresToken}, which share one order of steps
 * around a transaction.
 */
@NullMarked
package io.github.mybatisidempotent.spring.internal.lock;

import org.jspecify.annotations.NullMarked;
