package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.io.StringReader;
import java.lang.ref.WeakReference;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Intercepts;
import org.apache.ibatis.plugin.Invocation;
import org.apache.ibatis.plugin.Signature;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.apache.ibatis.session.SqlSessionManager;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.apache.ibatis.transaction.managed.ManagedTransactionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Registering the plugin in plain MyBatis, and catching its exceptions by type. */
class SetUpTest {
  private final TestDatabase db = TestDatabase.create(Vendor.H2);

  @BeforeEach
  void createTables() {
    db.runScript(Vendor.H2.schemaResource());
    db.execute(
        "CREATE TABLE account (id BIGINT PRIMARY KEY, point INT, version BIGINT)",
        "CREATE TABLE orders (request_id VARCHAR(40), amount INT)",
        "INSERT INTO account VALUES (1, 0, 7)");
  }

  @AfterEach
  void drop() {
    db.close();
  }

  private SqlSessionFactory factory(DataSource dataSource, Interceptor... plugins) {
    Configuration configuration =
        new Configuration(new Environment("test", new JdbcTransactionFactory(), dataSource));
    Stream.of(plugins).forEach(configuration::addInterceptor);
    configuration.addMapper(Accounts.class);
    configuration.addMapper(Orders.class);
    return new SqlSessionFactoryBuilder().build(configuration);
  }

  @Test
  void suiteRunsOnTheMyBatisThatTheBuildAskedFor() {
    assertThat(Configuration.class.getPackage().getImplementationVersion())
        .isEqualTo(System.getProperty("mybatis.version", "3.5.19"));
  }

