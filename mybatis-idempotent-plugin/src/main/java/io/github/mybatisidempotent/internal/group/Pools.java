package io.github.mybatisidempotent.internal.group;

import io.github.mybatisidempotent.internal.jdk.Access;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.apache.ibatis.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Finds the pool that a data source would take the current thread's connection from. A class that
 * we do not know may pick a database, a schema or a user by the thread, so it gives none.
 * Thread-safe.
 */
final class Pools {
  private static final int MAX_DEPTH = 8;
  private static final int MAX_CLASSES = 64;

  /** The classes whose {@code getConnection} gives every thread the same kind of connection. */
  private static final Set<String> PLAIN =
      Set.of(
          "com.zaxxer.hikari.HikariDataSource",
          PoolFilters.DRUID,
          "org.apache.commons.dbcp2.BasicDataSource",
          "org.apache.tomcat.jdbc.pool.DataSourceProxy",
          "org.apache.ibatis.datasource.pooled.PooledDataSource",
          "org.h2.jdbcx.JdbcConnectionPool");

  /** Those that pass it on, each with the method that tells where to. */
  private static final Map<String, String> FORWARDING =
      Map.of(
          "org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource",
              "determineTargetDataSource",
          "org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy",
              "getTargetDataSource",
          "org.springframework.jdbc.datasource.DelegatingDataSource", "getTargetDataSource",
          "com.baomidou.dynamic.datasource.ds.AbstractRoutingDataSource", "determineDataSource",
          "com.baomidou.dynamic.datasource.ds.ItemDataSource", "getDataSource",
          "org.apache.seata.rm.datasource.DataSourceProxy", "getTargetDataSource");

  /** A class that is neither plain nor has a target is unknown. */
  private record Kind(boolean plain, boolean filtered, @Nullable Method target) {}

  private final String method;
  private final Map<Class<?>, Kind> kinds = new ConcurrentHashMap<>();
  private volatile boolean warnedOfFilters;

  Pools(String method) {
    this.method = method;
  }

  /** Null if the route cannot be read. */
  @Nullable DataSource behind(DataSource source) {
    DataSource current = source;
    for (int depth = 0; depth < MAX_DEPTH; depth++) {
      Kind kind = kinds.get(current.getClass());
      if (kind == null && kinds.size() < MAX_CLASSES) {
        kind = kinds.computeIfAbsent(current.getClass(), this::kindOf);
      }
      if (kind == null || kind.target == null) {
        return kind != null && kind.plain && !(kind.filtered && filtersByThread(current))
            ? current
            : null;
      }
      try {
        if (!(kind.target.invoke(current) instanceof DataSource target)) {
          return null;
        }
        current = target;
      } catch (ReflectiveOperationException noRoute) {
        return null; // The router tells the caller so when it is asked for a connection.
      }
    }
    return null;
  }

  private boolean filtersByThread(DataSource druid) {
    boolean blind = PoolFilters.areBlindToThreads(druid);
    if (!blind && !warnedOfFilters) {
      warnedOfFilters = true;
      LogFactory.getLog(Pools.class)
          .warn(
              method
                  + ": The Druid pool has a custom filter or a wall with tenants, which may read the calling thread,"
                  + " so each @GroupCommit call runs alone. Do that filter's work in a MyBatis plugin.");
    }
    return !blind;
  }

  /** A subclass counts as its parent only if it leaves the ways to a connection alone. */
  private Kind kindOf(Class<?> type) {
    try {
      Class<?> owner = type.getMethod("getConnection").getDeclaringClass();
      if (PLAIN.contains(owner.getName()) && !hasOwnWayToConnect(type, owner)) {
        return new Kind(true, owner.getName().equals(PoolFilters.DRUID), null);
      }
      String name = FORWARDING.get(owner.getName());
      for (Class<?> each = owner; name != null && each != null; each = each.getSuperclass()) {
        for (Method target : each.getDeclaredMethods()) {
          if (target.getName().equals(name)
              && target.getParameterCount() == 0
              && Access.tryOpen(target)) {
            return new Kind(false, false, target);
          }
        }
      }
    } catch (NoSuchMethodException e) {
      throw new LinkageError("Every data source has getConnection", e);
    }
    LogFactory.getLog(Pools.class)
        .warn(
            method
                + ": @GroupCommit does not know "
                + type.getName()
                + " as a pool or a router, so each call runs alone."
                + " Give MyBatis the pool itself, or route with Spring's AbstractRoutingDataSource.");
    return new Kind(false, false, null);
  }

  private static boolean hasOwnWayToConnect(Class<?> type, Class<?> pool) {
    return Stream.<Class<?>>iterate(type, each -> each != pool, Class::getSuperclass)
        .flatMap(each -> Stream.of(each.getDeclaredMethods()))
        .anyMatch(own -> Connection.class.isAssignableFrom(own.getReturnType()));
  }
}
