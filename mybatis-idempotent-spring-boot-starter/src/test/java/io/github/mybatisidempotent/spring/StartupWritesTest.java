package io.github.mybatisidempotent.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.ExpectRows;
import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.VersionGuarded;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.Collection;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.mybatis.spring.SqlSessionTemplate;
import org.mybatis.spring.mapper.MapperFactoryBean;
import org.mybatis.spring.mapper.MapperScannerConfigurer;
import org.mybatis.spring.transaction.SpringManagedTransactionFactory;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Scope;
import org.springframework.web.context.request.RequestScope;

/** A bean may write while the application starts, before Spring has made every mapper. */
class StartupWritesTest {
  interface Scanned {}

  interface Unguarded {}

  interface Guarded {}

  interface Jobs extends Scanned, Unguarded {
    @Update("UPDATE job SET state = 'NEW'")
    int reset();
  }

  interface Saves extends Scanned, Guarded {
    @VersionGuarded
    @Update("UPDATE job SET state = 'DONE' WHERE id = 1")
    int finish(@Param("version") long version);
  }

  record Recovery(Jobs jobs) implements InitializingBean {
    @Override
    public void afterPropertiesSet() {
      jobs.reset();
    }
  }

  record RecoveryWithNoBean(SqlSessionFactory factory) implements InitializingBean {
    @Override
    public void afterPropertiesSet() {
      factory.getConfiguration().addMapper(Jobs.class);
      new SqlSessionTemplate(factory).getMapper(Jobs.class).reset();
    }
  }

  private TestDatabase db;

  @BeforeEach
  void create() {
    db = TestDatabase.create(Vendor.H2);
    db.execute(
        "CREATE TABLE job (id BIGINT PRIMARY KEY, state VARCHAR(9), version INT)",
        "INSERT INTO job VALUES (1, 'RUNNING', 0)");
  }

  @AfterEach
  void drop() {
    db.close();
  }

  private MapperScannerConfigurer scan(Class<?> marker, boolean lazy) {
    MapperScannerConfigurer scanner = new MapperScannerConfigurer();
    scanner.setBasePackage(getClass().getPackage().getName());
    scanner.setMarkerInterface(marker);
    scanner.setLazyInitialization(String.valueOf(lazy));
    return scanner;
  }

  private ApplicationContextRunner with(
      ApplicationContextRunner app, MapperScannerConfigurer... scans) {
    for (int i = 0; i < scans.length; i++) {
      MapperScannerConfigurer scan = scans[i];
      app = app.withBean("scan" + i, MapperScannerConfigurer.class, () -> scan);
    }
    Configuration configuration =
        new Configuration(
            new Environment("test", new SpringManagedTransactionFactory(), db.dataSource()));
    return app.withBean(
        "factory",
        SqlSessionFactory.class,
        () -> new SqlSessionFactoryBuilder().build(configuration));
  }

