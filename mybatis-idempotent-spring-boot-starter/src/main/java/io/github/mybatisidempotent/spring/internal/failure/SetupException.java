package io.github.mybatisidempotent.spring.internal.failure;

import org.jspecify.annotations.Nullable;

/** A mistake in the application's set-up, with what to do about it. */
public final class SetupException extends IllegalStateException {
  private static final long serialVersionUID = 1L;

  final String problem;
  final String fix;

  public SetupException(String problem, String fix, @Nullable Throwable cause) {
    super(problem + "\n" + fix, cause);
    this.problem = problem;
    this.fix = fix;
  }
}
