package io.github.mybatisidempotent.faults;

import java.util.concurrent.ThreadLocalRandom;
import javax.sql.DataSource;

/** Sends a request until it gets an answer, and logs what happens. Thread-safe. */
final class Sender implements AutoCloseable {
  private final ClientLog log;
  private final Teller teller;
  private final Checkout checkout;

  Sender(ClientLog log, boolean guarded, DataSource autocommit, DataSource transactional) {
    this.log = log;
    this.teller = new Teller(guarded, autocommit, transactional);
    this.checkout = new Checkout(guarded, autocommit);
  }

  void send(Request request) throws InterruptedException {
    send("SEND " + request.text(), request);
  }

  /** For a request that another thread or process has sent, and may still be running. */
  void echo(Request request) throws InterruptedException {
    send("ECHO " + request.text(), request);
  }

  /** For a request that this client's last life left without an answer. */
  void resume(Request request) throws InterruptedException {
    send("RESUME " + request.id(), request);
  }

  @Override
  public void close() {
    checkout.close();
  }

  private void send(String announcement, Request request) throws InterruptedException {
    log.write(announcement);
    for (int attempt = 1; ; attempt++) {
      try {
        Answer answer =
            request.kind() == Request.Kind.PAYMENT
                ? checkout.attempt(request)
                : teller.attempt(request, () -> log.write("RETRY " + request.id()));
        log.write("ACK " + request.id() + " " + answer.text());
        return;
      } catch (RuntimeException e) {
        Reason reason = Reason.of(e);
        log.write("FAIL " + request.id() + " " + reason);
        if (reason == Reason.UNEXPECTED) {
          e.printStackTrace(System.err);
        }
        Thread.sleep(ThreadLocalRandom.current().nextInt(Math.min(200, 5 * attempt)));
      }
    }
  }
}
