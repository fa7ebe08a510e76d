package io.github.mybatisidempotent.spring;

import io.github.mybatisidempotent.spring.internal.metrics.MetricsBeans;
import io.github.mybatisidempotent.spring.internal.once.OnceBeans;
import io.github.mybatisidempotent.spring.internal.retry.RetryBeans;
import io.github.mybatisidempotent.spring.internal.setup.PluginBeans;
import io.github.mybatisidempotent.spring.internal.setup.TableBeans;
import org.apache.ibatis.session.SqlSessionFactory;
import org.mybatis.spring.SqlSessionTemplate;
import org.springframework.boot.autoconfigure.AutoConfigureAfter;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/** Gives every {@code SqlSessionFactory} the plugin, and sets up what goes with it. */
// Boot 2.5 has no @AutoConfiguration.
// Boot 4 moved its own auto-configurations, so they are named and not imported.
@Configuration(proxyBeanMethods = false)
@AutoConfigureAfter(
    name = {
      "org.mybatis.spring.boot.autoconfigure.MybatisAutoConfiguration",
      "com.baomidou.mybatisplus.autoconfigure.MybatisPlusAutoConfiguration",
      "com.mybatisflex.spring.boot.MybatisFlexAutoConfiguration",
      "com.baomidou.dynamic.datasource.spring.boot.autoconfigure.DynamicDataSourceAutoConfiguration",
      "org.springframework.boot.autoconfigure.transaction.TransactionAutoConfiguration",
      "org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration"
    })
@ConditionalOnClass({SqlSessionFactory.class, SqlSessionTemplate.class})
@Import({
  MetricsBeans.class,
  PluginBeans.class,
  TableBeans.class,
  RetryBeans.class,
  OnceBeans.class
})
public final class IdempotentAutoConfiguration {
  IdempotentAutoConfiguration() {}
}
