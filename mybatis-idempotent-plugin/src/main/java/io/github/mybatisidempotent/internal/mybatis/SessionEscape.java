package io.github.mybatisidempotent.internal.mybatis;

import io.github.mybatisidempotent.IdempotencyException;
import io.github.mybatisidempotent.internal.jdk.Frames;

/**
 * Carries one of our exceptions out of a {@code SqlSession} with its type intact.
 *
 * <p>The session catches whatever an executor throws and wraps it, and offers no hook there. But it
 * first builds a message from the exception's {@code toString}, inside the catch block, and what is
 * thrown at that moment leaves the session as it is. That one step serves every kind of mapper
 * proxy, Spring's templates and calls on the session itself. Should MyBatis change, the exception
 * still arrives, as a cause. To any other caller this is an ordinary exception.
 */
public final class SessionEscape extends RuntimeException {
  private static final long serialVersionUID = 1L;
  private static final String SESSIONS = "org.apache.ibatis.session.defaults.";

  private final IdempotencyException carried;

  public SessionEscape(IdempotencyException carried) {
    super(
        carried.getMessage(),
        carried,
        /* enableSuppression= */ true,
        /* writableStackTrace= */ false);
    this.carried = carried;
  }

  @Override
  @SuppressWarnings("OverrideThrowableToString")
  public String toString() {
    String caller =
        Frames.walk(
                frames ->
                    frames
                        .skip(1)
                        .map(Frames.Frame::getClassName)
                        .filter(name -> !name.startsWith("java.lang."))
                        .findFirst())
            .orElse("");
    if (caller.startsWith(SESSIONS)) {
      throw carried;
    }
    return super.toString();
  }
}
