/** Reads SQL and splices text into it. Knows nothing of MyBatis. Not API. */
@NullMarked
package io.github.mybatisidempotent.internal.sql;

import org.jspecify.annotations.NullMarked;
