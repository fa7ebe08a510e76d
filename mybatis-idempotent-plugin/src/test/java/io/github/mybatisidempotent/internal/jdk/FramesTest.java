package io.github.mybatisidempotent.internal.jdk;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class FramesTest {
  @Test
  void walkStartsAtItsCaller() {
    Frames.Frame first = Frames.walk(frames -> frames.findFirst().orElseThrow());

    assertThat(first.getClassName()).isEqualTo(FramesTest.class.getName());
    assertThat(first.getMethodName()).isEqualTo("walkStartsAtItsCaller");
  }

  /** On a thread with no lambda in its stack, because each would hide the stub's miscount. */
  @Test
  void callersBelowANativeMethodAreSeen() throws Exception {
    FutureTask<Class<?>> load = new FutureTask<>(new Loader());
    new Thread(load).start();
    load.get();

    assertThat(Loaded.CALLERS).contains(Loader.class.getName()).endsWith(Thread.class.getName());
  }

  private static final class Loader implements Callable<Class<?>> {
    @Override
    public Class<?> call() throws ClassNotFoundException {
      return Class.forName(Loaded.class.getName());
    }
  }

  private static final class Loaded {
    static final List<String> CALLERS =
        Frames.walk(frames -> frames.map(Frames.Frame::getClassName).toList());
  }
}
