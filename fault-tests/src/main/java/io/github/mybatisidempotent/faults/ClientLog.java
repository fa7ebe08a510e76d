package io.github.mybatisidempotent.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A client's log. Each line is one unbuffered write, so it survives a SIGKILL of the process.
 *
 * <pre>
 * SEND request             before the first attempt
 * ECHO request             the same, for a request that has been sent before
 * ACK id answer            after the answer
 * RESUME id                a restart found the request unanswered
 * FAIL id reason           an attempt failed, and the request will be sent again
 * RETRY id                 the plugin repeats an attempt after a conflict
 * STARTED                  the process is ready to send
 * CHANGED state            a connection went back to the pool in this state
 * EXHAUSTED, RELEASED      all pooled connections were taken away, and given back
 * </pre>
 */
final class ClientLog implements AutoCloseable {
  private static final int TAIL_BYTES = 1024;

  private final Path file;
  private final OutputStream out;

  /** Opens the log of a client that may have been killed in the middle of a line. */
  ClientLog(Path file) throws IOException {
    this.file = file;
    try (RandomAccessFile torn = new RandomAccessFile(file.toFile(), "rw")) {
      String tail = tail(torn);
      torn.setLength(torn.length() - tail.length() + tail.lastIndexOf('\n') + 1);
    }
    this.out = new FileOutputStream(file.toFile(), true);
  }

  static Path of(Path folder, int client) {
    return folder.resolve("client-" + client + ".log");
  }

  synchronized void write(String line) {
    try {
      out.write((line + "\n").getBytes(UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Collection<Request> unanswered() throws IOException {
    Map<String, String> open = new LinkedHashMap<>();
    try (Stream<String> lines = Files.lines(file)) {
      lines
          .map(line -> line.split(" ", 3))
          .forEach(
              words -> {
                switch (words[0]) {
                  case "SEND", "ECHO" -> open.put(words[1], words[1] + " " + words[2]);
                  case "ACK" -> open.remove(words[1]);
                  default -> {}
                }
              });
    }
    return open.values().stream().map(Request::parse).toList();
  }

  /** The request that another client drew last, which is often still on its way. */
  static Optional<Request> latest(Path file) throws IOException {
    try (RandomAccessFile log = new RandomAccessFile(file.toFile(), "r")) {
      String tail = tail(log);
      return tail.substring(0, tail.lastIndexOf('\n') + 1)
          .lines()
          .filter(line -> line.startsWith("SEND "))
          .reduce((earlier, later) -> later)
          .map(line -> Request.parse(line.substring("SEND ".length())));
    }
  }

  @Override
  public void close() throws IOException {
    out.close();
  }

  /** More than any one line. */
  private static String tail(RandomAccessFile log) throws IOException {
    long length = log.length();
    byte[] bytes = new byte[(int) Math.min(TAIL_BYTES, length)];
    log.seek(length - bytes.length);
    return new String(bytes, 0, Math.max(0, log.read(bytes)), UTF_8);
  }
}
