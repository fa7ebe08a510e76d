package io.github.mybatisidempotent.spring.internal.routing;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.PropertyAccessorFactory;
import org.springframework.boot.jdbc.DataSourceUnwrapper;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** The routing data sources of other libraries, which are reached by reflection. */
public enum Router {
  FLEX("com.mybatisflex.core.datasource.FlexDataSource", "dataSourceMap"),
  DYNAMIC("com.baomidou.dynamic.datasource.DynamicRoutingDataSource", "dataSources");

  private final String type;
  private final String targets;

  Router(String type, String targets) {
    this.type = type;
    this.targets = targets;
  }

  /** The data sources that one routes to as of now, or none if it is no router that we know. */
  public static List<DataSource> targetsOf(DataSource source) {
    for (Router kind : values()) {
      DataSource router = kind.in(source);
      if (router != null) {
        return kind.targets(router);
      }
    }
    AbstractRoutingDataSource router = springsIn(source);
    return router == null
        ? List.of()
        : Stream.concat(
                router.getResolvedDataSources().values().stream(),
                Stream.ofNullable(router.getResolvedDefaultDataSource()))
            .toList();
  }

  /** Whether the data source is or wraps Spring's own router. */
  public static boolean isSprings(DataSource source) {
    return springsIn(source) != null;
  }

  /** Where Spring's router would now get a connection. Any other data source is its own target. */
  public static DataSource currentTarget(DataSource source) {
    AbstractRoutingDataSource router = springsIn(source);
    if (router == null) {
      return source;
    }
    Method pick =
        requireNonNull(
            ReflectionUtils.findMethod(
                AbstractRoutingDataSource.class, "determineTargetDataSource"));
    ReflectionUtils.makeAccessible(pick);
    return currentTarget((DataSource) requireNonNull(ReflectionUtils.invokeMethod(pick, router)));
  }

  private static @Nullable AbstractRoutingDataSource springsIn(DataSource source) {
    return DataSourceUnwrapper.unwrap(source, AbstractRoutingDataSource.class);
  }

  /** The router of this kind that the data source is or wraps, or null. */
  public @Nullable DataSource in(DataSource source) {
    ClassLoader loader = Router.class.getClassLoader();
    return ClassUtils.isPresent(type, loader)
        ? (DataSource) DataSourceUnwrapper.unwrap(source, ClassUtils.resolveClassName(type, loader))
        : null;
  }

  private List<DataSource> targets(DataSource router) {
    Object byName = PropertyAccessorFactory.forBeanPropertyAccess(router).getPropertyValue(targets);
    return ((Map<?, ?>) requireNonNull(byName))
        .values().stream().map(DataSource.class::cast).toList();
  }
}
