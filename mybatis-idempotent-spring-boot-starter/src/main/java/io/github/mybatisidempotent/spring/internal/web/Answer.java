package io.github.mybatisidempotent.spring.internal.web;

import io.github.mybatisidempotent.ResultCodec;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a handler sent, as it is stored. It has no cookies.
 *
 * @param charset empty if the handler chose none
 * @param error the message of {@code sendError}, which leaves the body to the container. Null if
 *     that was not called
 */
@SuppressWarnings("ArrayRecordComponent") // Answers are never compared or changed.
public record Answer(
    int status, List<Header> headers, String charset, @Nullable String error, byte[] body) {
  /** {@code replaces} says that it takes the place of what a filter has set under this name. */
  public record Header(String name, String value, boolean replaces) {}

  /** Writes and reads answers only. */
  public static final ResultCodec<Object> CODEC = new Codec();

  void sendTo(Servlets.Response response) throws IOException {
    for (Header header : headers) {
      if (header.replaces) {
        response.setHeader(header.name, header.value);
      } else {
        response.addHeader(header.name, header.value);
      }
    }
    if (error != null) {
      response.sendError(status, error.isEmpty() ? null : error);
      return;
    }
    response.setStatus(status);
    if (!charset.isEmpty()) {
      response.setCharacterEncoding(charset);
    }
    if (body.length > 0) {
      response.setContentLength(body.length);
      response.getOutputStream().write(body);
    }
  }

  private static final class Codec implements ResultCodec<Object> {
    /** "HTT1", which tells an answer from the result of a service method of the same scope. */
    private static final int FORMAT = 0x48545431;

    @Override
    public byte[] encode(Object result) throws IOException {
      Answer answer = (Answer) result;
      ByteArrayOutputStream bytes = new ByteArrayOutputStream(answer.body.length + 128);
      DataOutputStream out = new DataOutputStream(bytes);
      out.writeInt(FORMAT);
      out.writeInt(answer.status);
      out.writeInt(answer.headers.size());
      for (Header header : answer.headers) {
        out.writeUTF(header.name);
        out.writeUTF(header.value);
        out.writeBoolean(header.replaces);
      }
      out.writeUTF(answer.charset);
      out.writeBoolean(answer.error != null);
      if (answer.error != null) {
        out.writeUTF(answer.error);
      }
      out.write(answer.body);
      return bytes.toByteArray();
    }

    @Override
    public Object decode(byte[] stored) throws IOException {
      DataInputStream in = new DataInputStream(new ByteArrayInputStream(stored));
      if (in.readInt() != FORMAT) {
        throw new IOException("The stored result is not an HTTP answer.");
      }
      int status = in.readInt();
      List<Header> headers = new ArrayList<>();
      for (int left = in.readInt(); left > 0; left--) {
        headers.add(new Header(in.readUTF(), in.readUTF(), in.readBoolean()));
      }
      return new Answer(
          status, headers, in.readUTF(), in.readBoolean() ? in.readUTF() : null, in.readAllBytes());
    }

    @Override
    public boolean isExact() {
      return true;
    }
  }
}
