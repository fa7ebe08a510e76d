package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Locale;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.datasource.unpooled.UnpooledDataSource;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A table that is guarded in one schema is not updated unseen from a connection in another. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class OtherSchemasTest extends Contract {
  interface Accounts {
    @VersionGuarded
    @Update("UPDATE account SET point = 0 WHERE id = 1")
    int save(@Param("version") long version);

    @Update("UPDATE ${schema}.${table} SET point = 5 WHERE id = 1")
    int set(@Param("schema") String schema, @Param("table") String table);

    @Update("UPDATE ${schema}.account SET point = 5, version = version + 1 WHERE id = 1")
    int byHand(@Param("schema") String schema);
  }

  interface OfAnyTenant {
    @Update("UPDATE ${schema}.account SET point = 5 WHERE id = 1")
    int set(@Param("schema") String schema);
  }

  interface OfOneTenant {
    @Update("UPDATE ${tenant}.account SET point = 5 WHERE id = 1")
    int set();
  }

  private String tenant;

  @BeforeEach
  void createTenant() {
    tenant = "tenant_" + Long.toHexString(System.nanoTime());
    db.execute(
        "CREATE SCHEMA " + tenant,
        "CREATE TABLE " + tenant + ".account (id BIGINT PRIMARY KEY, point INT, version INT)",
        "INSERT INTO " + tenant + ".account VALUES (1, 100, 0)",
        setup.vendor() == Vendor.H2
            ? "CREATE SYNONYM " + tenant + ".members FOR " + tenant + ".account"
            : "CREATE VIEW " + tenant + ".members AS SELECT * FROM " + tenant + ".account");
    useDeclaring("");
  }

  @AfterEach
  void dropTenant() {
    db.execute("DROP SCHEMA " + tenant + (setup.vendor().isMySqlFamily() ? "" : " CASCADE"));
  }

  private int asTenant(ToIntFunction<Accounts> work) throws SQLException {
    try (SqlSession session = factory.openSession(true)) {
      Connection connection = session.getConnection();
      String before =
          setup.vendor().isMySqlFamily() ? connection.getCatalog() : connection.getSchema();
      enter(connection, tenantAsStored());
      try {
        return work.applyAsInt(mapper(session, Accounts.class));
      } finally {
        enter(connection, before);
      }
    }
  }

  private String tenantAsStored() {
    return setup.vendor() == Vendor.H2 ? tenant.toUpperCase(Locale.ROOT) : tenant;
  }

  private void enter(Connection connection, String schema) throws SQLException {
    if (setup.vendor().isMySqlFamily()) {
      connection.setCatalog(schema);
    } else {
      connection.setSchema(schema);
    }
  }

  private void assertTenant(int point, int version) {
    assertThat(db.rows("SELECT point, version FROM " + tenant + ".account"))
        .containsExactly(List.of(point, version));
  }

  @ParameterizedTest
  @ValueSource(strings = {"account", "members"})
  void saveIsRefusedOnceItsRowsWereUpdatedFromOutside(String table) {
    assertThat(write(Accounts.class, m -> m.save(7))).isOne();
    assertThat(write(Accounts.class, m -> m.set(tenant, table))).isOne();
    assertThat(write(Accounts.class, m -> m.save(8))).isOne();

    assertRefused(() -> asTenant(m -> m.save(0)), "Accounts.save", "Accounts.set", "or *.");
    assertTenant(5, 0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"account", "members"})
  void updateFromOutsideAfterASaveLosesNothing(String table) throws SQLException {
    assertThat(asTenant(m -> m.save(0))).isOne();
    assertRefused(() -> write(Accounts.class, m -> m.set(tenant, table)), "Accounts.set");
    assertThat(asTenant(m -> m.save(1))).isOne();
  }

  @Test
  void tableThatIsDeclaredInEverySchemaIsRaisedFromOutside() throws SQLException {
    useDeclaring("*.account");
    write(Accounts.class, m -> m.set(tenant, "account"));
    stale(() -> asTenant(m -> m.save(0)));
    assertThat(asTenant(m -> m.save(1))).isOne();
  }

  @Test
  void updateThatRaisesTheVersionItselfIsLeftAlone() throws SQLException {
    assertThat(asTenant(m -> m.save(0))).isOne();
    write(Accounts.class, m -> m.byHand(tenant));
    assertThat(asTenant(m -> m.save(2))).isOne();
  }

  /** Stands for another instance, or for a restart. */
  private void start(String declared, Class<?> writer) {
    useDeclaring(declared);
    factory.getConfiguration().getVariables().setProperty("tenant", tenant);
    Stream.of(Accounts.class, writer).distinct().forEach(factory.getConfiguration()::addMapper);
  }

  @ParameterizedTest
  @ValueSource(classes = {OfAnyTenant.class, OfOneTenant.class})
  void instanceThatNeverRanTheUpdateRefusesTheSave(Class<?> writer) throws SQLException {
    Runnable update =
        writer == OfAnyTenant.class
            ? () -> write(OfAnyTenant.class, m -> m.set(tenant))
            : () -> write(OfOneTenant.class, OfOneTenant::set);
    start("", writer);
    update.run();
    assertThat(write(Accounts.class, m -> m.save(7))).isOne();

    start("", writer);
    assertRefused(() -> asTenant(m -> m.save(0)), writer.getSimpleName() + ".set", "*.account");
    assertTenant(5, 0);

    for (String declared : List.of("*.account", "account, " + tenant + ".account")) {
      start(declared, writer);
      long read = db.number("SELECT version FROM " + tenant + ".account");
      update.run();
      stale(() -> asTenant(m -> m.save(read)));
      assertThat(asTenant(m -> m.save(read + 1))).isOne();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"account", "members"})
  void nameThatOnlyTheCallTellsIsRefusedInASchemaWithOurOtherTables(String table) {
    db.execute("CREATE TABLE " + tenant + ".orders (id INT)");
    assertRefused(() -> write(Accounts.class, m -> m.set(tenant, table)), "Accounts.set", "or *.");
    assertTenant(100, 0);
  }

  @Test
  void connectionThatHasMovedDoesNotUpdateTheSchemaThatItLeft() {
    String home =
        String.valueOf(
            db.rows(setup.vendor().isMySqlFamily() ? "SELECT DATABASE()" : "SELECT CURRENT_SCHEMA")
                .get(0)
                .get(0));
    assertRefused(() -> asTenant(m -> m.set(home, "account")), "Accounts.set", "or *.");
    assertAccount(1, 100, 7);
  }

  @Test
  void connectionWithNoSuchTableOfItsOwnUpdatesNoArchive() {
    db.execute("ALTER TABLE account RENAME TO hidden");
    try {
      start("", OfOneTenant.class);
      assertRefused(() -> write(OfOneTenant.class, OfOneTenant::set), "OfOneTenant.set", "or *.");
    } finally {
      db.execute("ALTER TABLE hidden RENAME TO account");
    }
    assertTenant(100, 0);
  }

  @Test
  void onlyANameThatTheSqlShowsIsAnArchiveInASchemaWithOurOtherTables() {
    db.execute("CREATE TABLE " + tenant + ".orders (id INT)");
    start("", OfAnyTenant.class);
    assertRefused(() -> write(OfAnyTenant.class, m -> m.set(tenant)), "OfAnyTenant.set", "or *.");

    start("", OfOneTenant.class);
    assertThat(write(OfOneTenant.class, OfOneTenant::set)).isOne();
    assertTenant(5, 0);
  }

  interface Schemas {
    @Update("use ${schema}")
    int use(@Param("schema") String schema);
  }

  @Test
  void applicationThatSendsUseHasNoArchives() {
    start("", OfOneTenant.class);
    factory.getConfiguration().addMapper(Schemas.class);
    assertRefused(() -> write(OfOneTenant.class, OfOneTenant::set), "OfOneTenant.set", "or *.");
  }

  @Test
  void poolThatAlwaysSetsItsSchemaMayNameIt() throws SQLException {
    db.execute("ALTER TABLE account RENAME TO hidden");
    try (SqlSession session = newSession()) {
      Connection connection = session.getConnection();
      String before =
          setup.vendor().isMySqlFamily() ? connection.getCatalog() : connection.getSchema();
      enter(connection, tenantAsStored());
      try {
        mapper(session, OfOneTenant.class).set();
        stale(() -> mapper(session, Accounts.class).save(0));
        assertThat(mapper(session, Accounts.class).save(1)).isOne();
      } finally {
        enter(connection, before);
      }
    } finally {
      db.execute("ALTER TABLE hidden RENAME TO account");
    }
  }

  private SqlSession newSession() {
    start("", OfOneTenant.class);
    return factory.openSession(true);
  }

  @Test
  void roleWithASchemaOfItsOwnHasMoved() throws SQLException {
    assumeTrue(setup.vendor() == Vendor.POSTGRESQL);
    db.execute(
        "CREATE ROLE " + tenant,
        "GRANT USAGE ON SCHEMA " + tenant + " TO " + tenant,
        "GRANT ALL ON " + tenant + ".account TO " + tenant);
    try (SqlSession session = newSession();
        Statement sql = session.getConnection().createStatement()) {
      sql.execute("RESET search_path; SET ROLE " + tenant);
      try {
        assertRefused(() -> mapper(session, Accounts.class).save(0), "has moved");
      } finally {
        sql.execute("RESET ROLE");
      }
    } finally {
      db.execute("DROP OWNED BY " + tenant, "DROP ROLE " + tenant);
    }
  }

  @Test
  void urlNeedNotNameADatabase() throws SQLException {
    assumeTrue(setup.vendor().isMySqlFamily());
    interface Qualified {
      @VersionGuarded
      @Update("UPDATE ${tenant}.account SET point = 1 WHERE id = 1")
      int save(@Param("version") long version);
    }
    start("", OfOneTenant.class);
    String url = db.url().replace(String.valueOf(db.rows("SELECT DATABASE()").get(0).get(0)), "");
    String driver = DriverManager.getDriver(url).getClass().getName();
    factory
        .getConfiguration()
        .setEnvironment(
            new Environment(
                "server",
                new JdbcTransactionFactory(),
                new UnpooledDataSource(driver, url, db.user(), db.password())));

    write(Qualified.class, m -> m.save(0));
    write(OfOneTenant.class, OfOneTenant::set);
    stale(() -> write(Qualified.class, m -> m.save(1)));
    assertTenant(5, 2);
  }
}
