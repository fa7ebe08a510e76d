package io.github.mybatisidempotent.compatibility;

import static io.github.mybatisidempotent.compatibility.Apps.app;
import static io.github.mybatisidempotent.compatibility.Apps.beans;
import static io.github.mybatisidempotent.compatibility.Apps.factory;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.List;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.mybatis.spring.SqlSessionFactoryBean;
import org.mybatis.spring.SqlSessionTemplate;
import org.mybatis.spring.mapper.MapperFactoryBean;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Factories that no auto-configuration made, on two data sources. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class HandBuiltFactoriesTest {
  private final TestDatabase first = Apps.database(Vendor.H2);
  private final TestDatabase second = Apps.database(Vendor.H2);
  private ConfigurableApplicationContext context;

  @BeforeAll
  void start() {
    context =
        app(first)
            .initializers(
                beans(
                    all -> {
                      all.registerBean(
                          "first", SqlSessionFactory.class, () -> factory(first.dataSource()));
                      all.registerBean(
                          "second",
                          SqlSessionFactoryBean.class,
                          () -> {
                            SqlSessionFactoryBean bean = new SqlSessionFactoryBean();
                            bean.setDataSource(second.dataSource());
                            bean.setConfiguration(factory(second.dataSource()).getConfiguration());
                            return bean;
                          });
                      all.registerBean(
                          "lazy",
                          SqlSessionFactory.class,
                          () -> factory(first.dataSource()),
                          definition -> definition.setLazyInit(true));
                      all.getBeanFactory()
                          .registerSingleton("readyMade", factory(first.dataSource()));
                      all.registerBean("template", SqlSessionTemplate.class, this::hiddenFactory);
                      all.registerBean(
                          "mapper",
                          OrderMapper.class,
                          () -> hiddenFactory().getMapper(OrderMapper.class));
                      all.registerBean(
                          "mapperFactory",
                          MapperFactoryBean.class,
                          () -> {
                            MapperFactoryBean<OrderMapper> bean =
                                new MapperFactoryBean<>(OrderMapper.class);
                            bean.setSqlSessionTemplate(hiddenFactory());
                            return bean;
                          },
                          definition -> definition.setAutowireCandidate(false));
                      all.registerBean(
                          "firstManager",
                          JdbcTransactionManager.class,
                          () -> new JdbcTransactionManager(first.dataSource()));
                      all.registerBean(
                          "secondManager",
                          JdbcTransactionManager.class,
                          () -> new JdbcTransactionManager(second.dataSource()));
                    }))
            .run();
  }

  @AfterAll
  void stop() {
    context.close();
    first.close();
    second.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"first", "second", "lazy", "readyMade"})
  void everyFactoryHasThePluginOnce(String name) {
    SqlSessionFactory factory = context.getBean(name, SqlSessionFactory.class);

    assertThat(factory.getConfiguration().getInterceptors())
        .filteredOn(IdempotentInterceptor.class::isInstance)
        .hasSize(1);
    assertProtected(new SqlSessionTemplate(factory).getMapper(OrderMapper.class), name);
  }

  @Test
  void factoryThatIsNoBeanIsReachedThroughItsTemplateOrMapper() {
    assertProtected(
        context.getBean("template", SqlSessionTemplate.class).getMapper(OrderMapper.class),
        "template");
    assertProtected(context.getBean("mapper", OrderMapper.class), "mapper");
    assertProtected(context.getBean("mapperFactory", OrderMapper.class), "mapperFactory");
  }

  @Test
  void sessionOpenedBeforeThePluginStopsStartUp() {
    var app =
        app(first)
            .initializers(
                beans(
                    all ->
                        all.registerBean(
                            "raw",
                            OrderMapper.class,
                            () ->
                                factory(first.dataSource())
                                    .openSession()
                                    .getMapper(OrderMapper.class))));

    assertThat(Apps.failureReport(app)).contains("'raw'", "would not be protected");
  }

  @Test
  void rollbackOnOneDataSourceLeavesTheOthersVersions() {
    Account inside = accounts("first").find(1);
    Account outside = accounts("second").find(1);

    transaction("firstManager")
        .executeWithoutResult(
            status -> {
              accounts("first").save(inside);
              accounts("second").save(outside);
              status.setRollbackOnly();
            });

    assertThat(List.of(inside.version, accounts("first").find(1).version)).containsOnly(0L);
    assertThat(List.of(outside.version, accounts("second").find(1).version)).containsOnly(1L);
  }

  @Test
  void writeInsideAnotherManagersTransactionFollowsItsOwn() {
    Account account = accounts("first").find(2);

    transaction("firstManager")
        .executeWithoutResult(
            status -> {
              transaction("secondManager")
                  .executeWithoutResult(inner -> accounts("first").save(account));
              assertThat(account.version).isEqualTo(1);
              status.setRollbackOnly();
            });

    assertThat(account.version).isZero();
  }

  private static void assertProtected(OrderMapper orders, String key) {
    orders.create(key);
    assertThatThrownBy(() -> orders.create(key)).isInstanceOf(DuplicateRequestException.class);
  }

  private SqlSessionTemplate hiddenFactory() {
    return new SqlSessionTemplate(factory(first.dataSource()));
  }

  private AccountMapper accounts(String factory) {
    return new SqlSessionTemplate(context.getBean(factory, SqlSessionFactory.class))
        .getMapper(AccountMapper.class);
  }

  private TransactionTemplate transaction(String manager) {
    return new TransactionTemplate(context.getBean(manager, PlatformTransactionManager.class));
  }
}
