package io.github.mybatisidempotent.spring.internal.advice;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class SelfCallsTest {
  abstract static class Base<T> {
    public void template(T value) {
      handle(value);
    }

    public abstract void handle(T value);

    public void add(long id, double amount, Object note) {}
  }

  interface Defaults {
    void add(long id, double amount, Object note);

    default void byDefault() {
      add(1, 1, null);
    }

    default void replaced() {
      add(1, 1, null);
    }
  }

  /** The methods that are named for the proxy make no call through this. */
  static class Bean extends Base<String> implements Defaults {
    Bean proxy;
    long[] ids = {1};

    @Override
    public void add(long id, double amount, Object note) {
      super.add(id, amount, note);
    }

    @Override
    public void handle(String value) {}

    @Override
    public void replaced() {}

    void plain() {
      add(1, 1, null);
    }

    void busyArguments(int i, String text) {
      add(
          ids[i]++ + (i > 0 ? 2L << i : -i),
          i * 1.5f / ids.length,
          switch (i) {
            case 1 -> text + i;
            case 9 -> new int[i][2];
            default ->
                proxy instanceof Comparable && ids[0] > 0 ? this : List.of(new Object[] {text});
          });
    }

    void inCatch(Runnable work) {
      try {
        work.run();
      } catch (RuntimeException e) {
        add(1, 1, e);
      }
    }

    void throughSuper() {
      super.add(1, 1, null);
    }

    Runnable lambda() {
      return () -> add(1, 1, null);
    }

    Consumer<String> reference() {
      return this::handle;
    }

    class Inner {
      void inner() {
        add(1, 1, null);
      }
    }

    void proxyField(int i) {
      proxy.add(ids[i]++ + (i > 0 ? 2L << i : -i), i * 1.5f, this);
    }

    void proxyGetter() {
      proxy().add(1, 1, this);
    }

    @SuppressWarnings("AssignmentExpression")
    void proxyAssigned(Bean other) {
      (proxy = other).add(1, 1, this);
    }

    Consumer<String> proxyReference() {
      return proxy::handle;
    }

    static void proxyParameter(Bean other) {
      other.add(1, 1, null);
    }

    Bean proxy() {
      return proxy;
    }
  }

  @Test
  void findsEveryCallThroughThisAndNoOther() {
    List<Method> guarded =
        BeanTypes.methods(Bean.class).stream()
            .filter(method -> Set.of("add", "handle").contains(method.getName()))
            .toList();

    assertThat(SelfCalls.to(guarded, Bean.class))
        .map(call -> call.caller().replace("SelfCallsTest.", ""))
        .containsExactlyInAnyOrder(
            "Bean.plain",
            "Bean.busyArguments",
            "Bean.inCatch",
            "Bean.throughSuper",
            "Bean.lambda",
            "Bean.reference",
            "Bean.Inner.inner",
            "Base.template",
            "Defaults.byDefault");
  }
}
