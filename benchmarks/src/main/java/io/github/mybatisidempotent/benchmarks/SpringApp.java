package io.github.mybatisidempotent.benchmarks;

import io.github.mybatisidempotent.redis.RedisStoreAutoConfiguration;
import java.util.List;
import javax.sql.DataSource;
import org.mybatis.spring.SqlSessionTemplate;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.io.DefaultResourceLoader;

/** A Boot application on a given data source. */
@EnableAutoConfiguration(
    excludeName = "org.springframework.boot.autoconfigure.integration.IntegrationAutoConfiguration")
final class SpringApp {
  /** The starter would refuse a per-process lock while it can see the Redis module. */
  static final String WITHOUT_REDIS =
      "spring.autoconfigure.exclude=" + RedisStoreAutoConfiguration.class.getName();

  static ConfigurableApplicationContext start(
      Arena arena, DataSource dataSource, List<Class<?>> beans, String... properties) {
    ClassLoader loader =
        new ClassLoader(SpringApp.class.getClassLoader()) {
          @Override
          protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (List.of(properties).contains(WITHOUT_REDIS) && WITHOUT_REDIS.endsWith("=" + name)) {
              throw new ClassNotFoundException(name);
            }
            return super.loadClass(name, resolve);
          }
        };
    ConfigurableApplicationContext context =
        new SpringApplicationBuilder(SpringApp.class)
            .sources(beans.toArray(Class<?>[]::new))
            .resourceLoader(new DefaultResourceLoader(loader))
            .web(WebApplicationType.NONE)
            .bannerMode(Banner.Mode.OFF)
            .properties("mybatis-idempotent.initialize-schema=never", "spring.sql.init.mode=never")
            .properties(properties)
            .initializers(
                (GenericApplicationContext beansOf) ->
                    beansOf.registerBean(DataSource.class, () -> dataSource))
            .run();
    arena.onClose(context::close);
    return context;
  }

  static <M> M mapper(ConfigurableApplicationContext context, Class<M> type) {
    SqlSessionTemplate template = context.getBean(SqlSessionTemplate.class);
    template.getConfiguration().addMapper(type);
    return template.getMapper(type);
  }

  private SpringApp() {}
}
