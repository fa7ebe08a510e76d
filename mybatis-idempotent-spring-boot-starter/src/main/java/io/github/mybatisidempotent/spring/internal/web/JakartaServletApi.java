package io.github.mybatisidempotent.spring.internal.web;

import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Collections;
import java.util.Enumeration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** For Spring Boot 3 and later. */
final class JakartaServletApi implements ServletApi {
  @Override
  public Object request(Object request, RequestContent body) {
    return new Request((HttpServletRequest) request, body);
  }

  @Override
  public OutputStream output(OutputStream target) {
    return new Output(target);
  }

  private static final class Request extends HttpServletRequestWrapper {
    private final RequestContent body;

    Request(HttpServletRequest request, RequestContent body) {
      super(request);
      this.body = body;
    }

    @Override
    public ServletInputStream getInputStream() {
      return new Input(body);
    }

    @Override
    public BufferedReader getReader() {
      return body.reader();
    }

    @Override
    public Map<String, String[]> getParameterMap() {
      return body.parameters();
    }

    @Override
    public Enumeration<String> getParameterNames() {
      return Collections.enumeration(body.parameters().keySet());
    }

    @Override
    public String @Nullable [] getParameterValues(String name) {
      return body.values(name);
    }

    @Override
    public @Nullable String getParameter(String name) {
      return body.value(name);
    }
  }

  private static final class Input extends ServletInputStream {
    private final RequestContent body;

    Input(RequestContent body) {
      this.body = body;
    }

    @Override
    public int read() throws IOException {
      return body.read();
    }

    @Override
    public int read(byte[] to, int offset, int length) throws IOException {
      return body.read(to, offset, length);
    }

    @Override
    public boolean isFinished() {
      return body.isFinished();
    }

    @Override
    public boolean isReady() {
      return true;
    }

    @Override
    public void setReadListener(ReadListener listener) {
      throw new IllegalStateException("An @Idempotent handler cannot read asynchronously.");
    }
  }

  private static final class Output extends ServletOutputStream {
    private final OutputStream target;

    Output(OutputStream target) {
      this.target = target;
    }

    @Override
    public void write(int value) throws IOException {
      target.write(value);
    }

    @Override
    public void write(byte[] from, int offset, int length) throws IOException {
      target.write(from, offset, length);
    }

    @Override
    public void flush() throws IOException {
      target.flush();
    }

    @Override
    public boolean isReady() {
      return true;
    }

    @Override
    public void setWriteListener(WriteListener listener) {
      throw new IllegalStateException("An @Idempotent handler cannot write asynchronously.");
    }
  }
}
