/** Keeps a key with its row under ShardingSphere-JDBC, which is not a dependency. */
@NullMarked
package io.github.mybatisidempotent.internal.shard;

import org.jspecify.annotations.NullMarked;
