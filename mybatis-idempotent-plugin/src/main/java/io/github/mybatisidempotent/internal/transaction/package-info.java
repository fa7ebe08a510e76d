/** Opens, retries and undoes work, and refuses a commit that would be wrong. */
@NullMarked
package io.github.mybatisidempotent.internal.transaction;

import org.jspecify.annotations.NullMarked;
