/** Lexes SQL and splices text into it. Knows nothing of MyBatis. */
@NullMarked
package io.github.mybatisidempotent.internal.sql;

import org.jspecify.annotations.NullMarked;
