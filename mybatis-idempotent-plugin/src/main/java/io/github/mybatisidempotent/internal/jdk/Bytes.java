package io.github.mybatisidempotent.internal.jdk;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;

/** Reads streams of bytes. */
public final class Bytes {
  private static final int CHUNK = 8192;

  private Bytes() {}

  /** As {@code readNBytes}, whose stub allocates the whole limit, and returns null at the end. */
  public static byte[] readAtMost(InputStream in, int limit) throws IOException {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    byte[] chunk = new byte[Math.min(limit, CHUNK)];
    while (all.size() < limit) {
      int count = in.read(chunk, 0, Math.min(chunk.length, limit - all.size()));
      if (count < 0) {
        break;
      }
      all.write(chunk, 0, count);
    }
    return all.toByteArray();
  }
}
