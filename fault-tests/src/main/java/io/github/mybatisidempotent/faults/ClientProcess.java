package io.github.mybatisidempotent.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** The run's handle on one client, through all its lives. */
final class ClientProcess implements AutoCloseable {
  private static final int KILLED = 128 + 9;

  private final Settings settings;
  private final Path folder;
  private final int number;
  private final String url;
  private int life;
  private Process process;

  ClientProcess(Settings settings, Path folder, int number, String url) throws IOException {
    this.settings = settings;
    this.folder = folder;
    this.number = number;
    this.url = url;
    this.process = launch();
  }

  /** Sends SIGKILL and starts the next life. Returns whether the signal is what ended this one. */
  boolean killAndRestart() throws IOException, InterruptedException {
    checkAlive();
    // Through the handle, which leaves the client's input open.
    process.toHandle().destroyForcibly();
    boolean killed = process.waitFor() == KILLED;
    process = launch();
    return killed;
  }

  int lives() {
    return life;
  }

  void tell(String command) throws IOException {
    process.getOutputStream().write((command + "\n").getBytes(UTF_8));
    process.getOutputStream().flush();
  }

  void checkAlive() {
    if (!process.isAlive()) {
      throw failure("ended with " + process.exitValue());
    }
  }

  void awaitEnd(Duration patience) throws InterruptedException {
    if (!process.waitFor(patience.toMillis(), TimeUnit.MILLISECONDS) || process.exitValue() != 0) {
      throw failure("did not get its last answers");
    }
  }

  @Override
  public void close() {
    process.destroyForcibly();
  }

  private IllegalStateException failure(String what) {
    return new IllegalStateException("Client " + number + " " + what + ". See " + output());
  }

  private Path output() {
    return folder.resolve("client-" + number + ".out");
  }

  private Process launch() throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-XX:-UsePerfData",
            "-Xmx256m",
            "-Dslf4j.internal.verbosity=ERROR",
            "-cp",
            System.getProperty("java.class.path"),
            Client.class.getName(),
            folder.toString(),
            Integer.toString(number),
            Integer.toString(settings.clients()),
            Integer.toString(life++),
            Long.toString(settings.seed()),
            Boolean.toString(settings.guarded()),
            Integer.toString(settings.requests()));
    // It has the password, which a command line would show to other users.
    builder.environment().put("URL", url);
    return builder
        .redirectErrorStream(true)
        .redirectOutput(ProcessBuilder.Redirect.appendTo(output().toFile()))
        .start();
  }
}
