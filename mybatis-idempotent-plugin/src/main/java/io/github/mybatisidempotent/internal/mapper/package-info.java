/** Reads a mapper method's declaration and its arguments. */
@NullMarked
package io.github.mybatisidempotent.internal.mapper;

import org.jspecify.annotations.NullMarked;
