package io.github.mybatisidempotent.spring.internal;

import org.jspecify.annotations.Nullable;

/** A mistake in the application's set-up, with what to do about it. */
final class SetupException extends IllegalStateException {
  private static final long serialVersionUID = 1L;

  final String problem;
  final String fix;

  SetupException(String problem, String fix, @Nullable Throwable cause) {
    super(problem + "\n" + fix, cause);
    this.problem = problem;
    this.fix = fix;
  }
}
