package io.github.mybatisidempotent.compatibility;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.ResultCodec;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import io.github.mybatisidempotent.spring.Idempotent;
import io.github.mybatisidempotent.spring.ResultCodecs;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.aopalliance.intercept.MethodInterceptor;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.mybatis.spring.SqlSessionTemplate;
import org.springframework.aop.Advisor;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.annotation.AnnotationMatchingPointcut;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody;

class IdempotentStartupTest {
  static class Answers {
    private int runs;

    @Idempotent(scope = "s", key = "#p0")
    public String answer(String id) {
      return "run " + ++runs;
    }
  }

  static class Consumes {
    @Idempotent(scope = "s", key = "#p0")
    public void consume(String id) {}
  }

  static class SharesAScope extends Answers {
    @Idempotent(scope = "s", key = "#p0")
    public Account find(String id) {
      return new Account();
    }
  }

  static class NoKey {
    @Idempotent(scope = "s")
    public void run() {}
  }

  static class WholeObject {
    @Idempotent(scope = "s", key = "#p0")
    public void run(Account account) {}
  }

  static class Later {
    @Idempotent(scope = "s", key = "#p0")
    public CompletableFuture<String> run(String id) {
      return CompletableFuture.completedFuture(id);
    }
  }

  static class Handler {
    @Idempotent(scope = "s", key = "#p0")
    @PostMapping("/orders")
    public void run(String id) {}
  }

  static class OwnedAndPublic {
    @Idempotent(scope = "s", owner = "#p0", publicKeys = true)
    @PostMapping("/orders")
    public void run(String id) {}
  }

  static class Redirects {
    @Idempotent(scope = "s", publicKeys = true)
    @PostMapping("/orders")
    public String run() {
      return "redirect:/";
    }
  }

  static class Streams {
    @Idempotent(scope = "s", publicKeys = true)
    @PostMapping("/orders")
    public ResponseEntity<StreamingResponseBody> run() {
      return ResponseEntity.ok().build();
    }
  }

  static class CachedHandler {
    @Idempotent(scope = "s", publicKeys = true)
    @PostMapping("/orders")
    @Cacheable("orders")
    public ResponseEntity<String> run() {
      return ResponseEntity.ok().build();
    }
  }

  static class ReadOnly {
    @Idempotent(scope = "s", key = "#p0")
    @Transactional(readOnly = true)
    public void run(String id) {}
  }

  static class Unreadable {
    @Idempotent(scope = "s", key = "#p0")
    public Runnable run(String id) {
      return () -> {};
    }
  }

  static class CallsItself extends Consumes {
    public void all() {
      consume("a");
    }
  }

  static class Final {
    @Idempotent(scope = "s", key = "#p0")
    public final void run(String id) {}
  }

  static class Named {
    private final OrderMapper orders;

    Named(SqlSessionFactory second) {
      orders = new SqlSessionTemplate(second).getMapper(OrderMapper.class);
    }

    @Idempotent(scope = "s", key = "#p0")
    @Transactional("secondManager")
    public int run(String id) {
      return orders.createUnguarded(id);
    }
  }

  /** Registered after the starter's advisors, with their order, as old method security can be. */
  static class LateAdvice implements BeanFactoryPostProcessor {
    final AtomicInteger checks = new AtomicInteger();

