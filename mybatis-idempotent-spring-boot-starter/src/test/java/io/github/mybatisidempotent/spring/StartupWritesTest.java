package io.github.mybatisidempotent.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.VersionGuarded;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.mybatis.spring.SqlSessionTemplate;
import org.mybatis.spring.mapper.MapperScannerConfigurer;
import org.mybatis.spring.transaction.SpringManagedTransactionFactory;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** A bean may write while the application starts, before Spring has made every mapper. */
class StartupWritesTest {
  interface Scanned {}

  interface Jobs extends Scanned {
    @Update("UPDATE job SET state = 'NEW'")
    int reset();
  }

  interface Saves extends Scanned {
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

  private ApplicationContextRunner app(boolean lazy) {
    MapperScannerConfigurer scanner = new MapperScannerConfigurer();
    scanner.setBasePackage(getClass().getPackage().getName());
    scanner.setMarkerInterface(Scanned.class);
    scanner.setLazyInitialization(String.valueOf(lazy));
    Configuration configuration =
        new Configuration(
            new Environment("test", new SpringManagedTransactionFactory(), db.dataSource()));
    return new ApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(IdempotentAutoConfiguration.class))
        .withBean(MapperScannerConfigurer.class, () -> scanner)
        .withBean(
            SqlSessionFactory.class, () -> new SqlSessionFactoryBuilder().build(configuration));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void writeThroughOneMapperRaisesTheVersionThatAnotherChecks(boolean lazy) {
    app(lazy)
        .withBean(Recovery.class)
        .run(
            context -> {
              Saves saves = context.getBean(Saves.class);
              assertThatThrownBy(() -> saves.finish(0)).isInstanceOf(StaleVersionException.class);
              assertThat(saves.finish(1)).isOne();
            });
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
}
