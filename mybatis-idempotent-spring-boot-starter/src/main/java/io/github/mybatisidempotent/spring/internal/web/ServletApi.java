package io.github.mybatisidempotent.spring.internal.web;

import java.io.OutputStream;

/** The parts of the servlet API that are classes, so that no proxy can stand in for them. */
interface ServletApi {
  /** Returns a request whose body and form are read through {@code body}. */
  Object request(Object request, RequestContent body);

  /** Returns a {@code ServletOutputStream}. */
  OutputStream output(OutputStream target);
}
