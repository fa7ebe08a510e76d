/** Records the statements of a bulk write and sends them in few round trips. Not API. */
@NullMarked
package io.github.mybatisidempotent.internal.bulk;

import org.jspecify.annotations.NullMarked;
