/** Times the plugin beside its peers. docs/benchmarks.md has the method and the results. */
@NullMarked
package io.github.mybatisidempotent.benchmarks;

import org.jspecify.annotations.NullMarked;
