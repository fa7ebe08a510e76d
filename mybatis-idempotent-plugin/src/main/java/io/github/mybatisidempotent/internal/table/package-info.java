/** Guards whole tables: finds out which, and what each statement that writes one has to get. */
@NullMarked
package io.github.mybatisidempotent.internal.table;

import org.jspecify.annotations.NullMarked;
