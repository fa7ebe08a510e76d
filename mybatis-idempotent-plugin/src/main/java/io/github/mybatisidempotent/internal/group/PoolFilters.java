package io.github.mybatisidempotent.internal.group;

import java.util.List;
import javax.sql.DataSource;
import org.apache.ibatis.reflection.MetaObject;
import org.apache.ibatis.reflection.SystemMetaObject;
import org.jspecify.annotations.Nullable;

/**
 * Druid's filters see each connection and statement on the thread that sends it, which for a group
 * is the leader's. One that reads a tenant there would give the leader's to every call.
 */
public final class PoolFilters {
  static final String DRUID = "com.alibaba.druid.pool.DruidDataSource";
  private static final String SUPPLIED = "com.alibaba.druid.filter.";
  private static final String WALL = "com.alibaba.druid.wall.WallFilter";

  private PoolFilters() {}

  /** Takes a Druid pool. Its filters can change at any time, so the answer is not kept. */
  public static boolean areBlindToThreads(DataSource druid) {
    return SystemMetaObject.forObject(druid).getValue("proxyFilters") instanceof List<?> filters
        && filters.stream().allMatch(PoolFilters::isBlind);
  }

  private static boolean isBlind(Object filter) {
    String type = filter.getClass().getName();
    if (!type.equals(WALL)) {
      return type.startsWith(SUPPLIED);
    }
    MetaObject wall = SystemMetaObject.forObject(filter);
    return isUnset(wall.getValue("config.tenantCallBack"))
        && isUnset(wall.getValue("config.tenantTablePattern"));
  }

  private static boolean isUnset(@Nullable Object setting) {
    return setting == null || setting.equals("");
  }
}
