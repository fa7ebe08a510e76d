/** Orders: an annotation mapper that applies each request once. */
@NullMarked
package io.github.mybatisidempotent.example.order;

import org.jspecify.annotations.NullMarked;
