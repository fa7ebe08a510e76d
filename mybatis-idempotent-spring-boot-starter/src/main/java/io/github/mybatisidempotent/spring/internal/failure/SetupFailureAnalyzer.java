package io.github.mybatisidempotent.spring.internal.failure;

import io.github.mybatisidempotent.InvalidGuardException;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Reports a start-up failure as a problem and a fix, in place of a stack trace. */
final class SetupFailureAnalyzer extends AbstractFailureAnalyzer<RuntimeException> {
  @Override
  protected @Nullable FailureAnalysis analyze(Throwable failure, RuntimeException ignored) {
    SetupException setup = findCause(failure, SetupException.class);
    if (setup != null) {
      return new FailureAnalysis(setup.problem, setup.fix, setup);
    }
    // From the check of the mappers, or from a bean that called one while it started.
    InvalidGuardException refusal = findCause(failure, InvalidGuardException.class);
    return refusal == null
        ? null
        : new FailureAnalysis(
            refusal.getMessage(), "Apply the fix that is given with each method above.", refusal);
  }
}
