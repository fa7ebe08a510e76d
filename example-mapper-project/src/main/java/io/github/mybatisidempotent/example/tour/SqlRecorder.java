package io.github.mybatisidempotent.example.tour;

import java.util.LinkedHashMap;
import java.util.Map;
import javax.sql.DataSource;
import net.ttddyy.dsproxy.support.ProxyDataSourceBuilder;
import org.springframework.beans.factory.config.BeanPostProcessor;

/** Counts the statements that reach the JDBC driver. */
public final class SqlRecorder implements BeanPostProcessor {
  private final Map<String, Integer> counts = new LinkedHashMap<>();

  /** Returns a data source that reports to this recorder. */
  public DataSource watch(DataSource source) {
    return ProxyDataSourceBuilder.create(source)
        .beforeQuery((execution, queries) -> queries.forEach(query -> count(query.getQuery())))
        .build();
  }

  /** Returns how often each statement was sent since the last call, in order of first use. */
  public synchronized Map<String, Integer> take() {
    Map<String, Integer> taken = new LinkedHashMap<>(counts);
    counts.clear();
    return taken;
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    return bean instanceof DataSource source ? watch(source) : bean;
  }

  private synchronized void count(String sql) {
    counts.merge(sql.strip().replaceAll("\\s+", " "), 1, Integer::sum);
  }
}
