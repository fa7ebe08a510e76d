package io.github.mybatisidempotent.faults;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A TCP proxy on loopback that cuts one connection, on request, at a chosen point. */
final class CuttingProxy implements AutoCloseable {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
  private static final long LATE_MILLIS = 200;

  /** As text on MySQL. PostgreSQL's driver names the statement, and later sends only the name. */
  private static final Pattern COMMIT = Pattern.compile("(?i)(S_\\d+\0)?commit(\0|$)");

  private static final Pattern WRITE =
      Pattern.compile("INSERT|UPDATE|DELETE|S_\\d+\0|autocommit=1");

  private record Order(Fault cut, CompletableFuture<Boolean> struck) {}

  private final int serverPort;
  private final ServerSocket listener = new ServerSocket(0, 100, LOOPBACK);
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final AtomicReference<@Nullable Order> pending = new AtomicReference<>();

  CuttingProxy(int serverPort) throws IOException {
    this.serverPort = serverPort;
    threads.execute(this::accept);
  }

  int port() {
    return listener.getLocalPort();
  }

  /** Cuts the next connection that comes to that point, and tells whether it went as planned. */
  Future<Boolean> cut(Fault cut) {
    Order order = new Order(cut, new CompletableFuture<>());
    pending.set(order);
    return order.struck;
  }

  /** Open connections end with their clients. */
  @Override
  public void close() throws IOException {
    listener.close();
    threads.shutdown();
  }

  private void accept() {
    try {
      while (true) {
        Socket client = listener.accept();
        threads.execute(new Relay(client)::run);
      }
    } catch (IOException | RejectedExecutionException closed) {
      // The run is over.
    }
  }

  /** One client's connection. Drivers wait for each reply, so one read holds a whole commit. */
  private final class Relay {
    private final Socket client;
    private @Nullable String commitName;
    private volatile @Nullable Order dropReply;

    Relay(Socket client) {
      this.client = client;
    }

    void run() {
      try (client;
          Socket server = new Socket(LOOPBACK, serverPort)) {
        client.setTcpNoDelay(true);
        server.setTcpNoDelay(true);
        Future<?> replies = threads.submit(() -> relayReplies(server));
        byte[] buffer = new byte[1 << 16];
        for (int n; (n = client.getInputStream().read(buffer)) > 0; ) {
          Order order = take(new String(buffer, 0, n, ISO_8859_1));
          if (order != null && order.cut == Fault.CUT_BEFORE_COMMIT) {
            order.struck.complete(true);
            return;
          }
          dropReply = order;
          if (order != null && order.cut == Fault.LATE_COMMIT) {
            client.close();
            Thread.sleep(LATE_MILLIS);
          }
          server.getOutputStream().write(buffer, 0, n);
          if (order != null) {
            replies.get();
          }
        }
      } catch (IOException | ExecutionException | InterruptedException ended) {
        // Closing both sockets passes it on.
      } finally {
        Order unfinished = dropReply;
        if (unfinished != null) {
          unfinished.struck.complete(false);
        }
      }
    }

    private void relayReplies(Socket server) {
      try (client) {
        byte[] buffer = new byte[1 << 16];
        for (int n; (n = server.getInputStream().read(buffer)) > 0; ) {
          Order order = dropReply;
          if (order != null) {
            order.struck.complete(true);
            return;
          }
          client.getOutputStream().write(buffer, 0, n);
        }
      } catch (IOException ended) {
        // Closing the client's socket passes it on.
      }
    }

    private @Nullable Order take(String sent) {
      boolean commit = isCommit(sent);
      Order order = pending.get();
      if (order == null) {
        return null;
      }
      boolean due =
          order.cut == Fault.CUT_AFTER_STATEMENT ? !commit && WRITE.matcher(sent).find() : commit;
      return due && pending.compareAndSet(order, null) ? order : null;
    }

    private boolean isCommit(String sent) {
      // The length keeps the search off the long statements.
      if (sent.length() > 100) {
        return false;
      }
      Matcher commit = COMMIT.matcher(sent);
      if (commit.find()) {
        commitName = commit.group(1);
        return true;
      }
      return commitName != null && sent.contains(commitName);
    }
  }
}
