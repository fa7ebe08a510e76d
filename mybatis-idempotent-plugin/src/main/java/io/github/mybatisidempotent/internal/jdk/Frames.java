package io.github.mybatisidempotent.internal.jdk;

import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Reads the call stack. The stub of {@link StackWalker} can throw if a native method is among the
 * callers, as under {@code Class.forName} or Java 8's {@code doPrivileged}.
 */
public final class Frames {
  private static final boolean STUBBED = !Access.isJdks(StackWalker.class);

  /** One caller. */
  public interface Frame {
    String getClassName();

    String getMethodName();
  }

  private Frames() {}

  /** Starts at the method that calls this. The frames of reflection may be among them. */
  public static <T> T walk(Function<Stream<Frame>, T> reader) {
    if (STUBBED) {
      return reader.apply(Stream.of(new Throwable().getStackTrace()).skip(1).map(Traced::new));
    }
    return StackWalker.getInstance().walk(frames -> reader.apply(frames.skip(1).map(Walked::new)));
  }

  private record Traced(StackTraceElement element) implements Frame {
    @Override
    public String getClassName() {
      return element.getClassName();
    }

    @Override
    public String getMethodName() {
      return element.getMethodName();
    }
  }

  /** As a downgraded record, it would still name the JDK's own type. */
  private static final class Walked implements Frame {
    private final StackWalker.StackFrame frame;

    Walked(StackWalker.StackFrame frame) {
      this.frame = frame;
    }

    @Override
    public String getClassName() {
      return frame.getClassName();
    }

    @Override
    public String getMethodName() {
      return frame.getMethodName();
    }
  }
}