    @Override
    public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
      MethodInterceptor check =
          call -> {
            checks.incrementAndGet();
            return call.proceed();
          };
      RootBeanDefinition advisor =
          new RootBeanDefinition(
              Advisor.class,
              () ->
                  new DefaultPointcutAdvisor(
                      AnnotationMatchingPointcut.forMethodAnnotation(Idempotent.class), check));
      advisor.setRole(BeanDefinition.ROLE_INFRASTRUCTURE);
      ((BeanDefinitionRegistry) beans).registerBeanDefinition("late", advisor);
    }
  }

  private static final String NEVER = "--mybatis-idempotent.initialize-schema=never";

  private final TestDatabase db = Apps.database(Vendor.H2);

  @AfterEach
  void drop() {
    db.close();
  }

  @Test
  void anAnnotationThatCouldNotActStopsStartUp() {
    Map.of(
            OwnedAndPublic.class, "owner and publicKeys",
            Redirects.class, "works with a view",
            Streams.class, "may go on after it has returned",
            CachedHandler.class, "@Cacheable")
        .forEach(
            (type, words) -> assertThat(Apps.failureReport(Apps.app(db, type))).contains(words));
    Map.of(
            NoKey.class, "has no key",
            WholeObject.class, "no stable form",
            Later.class, "may go on after it has returned",
            Handler.class, "HTTP handler",
            ReadOnly.class, "read-only",
            Unreadable.class, "@JsonSubTypes",
            CallsItself.class, "through this",
            Final.class, "static or final")
        .forEach(
            (type, words) ->
                assertThat(Apps.failureReport(Apps.app(db, type)))
                    .contains(type.getSimpleName(), words));
  }

  @Test
  void methodsWithDifferentResultsMayNotShareAScope() {
    assertThat(
            Apps.failureReport(
                Apps.app(db, SharesAScope.class), "--mybatis-idempotent.initialize-schema=always"))
        .contains("SharesAScope.find", "SharesAScope.answer", "a scope of its own");
  }

  @Test
  void onlyAMethodWithAResultNeedsTheScript() {
    assertThat(Apps.failureReport(Apps.app(db, Consumes.class), NEVER))
        .contains("Consumes.consume", "schema-h2.sql");
    db.runScript(Vendor.H2.schemaResource());
    Apps.app(db, Consumes.class).run(NEVER).close();

    assertThat(Apps.failureReport(Apps.app(db, Consumes.class, Answers.class), NEVER))
        .contains("Answers.answer", "schema-h2-results.sql")
        .doesNotContain("Consumes");
  }

  @Test
  void aTableThatWasThereIsAlteredOnlyForAMethodWithAResult() {
    try (TestDatabase mysql = Apps.database(Vendor.MYSQL)) {
      mysql.runScript(Vendor.MYSQL.schemaResource());
      String always = "--mybatis-idempotent.initialize-schema=always";
      String added = "SHOW COLUMNS FROM idempotent_key LIKE 'result%'";

      Apps.app(mysql, Consumes.class).run(always).close();
      assertThat(mysql.rows(added)).isEmpty();
      for (int start = 0; start < 2; start++) {
        Apps.app(mysql, Answers.class).run(always).close();
        assertThat(mysql.rows(added)).hasSize(3);
      }
    }
  }

  @Test
  void aBeanReplacesTheCodecAndOtherAdviceSeesEveryReplay() {
    ResultCodecs text = type -> ResultCodec.text();
    try (ConfigurableApplicationContext context =
        Apps.app(db, Answers.class, LateAdvice.class)
            .initializers(Apps.beans(beans -> beans.registerBean(ResultCodecs.class, () -> text)))
            .run("--mybatis-idempotent.initialize-schema=always")) {
      Answers answers = context.getBean(Answers.class);

      assertThat(List.of(answers.answer("a"), answers.answer("a"))).containsOnly("run 1");
      assertThat(
              db.number(
                  "SELECT COUNT(*) FROM idempotent_key WHERE CAST(result_value AS VARBINARY) = ?",
                  "run 1".getBytes(UTF_8)))
          .isOne();
      assertThat(context.getBean(LateAdvice.class).checks).hasValue(2);
    }
  }

  @Test
  void withTwoDatabasesTheKeyGoesWhereTheTransactionIs() {
    try (TestDatabase other = Apps.database(Vendor.H2)) {
      SqlSessionFactory second = Apps.factory(other.dataSource());
      ApplicationContextInitializer<GenericApplicationContext> two =
          Apps.beans(
              beans -> {
                beans.registerBean(
                    "first",
                    SqlSessionFactory.class,
                    () -> Apps.factory(db.dataSource()),
                    bean -> bean.setPrimary(true));
                beans.registerBean("second", SqlSessionFactory.class, () -> second);
                beans.registerBean(
                    "secondManager",
                    DataSourceTransactionManager.class,
                    () -> new DataSourceTransactionManager(other.dataSource()));
                beans.registerBean(Named.class, () -> new Named(second));
              });
      String always = "--mybatis-idempotent.initialize-schema=always";

      assertThat(Apps.failureReport(Apps.app(db, Consumes.class).initializers(two), always))
          .contains("Consumes.consume", "several data sources");
      try (ConfigurableApplicationContext context = Apps.app(db).initializers(two).run(always)) {
        context.getBean(Named.class).run("a");
        context.getBean(Named.class).run("a");
      }
      assertThat(other.number("SELECT COUNT(*) FROM orders, idempotent_key")).isOne();
      assertThat(db.number("SELECT COUNT(*) FROM idempotent_key")).isZero();
    }
  }
}
