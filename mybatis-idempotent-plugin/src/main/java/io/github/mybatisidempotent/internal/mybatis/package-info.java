/** What the plugin does to MyBatis's own objects. */
@NullMarked
package io.github.mybatisidempotent.internal.mybatis;

import org.jspecify.annotations.NullMarked;
