package io.github.mybatisidempotent.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import javax.sql.DataSource;

/**
 * One client process. Its threads draw requests and send each until they get an answer. It takes
 * commands on its standard input, and halts when that ends, so it cannot outlive the run.
 */
final class Client {
  static final String STOP = "stop";
  static final String EXHAUST = "exhaust";
  static final int THREADS = 4;

  private static final int CONNECTIONS = 6;
  private static final int ECHO_ONE_IN = 10;
  private static final int[] ISOLATIONS = {
    Connection.TRANSACTION_READ_COMMITTED,
    Connection.TRANSACTION_REPEATABLE_READ,
    Connection.TRANSACTION_SERIALIZABLE
  };

  private final ClientLog log;
  private final Path neighbour;
  private final List<DataSource> pools;
  private final Sender sender;
  private final ExecutorService crowd = Executors.newCachedThreadPool(Client::daemon);
  private final Queue<Request> unanswered;
  private volatile boolean stopping;

  private Client(Path folder, int number, int clients, String url, boolean guarded)
      throws IOException {
    log = new ClientLog(ClientLog.of(folder, number));
    neighbour = ClientLog.of(folder, (number + 1) % clients);
    int isolation = ISOLATIONS[number % ISOLATIONS.length];
    Consumer<String> changed = state -> log.write("CHANGED " + state);
    pools =
        List.of(
            WatchedPool.open(url, CONNECTIONS, true, isolation, changed),
            WatchedPool.open(url, CONNECTIONS, false, isolation, changed));
    sender = new Sender(log, guarded, pools.get(0), pools.get(1));
    unanswered = new ConcurrentLinkedQueue<>(log.unanswered());
    log.write("STARTED");
  }

  /**
   * Arguments: folder, client's number, number of clients, its life, seed, guarded, requests; URL
   * in $URL.
   */
  public static void main(String[] args) throws Exception {
    Thread.setDefaultUncaughtExceptionHandler(
        (thread, e) -> {
          e.printStackTrace(System.err);
          Runtime.getRuntime().halt(1);
        });
    Client client =
        new Client(
            Path.of(args[0]),
            Integer.parseInt(args[1]),
            Integer.parseInt(args[2]),
            Objects.requireNonNull(System.getenv("URL")),
            Boolean.parseBoolean(args[5]));
    daemon(client::obey).start();
    for (int thread = 0; thread < THREADS; thread++) {
      String name = "c" + args[1] + "l" + args[3] + "t" + thread;
      Workload workload = new Workload(name, Long.parseLong(args[4]), Integer.parseInt(args[6]));
      new Thread(() -> client.work(workload)).start();
    }
  }

  private static Thread daemon(Runnable task) {
    Thread thread = new Thread(task);
    thread.setDaemon(true);
    return thread;
  }

  private void work(Workload workload) {
    try {
      for (Request old = unanswered.poll(); old != null; old = unanswered.poll()) {
        sender.resume(old);
      }
      while (!stopping) {
        List<Request> requests = workload.next();
        if (requests.size() == 1) {
          sender.send(requests.get(0));
        } else {
          sendAtOnce(requests);
        }
        Optional<Request> echo =
            ThreadLocalRandom.current().nextInt(ECHO_ONE_IN) == 0
                ? ClientLog.latest(neighbour)
                : Optional.empty();
        if (echo.isPresent()) {
          sender.echo(echo.get());
        }
      }
    } catch (IOException | InterruptedException | ExecutionException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Sends the last one twice, so that a group or a queue also meets one key twice. */
  private void sendAtOnce(List<Request> requests) throws InterruptedException, ExecutionException {
    List<Future<?>> calls = new ArrayList<>();
    for (Request request : requests) {
      calls.add(
          crowd.submit(
              () -> {
                sender.send(request);
                return request;
              }));
    }
    sender.echo(requests.get(requests.size() - 1));
    for (Future<?> call : calls) {
      call.get();
    }
  }

  private void obey() {
    try (BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8))) {
      for (String command = in.readLine(); command != null; command = in.readLine()) {
        if (command.equals(EXHAUST)) {
          exhaustPools();
        } else {
          stopping = true;
        }
      }
    } catch (IOException | SQLException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
    Runtime.getRuntime().halt(2);
  }

  /** Takes every connection and keeps it for longer than the threads will wait. */
  private void exhaustPools() throws SQLException, InterruptedException {
    List<Connection> held = new ArrayList<>();
    try {
      for (DataSource pool : pools) {
        for (int i = 0; i < CONNECTIONS; i++) {
          held.add(pool.getConnection());
        }
      }
      log.write("EXHAUSTED");
      Thread.sleep(WatchedPool.WAIT.toMillis() * 3 / 2);
    } catch (SQLTransientConnectionException notNow) {
      // The run asks again.
    } finally {
      for (Connection connection : held) {
        connection.close();
      }
      log.write("RELEASED");
    }
  }
}
