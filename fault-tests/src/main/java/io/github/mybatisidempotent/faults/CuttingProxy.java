package io.github.mybatisidempotent.faults;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.github.mybatisidempotent.faults.Conversation.Message;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.IntSummaryStatistics;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** A TCP proxy on loopback that cuts one connection, on request, at a chosen point. */
final class CuttingProxy implements AutoCloseable {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
  private static final long LATE_MILLIS = 200;

  /** A connection that has come to its point stands still there, until the cut is closed. */
  final class Cut implements AutoCloseable {
    private final Strike point;
    private final CompletableFuture<Boolean> reached = new CompletableFuture<>();
    private final CompletableFuture<Boolean> closed = new CompletableFuture<>();

    private Cut(Strike point) {
      this.point = point;
    }

    /** Gives false if the connection has ended in another way. */
    Future<Boolean> reached() {
      return reached;
    }

    @Override
    public void close() {
      pending.compareAndSet(this, null);
      closed.complete(true);
    }

    private void standStill() {
      reached.complete(true);
      closed.join();
    }
  }

  private final int serverPort;
  private final ServerSocket listener = new ServerSocket(0, 100, LOOPBACK);
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final AtomicReference<@Nullable Cut> pending = new AtomicReference<>();
  private final IntSummaryStatistics groups;

  /**
   * @param groups is given the size of each group that sends its commit, under its own monitor
   */
  CuttingProxy(int serverPort, IntSummaryStatistics groups) throws IOException {
    this.serverPort = serverPort;
    this.groups = groups;
    threads.execute(this::accept);
  }

  int port() {
    return listener.getLocalPort();
  }

  /** Cuts the next connection that comes to that point. */
  Cut cut(Strike point) {
    Cut cut = new Cut(point);
    pending.set(cut);
    return cut;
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

  /** One client's connection. */
  private final class Relay {
    private final Socket client;
    private final Conversation conversation = new Conversation();
    private volatile @Nullable Cut dropReply;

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
          Cut cut = take(new String(buffer, 0, n, ISO_8859_1));
          if (cut != null && cut.point.fault() == Fault.CUT_BEFORE_COMMIT) {
            cut.standStill();
            return;
          }
          dropReply = cut;
          if (cut != null && cut.point.fault() == Fault.LATE_COMMIT) {
            client.close();
            Thread.sleep(LATE_MILLIS);
          }
          server.getOutputStream().write(buffer, 0, n);
          if (cut != null) {
            replies.get();
          }
        }
      } catch (IOException
          | ExecutionException
          | InterruptedException
          | RejectedExecutionException ended) {
        // Closing both sockets passes it on.
      } finally {
        Cut unfinished = dropReply;
        if (unfinished != null) {
          unfinished.reached.complete(false);
        }
      }
    }

    private void relayReplies(Socket server) {
      try (client) {
        byte[] buffer = new byte[1 << 16];
        for (int n; (n = server.getInputStream().read(buffer)) > 0; ) {
          Cut cut = dropReply;
          if (cut != null) {
            cut.standStill();
            return;
          }
          client.getOutputStream().write(buffer, 0, n);
        }
      } catch (IOException ended) {
        // Closing the client's socket passes it on.
      }
    }

    private @Nullable Cut take(String sent) {
      Message message = conversation.read(sent);
      if (message == Message.COMMIT && conversation.groupSize() > 0) {
        synchronized (groups) {
          groups.accept(conversation.groupSize());
        }
      }
      Cut cut = pending.get();
      if (cut == null || (cut.point.atGroup() && conversation.groupSize() == 0)) {
        return null;
      }
      boolean due =
          cut.point.fault() == Fault.CUT_AFTER_STATEMENT
              ? message == Message.OTHER && Conversation.mayWrite(sent)
              : message == Message.COMMIT;
      return due && pending.compareAndSet(cut, null) ? cut : null;
    }
  }
}
