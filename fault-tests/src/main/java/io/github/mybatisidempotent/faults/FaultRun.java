package io.github.mybatisidempotent.faults;

import io.github.mybatisidempotent.fixtures.LocalServer;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeoutException;

/** Runs the clients on one database, and strikes them with faults until the settings are met. */
final class FaultRun implements AutoCloseable {
  /**
   * @param struck the faults that were seen to strike
   * @param groups the sizes of the groups whose commits the proxies saw
   */
  record Outcome(List<Strike> struck, IntSummaryStatistics groups) {}

  /** How long a fault may take to show, before it is tried again. */
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  private static final Duration LAST_ANSWERS = Duration.ofMinutes(1);

  private final LocalServer server;
  private final TestDatabase database;
  private final Settings settings;
  private final Random random;
  private Instant deadline;
  private final IntSummaryStatistics groups = new IntSummaryStatistics();
  private final List<CuttingProxy> proxies = new ArrayList<>();
  private final Progress progress;
  private final List<ClientProcess> clients = new ArrayList<>();

  private FaultRun(LocalServer server, TestDatabase database, Settings settings, List<Path> logs) {
    this.server = server;
    this.database = database;
    this.settings = settings;
    this.random = new Random(settings.seed());
    this.deadline = Instant.now().plus(settings.limit());
    this.progress = new Progress(logs);
  }

  /** Starts a server with default durability and a lock time-out of one second. */
  static LocalServer startServer(Vendor vendor) {
    // MySQL's instruments and its spinning log threads would take the cores from the clients.
    return vendor == Vendor.MYSQL
        ? LocalServer.start(
            vendor,
            "--innodb-lock-wait-timeout=1",
            "--performance-schema=OFF",
            "--innodb-log-writer-threads=OFF")
        : LocalServer.start(vendor, "--lock_timeout=1s");
  }

  /** Creates the bank's database. It has no TLS, so that the proxy can see the commits. */
  static TestDatabase createDatabase(LocalServer server, Settings settings) {
    // By default, Connector/J asks the server before each write whether the session is read-only.
    TestDatabase database =
        server.vendor() == Vendor.MYSQL
            ? server.createDatabase("sslMode=DISABLED", "readOnlyPropagatesToServer=false")
            : server.createDatabase("sslmode=disable");
    Bank.create(database, settings.requests(), settings.guarded());
    return database;
  }

  /** Leaves the clients' logs in the folder. */
  static Outcome run(LocalServer server, TestDatabase database, Settings settings, Path folder)
      throws Exception {
    Files.createDirectories(folder);
    List<Path> logs = new ArrayList<>();
    for (int client = 0; client < settings.clients(); client++) {
      logs.add(Files.createFile(ClientLog.of(folder, client)));
    }
    try (FaultRun run = new FaultRun(server, database, settings, logs)) {
      for (int client = 0; client < settings.clients(); client++) {
        CuttingProxy proxy = new CuttingProxy(server.port(), run.groups);
        run.proxies.add(proxy);
        String url = database.url().replace(":" + server.port() + "/", ":" + proxy.port() + "/");
        run.clients.add(new ClientProcess(settings, folder, client, url));
      }
      return new Outcome(run.strikeAll(), run.groups);
    }
  }

  @Override
  public void close() throws IOException {
    clients.forEach(ClientProcess::close);
    for (CuttingProxy proxy : proxies) {
      proxy.close();
    }
  }

  private List<Strike> strikeAll() throws Exception {
    List<Strike> faults = new ArrayList<>(settings.faults());
    Collections.shuffle(faults, random);
    List<Strike> struck = new ArrayList<>();
    awaitStarts();
    for (int i = 0; i < faults.size(); i++) {
      awaitRequests((i + 1L) * settings.requests() / (faults.size() + 1));
      int victim = random.nextInt(clients.size());
      do {
        // A fault needs work to strike, also straight after a restart.
        int answers = progress.count(victim, "ACK");
        await(settings.limit(), () -> progress.count(victim, "ACK") > answers + Client.THREADS);
      } while (!strike(faults.get(i), victim));
      struck.add(faults.get(i));
      deadline = Instant.now().plus(settings.limit());
    }
    awaitRequests(settings.requests());
    for (ClientProcess client : clients) {
      client.tell(Client.STOP);
    }
    for (ClientProcess client : clients) {
      client.awaitEnd(LAST_ANSWERS);
    }
    return struck;
  }

