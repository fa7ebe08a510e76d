package io.github.mybatisidempotent.benchmarks;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.dbos.transact.DBOS;
import dev.dbos.transact.config.DBOSConfig;
import dev.dbos.transact.context.WorkflowOptions;
import dev.dbos.transact.txstep.JdbcStepFactory;
import dev.dbos.transact.workflow.Workflow;
import io.github.mybatisidempotent.benchmarks.Contest.Entrant;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import io.github.mybatisidempotent.spring.Idempotent;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.transaction.annotation.Transactional;

/** A service method that stores an order and answers with a receipt, once for each request. */
public final class OnceContests {
  private static final String BY_HAND = "hand-written";
  private static final String INSERT = "INSERT INTO orders (request_id, amount) VALUES ";
  private static final String CLAIM = " INTO answer (scope, request_id) VALUES ('pay', #{id})";
  private static final String ITS_ROW = " WHERE scope = 'pay' AND request_id = #{id}";

  private enum Call {
    FIRST("first call"),
    REPLAY("replay"),
    REPLAY_ELSEWHERE("replay in another process");

    final String label;

    Call(String label) {
      this.label = label;
    }
  }

  /** {@code run} tells a replay from a second run. */
  public record Receipt(String requestId, int amount, long run) {}

  /** DBOS reaches a workflow through a public interface. */
  public interface Payments {
    Receipt pay(String id, long run) throws Exception;
  }

  interface Sql {
    @Insert(INSERT + "(#{id}, 5)")
    void order(String id);

    @Insert("INSERT IGNORE" + CLAIM)
    int claimOnMySql(String id);

    @Insert("INSERT" + CLAIM + " ON CONFLICT DO NOTHING")
    int claimOnPostgreSql(String id);

    @Update("UPDATE answer SET body = #{body}" + ITS_ROW)
    void store(@Param("id") String id, @Param("body") String body);

    @Select("SELECT body FROM answer" + ITS_ROW)
    String stored(String id);
  }

  static class Annotated {
    @Idempotent(scope = "pay", key = "#p1")
    public Receipt pay(Sql sql, String id, long run) {
      sql.order(id);
      return new Receipt(id, 5, run);
    }
  }

  static class ByHand {
    private final ObjectMapper json = new ObjectMapper();

    @Transactional(rollbackFor = Exception.class)
    public Receipt pay(Sql sql, boolean mysql, String id, long run) throws IOException {
      if ((mysql ? sql.claimOnMySql(id) : sql.claimOnPostgreSql(id)) == 0) {
        return json.readValue(sql.stored(id), Receipt.class);
      }
      sql.order(id);
      Receipt receipt = new Receipt(id, 5, run);
      sql.store(id, json.writeValueAsString(receipt));
      return receipt;
    }
  }

  /** A step runs only inside a workflow, whose id is the request's key. */
  public static final class OneStep implements Payments {
    private final JdbcStepFactory steps;

    OneStep(JdbcStepFactory steps) {
      this.steps = steps;
    }

    @Override
    @Workflow
    public Receipt pay(String id, long run) throws SQLException {
      return steps.txStep(
          (Connection connection) -> {
            try (PreparedStatement insert = connection.prepareStatement(INSERT + "(?, 5)")) {
              insert.setString(1, id);
              insert.executeUpdate();
            }
            return new Receipt(id, 5, run);
          },
          "pay");
    }
  }

  private final Arena arena;
  private final TestDatabase db;
  private long requests;

  private OnceContests(Arena arena, Vendor vendor) {
    this.arena = arena;
    db = arena.database(vendor);
    db.runScript(vendor.resultsResource());
    db.execute(
        "CREATE TABLE orders (id " + vendor.identity() + ", request_id VARCHAR(40), amount INT)",
        "CREATE TABLE answer (scope VARCHAR(40), request_id VARCHAR(40), body TEXT,"
            + " created TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP, PRIMARY KEY (scope, request_id))",
        "CREATE INDEX answer_created ON answer (created)");
  }

  static List<Contest> all() {
    List<Contest> all = new ArrayList<>();
    for (Vendor vendor : List.of(Vendor.MYSQL, Vendor.POSTGRESQL)) {
      boolean mysql = vendor == Vendor.MYSQL;
      for (Call call : Call.values()) {
        String name = (mysql ? "MySQL" : "PostgreSQL") + " @Idempotent " + call.label;
        all.add(contest(name, vendor, call, BY_HAND));
        // Apart, since its long turns would leave the others too few calls to be compiled.
        if (!mysql) {
          all.add(contest(name + ", beside DBOS", vendor, call, "DBOS"));
        }
      }
    }
    return all;
  }

  private static Contest contest(String name, Vendor vendor, Call call, String rival) {
    return new Contest(
        name,
        Contest.Kind.PAIRED,
        1,
        List.of("@Idempotent", rival),
        arena -> new OnceContests(arena, vendor).field(call, rival));
  }

  private List<Entrant> field(Call call, String rival) {
    boolean mysql = db.vendor() == Vendor.MYSQL;
    ConfigurableApplicationContext app = start();
    Sql sql = SpringApp.mapper(app, Sql.class);
    Payments ours = annotated(app, sql);
    Payments first = ours;
    if (call == Call.REPLAY_ELSEWHERE) {
      ConfigurableApplicationContext other = start();
      first = annotated(other, SpringApp.mapper(other, Sql.class));
    }
    ByHand service = app.getBean(ByHand.class);
    Payments theirs =
        rival.equals(BY_HAND) ? (id, run) -> service.pay(sql, mysql, id, run) : dbos();
    return List.of(entrant(call, first, ours), entrant(call, theirs, theirs));
  }

  private ConfigurableApplicationContext start() {
    return SpringApp.start(
        arena, db.dataSource(), List.of(Annotated.class, ByHand.class), SpringApp.WITHOUT_REDIS);
  }

  private static Payments annotated(ConfigurableApplicationContext app, Sql sql) {
    Annotated service = app.getBean(Annotated.class);
    return (id, run) -> service.pay(sql, id, run);
  }

  @SuppressWarnings("try") // The guard only has to be closed.
  private Payments dbos() {
    DBOS dbos = new DBOS(DBOSConfig.defaults("benchmark").withDataSource(db.dataSource()));
    Payments workflow =
        dbos.registerProxy(Payments.class, new OneStep(new JdbcStepFactory(dbos, db.dataSource())));
    dbos.launch();
    arena.onClose(dbos::shutdown);
    return (id, run) -> {
      try (WorkflowOptions.Guard key = new WorkflowOptions(id).setContext()) {
        return workflow.pay(id, run);
      }
    };
  }

  private Entrant entrant(Call call, Payments first, Payments timed) {
    String[] id = new String[1];
    return new Entrant(
        () -> {
          id[0] = "request-" + (1_000_000_000 + requests++);
          if (call != Call.FIRST) {
            pay(first, id[0], 1);
          }
        },
        () -> Contest.expect(call == Call.FIRST ? 2 : 1, pay(timed, id[0], 2).run));
  }

  private static Receipt pay(Payments payments, String id, long run) {
    try {
      return payments.pay(id, run);
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }
}
