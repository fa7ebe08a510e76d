package io.github.mybatisidempotent.compatibility;

import static io.github.mybatisidempotent.compatibility.Apps.app;
import static io.github.mybatisidempotent.compatibility.Apps.beans;
import static io.github.mybatisidempotent.compatibility.Apps.failureReport;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.Each;
import io.github.mybatisidempotent.ExpectRows;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.lang.reflect.Proxy;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.framework.ProxyFactoryBean;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.stereotype.Repository;

/**
 * A mapper's annotation on a bean that is no mapper stops start-up, whatever kind of bean it is.
 */
class StrayAnnotationTest {
  interface Checkout {
    @DedupInsert(scope = "order", key = "requestId")
    void place(String requestId);
  }

  @Repository
  static class PlainCheckout implements Checkout {
    @Override
    public void place(String requestId) {}
  }

  /** Holds another of its kind, as a decorator does, but no mapper is behind it. */
  static class WrappedCheckout extends PlainCheckout {
    Checkout next;
  }

  static class HandWrittenOrders implements OrderMapper {
    @Override
    public int create(String requestId) {
      return 1;
    }

    @Override
    public int createUnguarded(String requestId) {
      return 1;
    }
  }

  static class LoggedOrders implements OrderMapper {
    @Autowired
    @Qualifier("orderMapper")
    OrderMapper orderMapper;

    @Override
    public int create(String requestId) {
      return orderMapper.create(requestId);
    }

    @Override
    public int createUnguarded(String requestId) {
      return orderMapper.createUnguarded(requestId);
    }
  }

  static class LoggedOrdersAndMore extends LoggedOrders {
    void saveAll(@Each List<Account> accounts) {}
  }

  static class Shipping {
    @ExpectRows
    void ship() {}
  }

  private final TestDatabase db = Apps.database(Vendor.H2);

  @AfterEach
  void drop() {
    db.close();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "class",
        "decorator",
        "lambda",
        "ready-made",
        "lazy",
        "prototype",
        "Spring proxy",
        "JDK proxy",
        "product"
      })
  void annotatedServiceInterfaceStopsStartUp(String kind) {
    assertThat(
            failureReport(
                app(db, Apps.Mappers.class).initializers(beans(all -> define(kind, all)))))
        .contains("Checkout.place", "DedupKeys");
  }

  @Test
  void prototypeKnownOnlyByItsInterfaceIsRefusedWhenItIsMade() {
    try (var context =
        app(db, Apps.Mappers.class)
            .initializers(
                beans(
                    all ->
                        all.registerBean(
                            Checkout.class,
                            PlainCheckout::new,
                            bean -> bean.setScope("prototype"))))
            .run()) {
      assertThatThrownBy(() -> context.getBean(Checkout.class))
          .hasStackTraceContaining("Checkout.place has an annotation");
    }
  }

  @Test
  void classInPlaceOfAMapperStopsStartUp() {
    assertThat(failureReport(app(db, Apps.Mappers.class, HandWrittenOrders.class)))
        .contains("OrderMapper.create", "HandWrittenOrders");
  }

  @Test
  void expectedCountOnAServiceStopsStartUp() {
    assertThat(failureReport(app(db, Apps.Mappers.class, Shipping.class)))
        .contains("Shipping.ship", "only on the methods of a MyBatis mapper");
  }

  @Test
  void decoratorOfAMapperIsProtected() {
    try (var context = app(db, Apps.Mappers.class, LoggedOrders.class).run()) {
      OrderMapper orders = context.getBean(LoggedOrders.class);
      orders.create("a");
      assertThatThrownBy(() -> orders.create("a")).isInstanceOf(DuplicateRequestException.class);
    }
  }

  @Test
  void decoratorsOwnAnnotationStopsStartUp() {
    assertThat(failureReport(app(db, Apps.Mappers.class, LoggedOrdersAndMore.class)))
        .contains("LoggedOrdersAndMore.saveAll");
  }

  private static void define(String kind, GenericApplicationContext all) {
    switch (kind) {
      case "class" -> all.registerBean(PlainCheckout.class);
      case "decorator" -> all.registerBean(WrappedCheckout.class);
      case "lambda" -> all.registerBean(Checkout.class, () -> requestId -> {});
      case "ready-made" -> all.getBeanFactory().registerSingleton("checkout", new PlainCheckout());
      case "lazy" ->
          all.registerBean(Checkout.class, PlainCheckout::new, bean -> bean.setLazyInit(true));
      case "prototype" -> all.registerBean(PlainCheckout.class, bean -> bean.setScope("prototype"));
      case "Spring proxy" ->
          all.registerBean(
              Checkout.class, () -> (Checkout) new ProxyFactory(new PlainCheckout()).getProxy());
      case "JDK proxy" ->
          all.registerBean(
              Checkout.class,
              () ->
                  (Checkout)
                      Proxy.newProxyInstance(
                          Checkout.class.getClassLoader(),
                          new Class<?>[] {Checkout.class},
                          (proxy, method, arguments) ->
                              method.invoke(new PlainCheckout(), arguments)));
      default ->
          all.registerBean(
              ProxyFactoryBean.class,
              () -> {
                ProxyFactoryBean factory = new ProxyFactoryBean();
                factory.setTarget(new PlainCheckout());
                return factory;
              });
    }
  }
}
