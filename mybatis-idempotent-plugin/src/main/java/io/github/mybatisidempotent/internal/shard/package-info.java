/** What the plugin asks of ShardingSphere-JDBC, which it does not depend on. */
@NullMarked
package io.github.mybatisidempotent.internal.shard;

import org.jspecify.annotations.NullMarked;
