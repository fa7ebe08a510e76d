/**
 * What all annotations on bean methods share: finding the methods, and the order of their advice.
 */
@NullMarked
package io.github.mybatisidempotent.spring.internal.advice;

import org.jspecify.annotations.NullMarked;
