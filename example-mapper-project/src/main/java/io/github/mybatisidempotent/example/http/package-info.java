/** The two request headers, and the answers to failures. */
@NullMarked
package io.github.mybatisidempotent.example.http;

import org.jspecify.annotations.NullMarked;
