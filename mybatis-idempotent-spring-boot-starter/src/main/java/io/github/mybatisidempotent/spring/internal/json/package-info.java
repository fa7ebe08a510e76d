/** Results as JSON, with whichever Jackson the application has. */
@NullMarked
package io.github.mybatisidempotent.spring.internal.json;

import org.jspecify.annotations.NullMarked;
