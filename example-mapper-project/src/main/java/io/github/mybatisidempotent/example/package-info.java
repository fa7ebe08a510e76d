/** A Spring Boot application that uses the starter. */
@NullMarked
package io.github.mybatisidempotent.example;

import org.jspecify.annotations.NullMarked;
