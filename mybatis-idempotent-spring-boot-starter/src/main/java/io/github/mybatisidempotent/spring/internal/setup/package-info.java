/** Reads the settings, and installs the plugin in every MyBatis configuration. */
@NullMarked
package io.github.mybatisidempotent.spring.internal.setup;

import org.jspecify.annotations.NullMarked;
