/**
 * Creates, checks and purges the plugin's tables, in every database that a configuration reaches.
 */
@NullMarked
package io.github.mybatisidempotent.spring.internal.tables;

import org.jspecify.annotations.NullMarked;
