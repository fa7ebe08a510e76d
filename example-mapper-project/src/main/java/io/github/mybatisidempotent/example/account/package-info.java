/** Accounts: an XML mapper, version guards behind ETags, and retries. */
@NullMarked
package io.github.mybatisidempotent.example.account;

import org.jspecify.annotations.NullMarked;
