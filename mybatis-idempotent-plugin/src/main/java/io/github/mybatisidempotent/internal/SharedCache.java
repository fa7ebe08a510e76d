package io.github.mybatisidempotent.internal;

import org.apache.ibatis.cache.Cache;
import org.apache.ibatis.cache.TransactionalCacheManager;
import org.apache.ibatis.executor.BaseExecutor;
import org.apache.ibatis.executor.CachingExecutor;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.reflection.SystemMetaObject;
import org.jspecify.annotations.Nullable;

/** MyBatis's second-level cache, for a write that does not pass the session's own executor. */
final class SharedCache {
  private SharedCache() {}

  /** Hides the cache from this session now, and clears it at the commit, as any write does. */
  static void flush(Executor session, @Nullable Cache cache) {
    if (cache == null) {
      return;
    }
    Executor wrapper = MyBatisInternals.wrapper((BaseExecutor) MyBatisInternals.innermost(session));
    if (GuardedExecutor.unwrap(wrapper) instanceof CachingExecutor caching) {
      ((TransactionalCacheManager) SystemMetaObject.forObject(caching).getValue("tcm"))
          .clear(cache);
    }
  }
}