  private SqlSession managedSession(ExecutorType type, Connection container) throws SQLException {
    SqlSessionFactory factory = factory(db.dataSource(), new IdempotentInterceptor());
    ManagedTransactionFactory managed = new ManagedTransactionFactory();
    Properties properties = new Properties();
    properties.setProperty("closeConnection", "false");
    managed.setProperties(properties);
    factory.getConfiguration().setEnvironment(new Environment("test", managed, db.dataSource()));
    container.setAutoCommit(false);
    return factory.openSession(type, container);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void containerCannotCommitAKeyWithoutItsBatchedRow(boolean writeFails) throws SQLException {
    try (Connection container = db.dataSource().getConnection()) {
      try (SqlSession session = managedSession(ExecutorType.BATCH, container)) {
        Throwable failure =
            catchThrowable(
                () ->
                    session
                        .getMapper(Orders.class)
                        .createOrSkip(new Order(writeFails ? "x".repeat(41) : "a", 1)));
        assertThat(failure != null).isEqualTo(writeFails);
        session.rollback();
      }
      container.commit();
    }
    assertThat(db.number("SELECT COUNT(*) FROM idempotent_key"))
        .isEqualTo(db.number("SELECT COUNT(*) FROM orders"))
        .isEqualTo(writeFails ? 0 : 1);
  }

  @Test
  void versionIsNotRaisedInATransactionThatAContainerMayRollBack() throws SQLException {
    Account account = new Account(1, 5, 7L);
    try (Connection container = db.dataSource().getConnection();
        SqlSession session = managedSession(ExecutorType.SIMPLE, container)) {
      session.getMapper(Accounts.class).save(account);
      session.commit();
      assertThat(account.version).isEqualTo(7);
    }
    assertThat(account.version).isEqualTo(7);
  }

  @Test
  void sharedInterceptorKeepsNoConfigurationAlive() {
    IdempotentInterceptor shared = new IdempotentInterceptor();
    WeakReference<Configuration> dropped = useOnce(shared);
    System.gc();
    assertThat(dropped.refersTo(null)).isTrue();
    assertThat(factory(db.dataSource(), shared).getConfiguration().getInterceptors()).hasSize(1);
  }

  private WeakReference<Configuration> useOnce(Interceptor plugin) {
    try (SqlSession session = factory(db.dataSource(), plugin).openSession()) {
      session.getMapper(Accounts.class).addPoints(1, 1, 7);
      return new WeakReference<>(session.getConfiguration());
    }
  }

  @Test
  void retryRefusesAFactoryThatCannotRollBackAnAttempt() {
    SqlSessionFactory factory = factory(db.dataSource(), new IdempotentInterceptor());
    factory
        .getConfiguration()
        .setEnvironment(new Environment("test", new ManagedTransactionFactory(), db.dataSource()));
    Contract.assertRefused(
        () -> StaleRetry.defaults().inTransaction(factory, session -> 1), "@RetryOnStale");
  }

  @Test
  void pluginElementIsTheWholeSetUp() {
    db.execute(
        "CREATE SCHEMA shop",
        "CREATE TABLE shop.requests AS SELECT * FROM idempotent_key",
        "ALTER TABLE shop.requests ADD UNIQUE (key_scope, key_value)");
    String xml =
        """
        <!DOCTYPE configuration PUBLIC "-//mybatis.org//DTD Config 3.0//EN" "https://mybatis.org/dtd/mybatis-3-config.dtd">
        <configuration>
          <plugins>
            <plugin interceptor="io.github.mybatisidempotent.IdempotentInterceptor">
              <property name="dedupTable" value="shop.requests"/>
            </plugin>
          </plugins>
          <mappers><mapper class="io.github.mybatisidempotent.Orders"/></mappers>
        </configuration>
        """;
    SqlSessionFactory factory = new SqlSessionFactoryBuilder().build(new StringReader(xml));
    factory
        .getConfiguration()
        .setEnvironment(new Environment("test", new JdbcTransactionFactory(), db.dataSource()));
    try (SqlSession session = factory.openSession(true)) {
      Orders orders = session.getMapper(Orders.class);
      orders.createOrSkip(new Order("a", 1));
      Contract.thrown(DuplicateRequestException.class, () -> orders.create(new Order("a", 1)));
    }
    assertThat(db.number("SELECT COUNT(*) FROM shop.requests")).isEqualTo(1);
  }

  @Test
  void mapperMadeBeforeAnySessionThrowsTypedExceptions() {
    Accounts accounts =
        SqlSessionManager.newInstance(factory(db.dataSource(), new IdempotentInterceptor()))
            .getMapper(Accounts.class);
    Contract.stale(() -> accounts.addPoints(1, 1, 6));
  }

  @Test
  void pluginOutsideUsCanPrintTheFailure() {
    List<String> printed = new ArrayList<>();
    @Intercepts(
        @Signature(
            type = Executor.class,
            method = "update",
            args = {MappedStatement.class, Object.class}))
    class Logger implements Interceptor {
      @Override
      public Object intercept(Invocation invocation) throws Throwable {
        try {
          return invocation.proceed();
        } catch (InvocationTargetException e) {
          printed.add("Failed: " + e.getCause());
          throw e;
        }
      }
    }
    try (SqlSession session =
        factory(db.dataSource(), new IdempotentInterceptor(), new Logger()).openSession()) {
      Contract.stale(() -> session.getMapper(Accounts.class).addPoints(1, 1, 6));
    }
    assertThat(printed).singleElement().asString().contains("Accounts.addPoints");
  }

  @Test
  void badOptionsAreRejectedAtOnce() {
    for (String name :
        List.of("", "a b", "keys; DROP TABLE orders", "`keys`", "a.b.c", "1st", "k".repeat(64))) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> IdempotentInterceptor.builder().dedupTable(name));
    }
    Properties properties = new Properties();
    properties.setProperty("table", "keys");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new IdempotentInterceptor().setProperties(properties))
        .withMessageContaining("dedupTable");
  }

  @Test
  void optionsAreFrozenOnceInUse() {
    IdempotentInterceptor interceptor = new IdempotentInterceptor();
    Properties properties = new Properties();
    properties.setProperty("DEDUPTABLE", " idempotent_key\r\n");
    interceptor.setProperties(properties);
    factory(db.dataSource(), interceptor).openSession().close();
    assertThatThrownBy(() -> interceptor.setProperties(properties))
        .isInstanceOf(IllegalStateException.class);
  }

  @Test
  void dedupKeysNeedsThePlugin() {
    SqlSessionFactory factory = factory(db.dataSource());
    try (SqlSession session = factory.openSession()) {
      Contract.assertRefused(() -> DedupKeys.of(session), "no IdempotentInterceptor");
    }
  }

  @Test
  void unknownDatabaseGetsVersionChecksAndIsRefusedDedupByName() {
    try (SqlSession session =
        factory(renamed(DataSource.class, db.dataSource()), new IdempotentInterceptor())
            .openSession(true)) {
      Accounts accounts = session.getMapper(Accounts.class);
      accounts.addPoints(1, 1, 7);
      assertThat(Contract.stale(() -> accounts.addPoints(1, 1, 7)).actualVersion()).hasValue(8);
      Contract.assertRefused(
          () -> session.getMapper(Orders.class).createOrSkip(new Order("a", 1)), "OtherSQL");
    }
    assertThat(db.number("SELECT COUNT(*) FROM orders")).isZero();
  }

  @Test
  void longTransactionKeepsNoObjectAlive() {
    try (SqlSession session = factory(db.dataSource(), new IdempotentInterceptor()).openSession()) {
      Accounts accounts = session.getMapper(Accounts.class);
      Account kept = new Account(1, 0, 7L);
      accounts.save(kept);
      List<WeakReference<Account>> dropped = new ArrayList<>();
      for (long version = 8; version < 3_000; version++) {
        dropped.add(save(accounts, version));
      }
      System.gc();
      assertThat(dropped).allMatch(reference -> reference.refersTo(null));
      session.rollback();
      assertThat(kept.version).isEqualTo(7);
    }
  }

  private static WeakReference<Account> save(Accounts accounts, long version) {
    Account account = new Account(1, 0, version);
    accounts.save(account);
    return new WeakReference<>(account);
  }

  private static <T> T renamed(Class<T> type, Object target) {
    InvocationHandler handler =
        (proxy, method, args) ->
            switch (method.getName()) {
              case "getConnection" -> renamed(Connection.class, method.invoke(target, args));
              case "getMetaData" -> renamed(DatabaseMetaData.class, method.invoke(target, args));
              case "getDatabaseProductName" -> "OtherSQL";
              default -> method.invoke(target, args);
            };
    return type.cast(
        Proxy.newProxyInstance(SetUpTest.class.getClassLoader(), new Class<?>[] {type}, handler));
  }
}
