package io.github.mybatisidempotent.spring.internal.setup;

import io.github.mybatisidempotent.VersionCoverage;
import java.util.Map;
import java.util.TreeMap;
import org.apache.ibatis.session.SqlSessionFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;

/** Shows the guarded tables and their writers to Actuator. */
@Endpoint(id = "versioncoverage")
public final class CoverageEndpoint {
  private final ListableBeanFactory beans;

  CoverageEndpoint(ListableBeanFactory beans) {
    this.beans = beans;
  }

  /** By the name of each factory's bean. */
  @ReadOperation
  public Map<String, VersionCoverage> coverage() {
    Map<String, VersionCoverage> all = new TreeMap<>();
    beans
        .getBeansOfType(SqlSessionFactory.class)
        .forEach((name, factory) -> all.put(name, VersionCoverage.of(factory)));
    return all;
  }
}
