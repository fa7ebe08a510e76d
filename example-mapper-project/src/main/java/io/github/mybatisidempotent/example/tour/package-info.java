/** The same races without and with the annotations, counted. */
@NullMarked
package io.github.mybatisidempotent.example.tour;

import org.jspecify.annotations.NullMarked;
