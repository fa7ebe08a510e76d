package io.github.mybatisidempotent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.io.IOException;
import java.io.InputStream;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.datasource.unpooled.UnpooledDataSource;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The plugin's own tables are checked before their first use, in every shape that a DBA may give
 * them.
 */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class TableChecksTest extends Contract {

  interface Once {
    @InsertIfAbsent(where = "request_id = #{requestId}")
    @Insert(Orders.INSERT)
    int create(Order order);
  }

  @AfterEach
  void restoreTables() {
    db.execute("DROP TABLE idempotent_key", "DROP TABLE idempotent_lock");
    db.runScript(setup.vendor().schemaResource());
  }

  /** Makes the tables again, from the shipped DDL with each pattern replaced. */
  private void rebuild(String... patternsAndReplacements) throws IOException {
    String ddl;
    try (InputStream in = getClass().getResourceAsStream("/" + setup.vendor().schemaResource())) {
      ddl = new String(in.readAllBytes(), UTF_8).replaceAll("--.*", "");
    }
    for (int i = 0; i < patternsAndReplacements.length; i += 2) {
      assertThat(ddl).containsPattern(patternsAndReplacements[i]);
      ddl = ddl.replaceAll(patternsAndReplacements[i], patternsAndReplacements[i + 1]);
    }
    db.execute("DROP TABLE idempotent_key", "DROP TABLE idempotent_lock");
    db.execute(ddl.strip().split(";", 0));
  }

  private int create() {
    return write(Orders.class, m -> m.createOrSkip(new Order("a", 1)));
  }

  private void assertEveryUseIsRefused(String... words) {
    assertRefused(this::create, words);
    try (SqlSession session = factory.openSession()) {
      DedupKeys keys = DedupKeys.of(session);
      assertRefused(() -> keys.claim(DedupKey.of("s", "a")), words);
      assertRefused(keys::purge, words);
    }
    assertOrdersAndKeys(0, 0);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {
        ",\\s*PRIMARY KEY \\(key_scope, key_value\\); ' '; no unique key",
        "PRIMARY KEY \\(key_scope, key_value\\); PRIMARY KEY (key_scope, key_value, claim_id); no unique key",
        "(PRIMARY KEY \\(key_scope, key_value\\)); $1, UNIQUE (key_value); two different keys",
        "expires_at +BIGINT; expires_at BIGINT DEFAULT 0 NOT NULL; expires_at",
        "expires_at +BIGINT; expires_at BIGINT DEFAULT 0; expires_at",
        "expires_at +BIGINT; expires_at INT; expires_at",
        "claim_id +BIGINT; claim_id INT; claim_id",
        "key_value +[A-Z]+(\\(255\\))?; key_value VARCHAR(255); key_value",
        "key_scope +[A-Z]+(\\(255\\))?; key_scope VARCHAR(255); key_scope",
        "fingerprint +[A-Z]+(\\(32\\))?; fingerprint VARCHAR(32); fingerprint",
        "generated_key [^,]*; generated_key VARCHAR(10); generated_key",
        "generated_key [^,]*,; ' '; no column generated_key"
      })
  void unsafeDedupTableIsRefused(String pattern, String replacement, String word)
      throws IOException {
    rebuild(pattern, replacement);
    assertEveryUseIsRefused("idempotent_key", word, "schema-");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {
        "PRIMARY KEY \\(key_scope; KEY (key_scope; no unique key",
        "key_value\\); key_value(20)); no unique key",
        "VARBINARY\\(255\\); VARBINARY(8); 255 bytes",
        "VARBINARY\\(255\\); BINARY(255); binary",
        "InnoDB; MyISAM; cannot roll back",
        "claim_id +BIGINT; claim_id BIGINT UNSIGNED; signed",
        "touches [^,]*; touches BIGINT; touches"
      })
  void unsafeDedupTableOfMySqlIsRefused(String pattern, String replacement, String word)
      throws IOException {
    assumeTrue(setup.vendor().isMySqlFamily());
    rebuild(pattern, replacement);
    assertEveryUseIsRefused(word);
  }

  @Test
  void plainIndexIsNoUniqueKey() throws IOException {
    rebuild(",\\s*PRIMARY KEY \\([^)]*\\)", " ");
    db.execute(
        "CREATE INDEX plain_key ON idempotent_key (key_scope, key_value)",
        "CREATE INDEX plain_slot ON idempotent_lock (slot)");

    assertEveryUseIsRefused("no unique key");
    assertRefused(() -> write(Once.class, m -> m.create(new Order("a", 1))), "no unique key");
  }

  @Test
  void unloggedTableIsRefused() throws IOException {
    assumeTrue(setup.vendor() == Vendor.POSTGRESQL);
    rebuild("CREATE TABLE", "CREATE UNLOGGED TABLE");
    assertEveryUseIsRefused("crash");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {
        ",\\s*PRIMARY KEY \\(slot\\); ' '; no unique key",
        "slot INT; slot SMALLINT; slot",
        "turn BIGINT; turn INT; turn",
        "note [A-Z]+; note BIGINT DEFAULT 0 NOT NULL; note",
        "InnoDB; MyISAM; cannot roll back",
        "PRIMARY KEY \\(slot\\); PRIMARY KEY (slot, turn); no unique key",
        "slot INT; slot VARCHAR(4); slot"
      })
  void unsafeLockTableIsRefused(String pattern, String replacement, String word)
      throws IOException {
    assumeTrue(setup.vendor().isMySqlFamily() || !pattern.equals("InnoDB"));
    rebuild(pattern, replacement);
    assertRefused(
        () -> write(Once.class, m -> m.create(new Order("a", 1))),
        "Once.create",
        "idempotent_lock",
        word);
    assertOrdersAndKeys(0, 0);
  }

  @Test
  void idKeyAndAuditColumnsAreAllowed() throws IOException {
    rebuild(
        "PRIMARY KEY (\\([^)]*\\))",
        "id "
            + setup.vendor().identity()
            + ", created_by VARCHAR(20) DEFAULT 'app' NOT NULL, created_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP, UNIQUE $1");

    assertThat(List.of(create(), create())).containsExactly(1, 0);
    assertThat(write(Once.class, m -> m.create(new Order("b", 1)))).isOne();
    thrown(
        DuplicateRequestException.class, () -> write(Once.class, m -> m.create(new Order("b", 1))));
    assertOrdersAndKeys(2, 1);
  }

  @Test
  void repairedTableIsTakenAtOnceAndNotReadAgain() throws IOException {
    rebuild("expires_at +BIGINT", "expires_at BIGINT DEFAULT 0");
    assertRefused(this::create, "expires_at");
    rebuild();
    assertThat(create()).isOne();

    spy.seen.clear();
    write(Orders.class, m -> m.createOrSkip(new Order("b", 1)));
    assertThat(spy.seen)
        .map(sql -> sql.split(" \\(", 2)[0])
        .containsExactly(
            "setAutoCommit false",
            "INSERT INTO idempotent_key",
            "INSERT INTO orders",
            "commit",
            "setAutoCommit true");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "INSERT INTO plain (n) VALUES (1)",
        "insert `plain` set n = 1",
        "UPDATE account a JOIN plain p ON p.n = a.id SET p.n = 2",
        "INSERT INTO plain_view (n) VALUES (1)"
      })
  void writtenTableThatCannotRollBackIsRefused(String sql) {
    assumeTrue(setup.vendor().isMySqlFamily());
    db.execute(
        "CREATE TABLE plain (n INT) ENGINE = MyISAM",
        "CREATE OR REPLACE VIEW plain_view AS SELECT * FROM plain");
    try (SqlSession session = factory.openSession()) {
      GivenSql mapper = mapper(session, GivenSql.class);
      assertRefused(() -> mapper.oneOnce(row(sql, "request", "r")), "cannot roll back", "InnoDB");
      assertThat(
              mapper.oneOnce(
                  row(
                      "UPDATE account a LEFT JOIN plain p ON p.n = a.id SET a.point = 1",
                      "request",
                      "r")))
          .isEqualTo(3);
      db.execute("CREATE OR REPLACE VIEW order_view AS SELECT amount FROM orders");
      assertThat(mapper.oneOnce(row("INSERT INTO order_view VALUES (1)", "request", "s"))).isOne();
      session.rollback();
      assertThat(db.number("SELECT COUNT(*) FROM plain")).isZero();
    } finally {
      db.execute("DROP TABLE plain");
    }
  }

  @Test
  void purgeLeavesAKeyThatWasTakenOverAfterItsSelect() {
    write(Orders.class, m -> m.createOnceAMinute(new Order("a", 1)));
    age(Duration.ofHours(1));
    spy.rewrite =
        sql -> {
          if (sql.startsWith("DELETE FROM idempotent_key")) {
            db.execute("UPDATE idempotent_key SET expires_at = NULL");
          }
          return sql.replaceAll(" FOR UPDATE.*", "");
        };

    try (SqlSession session = factory.openSession(true)) {
      DedupKeys.of(session).purge();
    }
    assertOrdersAndKeys(1, 1);
  }

  @Test
  void userWithOnlyDmlPrivilegesPassesTheChecks() throws SQLException {
    assumeTrue(setup.vendor() != Vendor.H2);
    Configuration configuration =
        forDmlOnly("account", "orders", "idempotent_key", "idempotent_lock");
    configuration.addInterceptor(new IdempotentInterceptor());
    factory = new SqlSessionFactoryBuilder().build(configuration);

    assertThat(List.of(create(), create())).containsExactly(1, 0);
    assertThat(write(Once.class, m -> m.create(new Order("b", 1)))).isOne();
    assertThat(write(Accounts.class, m -> m.addPoints(1, 1, 7))).isOne();
    db.execute("ALTER TABLE idempotent_key ALTER COLUMN expires_at SET DEFAULT 0");
    configuration = new Configuration(configuration.getEnvironment());
    configuration.addInterceptor(new IdempotentInterceptor());
    factory = new SqlSessionFactoryBuilder().build(configuration);
    assertRefused(this::create, "expires_at");
  }

  @Test
  void viewWhoseDefinitionIsHiddenIsTakenToShareAGuardedTablesRows() throws SQLException {
    assumeTrue(setup.vendor().isMySqlFamily());
    db.execute("CREATE VIEW members AS SELECT * FROM account");
    Configuration configuration = forDmlOnly("account", "members");
    configuration.addInterceptor(new IdempotentInterceptor());
    configuration.addMapper(Accounts.class);
    factory = new SqlSessionFactoryBuilder().build(configuration);

    assertRefused(
        () -> write(OtherNamesTest.Any.class, m -> m.run(row("UPDATE members SET point = 5"))),
        "SHOW VIEW");
    assertThat(write(Accounts.class, m -> m.addPoints(1, 1, 7))).isOne();
    configuration.addMapper(OtherNamesTest.ThroughView.class);
    assertRefused(
        () -> write(Accounts.class, m -> m.addPoints(1, 1, 8)), "SHOW VIEW", "ThroughView.set");
  }

  private Configuration forDmlOnly(String... tables) throws SQLException {
    String user = "dml_" + Long.toHexString(System.nanoTime());
    boolean mysql = setup.vendor().isMySqlFamily();
    String account = mysql ? "'" + user + "'@'127.0.0.1'" : user;
    db.execute("CREATE USER " + account + (mysql ? " IDENTIFIED BY" : " PASSWORD") + " 'secret'");
    for (String table : tables) {
      db.execute("GRANT SELECT, INSERT, UPDATE, DELETE ON " + table + " TO " + account);
    }
    String url =
        db.url().replaceAll("user=[^&]*", "user=" + user).replaceAll("&?password=[^&]*", "")
            + "&password=secret";
    return new Configuration(
        new Environment(
            "dml",
            new JdbcTransactionFactory(),
            new UnpooledDataSource(
                DriverManager.getDriver(url).getClass().getName(), url, new Properties())));
  }
}
