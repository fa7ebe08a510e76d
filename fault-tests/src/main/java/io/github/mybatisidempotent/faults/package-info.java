/** A bank workload under faults: its clients, the faults, and the checker. */
@NullMarked
package io.github.mybatisidempotent.faults;

import org.jspecify.annotations.NullMarked;
