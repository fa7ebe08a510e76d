package io.github.mybatisidempotent.spring.internal.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.mybatisidempotent.IdempotencyException;
import io.github.mybatisidempotent.internal.jdbc.Causes;
import java.io.IOException;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.http.MediaType;
import org.springframework.web.servlet.ModelAndView;

/**
 * The last {@code HandlerExceptionResolver}, which answers those of our exceptions that are left.
 */
final class ProblemResolver implements Servlets.Strategy {
  private static final Log LOG = LogFactory.getLog(ProblemResolver.class);

  @Override
  public int getOrder() {
    return LOWEST_PRECEDENCE;
  }

  @Override
  public @Nullable Object call(String method, Object[] arguments) throws IOException {
    Exception failure = (Exception) arguments[3];
    IdempotencyException ours = Causes.find(failure, IdempotencyException.class);
    Servlets.Response response = Servlets.response(arguments[1]);
    if (ours == null || response.isCommitted()) {
      return null;
    }
    Problem problem = Problem.of(ours);
    // The container logs only what is left unresolved.
    if (problem.status() >= 500) {
      LOG.error("A request failed", failure);
    } else {
      LOG.debug("A request was refused", failure);
    }
    byte[] body = problem.json().getBytes(UTF_8);
    response.resetBuffer();
    response.setStatus(problem.status());
    response.setContentType(MediaType.APPLICATION_PROBLEM_JSON_VALUE);
    response.setContentLength(body.length);
    try {
      response.getOutputStream().write(body);
    } catch (IllegalStateException writerInUse) {
      response.getWriter().write(problem.json());
    }
    return new ModelAndView();
  }
}