  /** Returns whether the fault was seen to have its effect. */
  private boolean strike(Strike strike, int victim) throws Exception {
    return switch (strike.fault()) {
      case KILL_CLIENT -> kill(strike, victim, clients.get(victim)::killAndRestart);
      case KILL_SERVER -> {
        // An application whose database dies during its start-up checks may refuse to start.
        awaitStarts();
        yield kill(strike, victim, this::killServer);
      }
      case EXHAUST_POOL -> exhaustPool(victim);
      case HOLD_LOCKS -> holdLocks();
      case CUT_BEFORE_COMMIT, CUT_AFTER_COMMIT, LATE_COMMIT, CUT_AFTER_STATEMENT ->
          cut(strike, victim, () -> true);
    };
  }

  /** A kill at a group comes while the proxy holds back the group's commit, or the reply to it. */
  private boolean kill(Strike strike, int victim, Callable<Boolean> kill) throws Exception {
    if (!strike.atGroup()) {
      return kill.call();
    }
    Fault point = random.nextBoolean() ? Fault.CUT_BEFORE_COMMIT : Fault.CUT_AFTER_COMMIT;
    return cut(new Strike(point, true), victim, kill);
  }

  private boolean cut(Strike point, int victim, Callable<Boolean> meanwhile) throws Exception {
    try (CuttingProxy.Cut cut = proxies.get(victim).cut(point)) {
      return await(PATIENCE, cut.reached()::isDone) && cut.reached().get() && meanwhile.call();
    }
  }

  private boolean killServer() throws Exception {
    int broken = progress.count(Reason.BROKEN_CONNECTION.name());
    server.restart();
    database.dataSource().getHikariPoolMXBean().softEvictConnections();
    return progress.count(Reason.BROKEN_CONNECTION.name()) > broken;
  }

  private boolean exhaustPool(int victim) throws Exception {
    int refused = progress.count(victim, Reason.NO_CONNECTION.name());
    int exhausted = progress.count(victim, "EXHAUSTED");
    int released = progress.count(victim, "RELEASED");
    clients.get(victim).tell(Client.EXHAUST);
    return await(PATIENCE, () -> progress.count(victim, "RELEASED") > released)
        && progress.count(victim, "EXHAUSTED") > exhausted
        && progress.count(victim, Reason.NO_CONNECTION.name()) > refused;
  }

  /** Locks accounts until the clients have had several lock time-outs. */
  private boolean holdLocks() throws Exception {
    int timeouts = progress.count(Reason.LOCK_TIMEOUT.name());
    try (Connection connection = database.dataSource().getConnection();
        Statement statement = connection.createStatement()) {
      connection.setAutoCommit(false);
      statement.execute("SELECT id FROM account WHERE id < 20 FOR UPDATE SKIP LOCKED");
      return await(
          PATIENCE, () -> progress.count(Reason.LOCK_TIMEOUT.name()) > timeouts + clients.size());
    }
  }

  private void awaitStarts() throws Exception {
    int lives = clients.stream().mapToInt(ClientProcess::lives).sum();
    await(settings.limit(), () -> progress.count("STARTED") >= lives);
  }

  private void awaitRequests(long requests) throws Exception {
    await(settings.limit(), () -> progress.count("SEND") >= requests);
  }

  private boolean await(Duration patience, Callable<Boolean> condition) throws Exception {
    Instant end = Instant.now().plus(patience);
    while (!condition.call()) {
      clients.forEach(ClientProcess::checkAlive);
      if (Instant.now().isAfter(deadline)) {
        throw new TimeoutException(
            "No fault has struck within the time limit, after "
                + progress.count("SEND")
                + " requests");
      }
      if (Instant.now().isAfter(end)) {
        return false;
      }
      Thread.sleep(20);
    }
    return true;
  }
}
