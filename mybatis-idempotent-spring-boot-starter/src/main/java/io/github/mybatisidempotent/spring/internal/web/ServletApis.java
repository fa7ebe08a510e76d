package io.github.mybatisidempotent.spring.internal.web;

/** Picks the servlet package that the application's Spring MVC is built on. */
final class ServletApis {
  static final ServletApi IN_USE =
      Servlets.REQUEST.getName().startsWith("javax.")
          ? new JavaxServletApi()
          : new JakartaServletApi();

  private ServletApis() {}
}