  private static ApplicationContextRunner starter() {
    return new ApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(IdempotentAutoConfiguration.class));
  }

  private ApplicationContextRunner app(boolean lazy) {
    return with(starter(), scan(Scanned.class, lazy));
  }

  private static void assertRaised(ApplicationContext context) {
    Saves saves = context.getBean(Saves.class);
    assertThatThrownBy(() -> saves.finish(0)).isInstanceOf(StaleVersionException.class);
    assertThat(saves.finish(1)).isOne();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void writeThroughOneMapperRaisesTheVersionThatAnotherChecks(boolean lazy) {
    app(lazy).withBean(Recovery.class).run(StartupWritesTest::assertRaised);
  }

  @Test
  void writeThatCameBeforeEveryMapperStopsStartUp() {
    app(false)
        .withBean(RecoveryWithNoBean.class)
        .run(
            context ->
                assertThat(context)
                    .getFailure()
                    .hasStackTraceContaining("Jobs.reset has updated job"));
  }

  @Test
  void scansOfOneFactoryNeedNotBeWiredAlike() {
    MapperScannerConfigurer named = scan(Guarded.class, false);
    named.setSqlSessionFactoryBeanName("factory");
    with(starter().withBean(Recovery.class), scan(Unguarded.class, false), named)
        .run(StartupWritesTest::assertRaised);
  }

  static class Template extends SqlSessionTemplate {
    Template(SqlSessionFactory factory) {
      super(factory);
    }
  }

  @Test
  void templateIsMadeForAScanThatNamesIt() {
    MapperScannerConfigurer first = scan(Unguarded.class, false);
    first.setSqlSessionFactoryBeanName("factory");
    MapperScannerConfigurer second = scan(Guarded.class, false);
    second.setSqlSessionTemplateBeanName("own");
    with(starter().withBean(Recovery.class), first, second)
        .withBean("own", Template.class)
        .run(StartupWritesTest::assertRaised);
  }

  record Repository(Jobs jobs) {}

  static class NeedsARepository<T> extends MapperFactoryBean<T> {
    @Autowired Repository repository;

    NeedsARepository(Class<T> type) {
      super(type);
    }
  }

  @Test
  void factoryBeanOfAnotherClassClosesNoCycle() {
    MapperScannerConfigurer custom = scan(Guarded.class, false);
    custom.setMapperFactoryBeanClass(NeedsARepository.class);
    with(starter().withBean(Repository.class), scan(Unguarded.class, false), custom)
        .run(context -> assertThat(context.getBean(Saves.class).finish(0)).isOne());
  }

  @Test
  void scopedMappersGuardTheirTablesFromTheStart() {
    MapperScannerConfigurer scan = scan(Scanned.class, false);
    scan.setDefaultScope("prototype");
    with(starter().withBean(Recovery.class), scan).run(StartupWritesTest::assertRaised);
  }

  @Test
  void mappersOfAScopeThatIsNotActiveAreKnownToo() {
    MapperScannerConfigurer scan = scan(Scanned.class, false);
    scan.setDefaultScope("request");
    with(starter(), scan)
        .withInitializer(
            context -> context.getBeanFactory().registerScope("request", new RequestScope()))
        .run(context -> assertThat(mappersOf(context)).contains(Jobs.class, Saves.class));
  }

  @Test
  void templateThatNeedsAMapperClosesNoCycle() {
    MapperScannerConfigurer first = scan(Unguarded.class, false);
    first.setSqlSessionFactoryBeanName("factory");
    MapperScannerConfigurer second = scan(Guarded.class, false);
    second.setSqlSessionTemplateBeanName("batch");
    with(
            starter().withBean(TemplateThatNeedsAMapper.class).withBean(Repository.class),
            first,
            second)
        .run(context -> assertThat(context).hasNotFailed());
  }

  @Test
  void lazyWritersAreKnownOnceATableIsGuarded() {
    app(true).run(context -> assertThat(mappersOf(context)).contains(Jobs.class, Saves.class));
    with(starter(), scan(Unguarded.class, true))
        .run(context -> assertThat(mappersOf(context)).isEmpty());
  }

  private static Collection<Class<?>> mappersOf(ApplicationContext context) {
    return context
        .getBean(SqlSessionFactory.class)
        .getConfiguration()
        .getMapperRegistry()
        .getMappers();
  }

  @Test
  void lazyMappersOfAChildContextGuardTheirTables() {
    with(starter())
        .run(
            parent ->
                new ApplicationContextRunner()
                    .withParent(parent)
                    .withBean(MapperScannerConfigurer.class, () -> scan(Scanned.class, true))
                    .run(
                        child -> {
                          child.getBean(Jobs.class).reset();
                          assertRaised(child);
                        }));
  }

  private void assertChildStops(Class<?> mappers, Class<?> bean, String reason) {
    starter()
        .run(
            parent ->
                with(new ApplicationContextRunner().withParent(parent), scan(mappers, false))
                    .withBean(bean)
                    .run(child -> assertThat(child).getFailure().hasStackTraceContaining(reason)));
  }

  @Test
  void childContextThatStartsWithNoPluginCannotGuardTables() {
    assertChildStops(Scanned.class, Recovery.class, "may have been written");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "job"})
  void childsOwnPluginNeedsTheParentsTables(String declared) {
    Configuration configuration =
        new Configuration(
            new Environment("child", new SpringManagedTransactionFactory(), db.dataSource()));
    configuration.addInterceptor(IdempotentInterceptor.builder().versionedTables(declared).build());
    starter()
        .withPropertyValues("mybatis-idempotent.versioned-tables=job")
        .run(
            parent ->
                new ApplicationContextRunner()
                    .withParent(parent)
                    .withBean(
                        SqlSessionFactory.class,
                        () -> new SqlSessionFactoryBuilder().build(configuration))
                    .run(
                        child ->
                            assertThat(child.getStartupFailure() == null)
                                .isEqualTo(!declared.isEmpty())));
  }

  interface Counted {}

  interface Counts extends Counted {
    @ExpectRows
    @Update("UPDATE job SET state = 'DONE' WHERE id = 2")
    int finish();
  }

  record Finisher(Counts counts) implements InitializingBean {
    @Override
    public void afterPropertiesSet() {
      counts.finish();
    }
  }

  @Test
  void annotatedCallBeforeAChildContextGotThePluginStopsIt() {
    assertChildStops(Counted.class, Finisher.class, "Counts.finish was called");
  }

  @org.springframework.context.annotation.Configuration
  static class ScopedByHand {
    @Bean
    @Scope("request")
    MapperFactoryBean<Saves> saves(SqlSessionFactory factory) {
      MapperFactoryBean<Saves> bean = new MapperFactoryBean<>(Saves.class);
      bean.setSqlSessionFactory(factory);
      return bean;
    }
  }

  @Test
  void guardedMapperThatCannotBeMadeStopsStartUp() {
    with(starter().withUserConfiguration(ScopedByHand.class))
        .withInitializer(
            context -> context.getBeanFactory().registerScope("request", new RequestScope()))
        .run(
            context ->
                assertThat(context).getFailure().hasStackTraceContaining("outside its scope"));
  }

  static class TemplateThatNeedsAMapper {
    @Bean
    SqlSessionTemplate batch(SqlSessionFactory factory, Repository unused) {
      return new SqlSessionTemplate(factory, ExecutorType.BATCH);
    }
  }
}
