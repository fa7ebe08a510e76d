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
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * One client process. Its threads draw requests and send each until they get an answer. It takes
 * commands on its standard input, and halts when that ends, so it cannot outlive the run.
 */
final class Client {
  static final String STOP = "stop";
  static final String EXHAUST = "exhaust";
  static final int THREADS = 4;

  private static final int ECHO_ONE_IN = 16;
  private static final int[] ISOLATIONS = {
    Connection.TRANSACTION_READ_COMMITTED,
    Connection.TRANSACTION_REPEATABLE_READ,
    Connection.TRANSACTION_SERIALIZABLE
  };

  private final ClientLog log;
  private final Path neighbour;
  private final List<WatchedPool> pools;
  private final Teller teller;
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
            new WatchedPool(url, THREADS, true, isolation, changed),
            new WatchedPool(url, THREADS, false, isolation, changed));
    teller =
        new Teller(guarded ? GuardedLedger.class : PlainLedger.class, pools.get(0), pools.get(1));
    unanswered = new ConcurrentLinkedQueue<>(log.unanswered());
  }

  /**
   * Arguments: folder, client's number, number of clients, its life, seed, guarded; URL in $URL.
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
    Thread commands = new Thread(client::obey);
    commands.setDaemon(true);
    commands.start();
    for (int thread = 0; thread < THREADS; thread++) {
      String name = "c" + args[1] + "l" + args[3] + "t" + thread;
      Random random = new Random(Long.parseLong(args[4]) * 1_000_003 + name.hashCode());
      new Thread(() -> client.work(name, random)).start();
    }
  }

  private void work(String name, Random random) {
    try {
      for (Request old = unanswered.poll(); old != null; old = unanswered.poll()) {
        send("RESUME " + old.id(), old);
      }
      for (int n = 0; !stopping; n++) {
        Request request = Request.draw(name + "n" + n, random);
        send("SEND " + request.text(), request);
        Optional<Request> echo =
            random.nextInt(ECHO_ONE_IN) == 0 ? ClientLog.latest(neighbour) : Optional.empty();
        if (echo.isPresent()) {
          send("ECHO " + echo.get().text(), echo.get());
        }
      }
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  private void send(String announcement, Request request) throws InterruptedException {
    log.write(announcement);
    for (int attempt = 1; ; attempt++) {
      try {
        Teller.Answer answer = teller.attempt(request);
        String ids = answer.orderIds().stream().map(id -> " " + id).collect(Collectors.joining());
        log.write("ACK " + request.id() + " " + answer.applied() + ids);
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
      for (WatchedPool pool : pools) {
        for (int i = 0; i < THREADS; i++) {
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
