package io.github.mybatisidempotent.internal.mybatis;

import org.apache.ibatis.cache.Cache;
import org.apache.ibatis.cache.decorators.SerializedCache;
import org.apache.ibatis.cache.impl.PerpetualCache;
import org.apache.ibatis.executor.CachingExecutor;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;

/** MyBatis's second-level cache. */
public final class SecondLevelCache {
  private SecondLevelCache() {}

  /** An annotated statement has no cache of its own if its mapper declares one in XML. */
  public static @Nullable Cache of(MappedStatement statement) {
    if (statement.getCache() != null) {
      return statement.getCache();
    }
    String id = statement.getId();
    String namespace = id.substring(0, Math.max(0, id.lastIndexOf('.')));
    Configuration configuration = statement.getConfiguration();
    return configuration.hasCache(namespace) ? configuration.getCache(namespace) : null;
  }

  /** Whether it hands one object to every session, as a read-only cache in memory does. */
  public static boolean sharesObjects(@Nullable Cache cache) {
    Cache layer = cache;
    while (layer != null
        && !(layer instanceof PerpetualCache || layer instanceof SerializedCache)) {
      layer = MyBatisInternals.decoratedBy(layer);
    }
    return layer instanceof PerpetualCache;
  }

  /** As {@link #flush}, for each cache that the session may have put rows aside for. */
  public static void flushAllUsed(Executor session) {
    if (PluginChain.unwrap(session) instanceof CachingExecutor caching) {
      MyBatisInternals.usedCaches(caching).forEach(cache -> flush(session, cache));
    }
  }

  /**
   * For a write that does not pass the session's own executor: hides the cache from this session
   * now, and clears it at the commit.
   */
  public static void flush(Executor session, @Nullable Cache cache) {
    if (cache == null) {
      return;
    }
    if (PluginChain.unwrap(session) instanceof CachingExecutor caching) {
      MyBatisInternals.cacheManager(caching).clear(cache);
    }
  }
}
