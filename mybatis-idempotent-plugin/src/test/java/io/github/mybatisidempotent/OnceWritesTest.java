package io.github.mybatisidempotent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Writes of the work that could not commit or roll back together with its key. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class OnceWritesTest extends OnceContract {
  interface Other {
    @Select("SELECT COUNT(*) FROM account")
    int count();

    @Select("INSERT INTO orders (amount) VALUES (1) RETURNING amount")
    int returning();

    @Insert("INSERT INTO orders (amount) VALUES (#{amount})")
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int insert(Order order);

    @ExpectRows
    @Update("UPDATE ${table} SET point = point + 1 WHERE id = 1")
    int counted(Map<String, String> table);
  }

  private static int send(SqlSession session, String sql) {
    return mapper(session, GivenSql.class).one(row(sql));
  }

  private static void refusedInWork(SqlSession session, Runnable work, String... words) {
    assertRefused(() -> DedupKeys.of(session).once(A, work::run), words);
  }

  @Test
  void aTableThatCannotRollBackIsNotWritten() {
    assumeTrue(setup.vendor().isMySqlFamily());
    db.execute(
        "CREATE TABLE heap (id INT PRIMARY KEY, point INT, version INT) ENGINE = MyISAM",
        "INSERT INTO heap VALUES (1, 0, 0)",
        "CREATE TABLE log (n INT) ENGINE = MyISAM");
    for (ExecutorType type : ExecutorType.values()) {
      try (SqlSession session = factory.openSession(type, true)) {
        Runnable logs = () -> send(session, "INSERT INTO log VALUES (1)");
        logs.run();
        for (Runnable write :
            List.<Runnable>of(
                logs,
                () -> mapper(session, Other.class).counted(Map.of("table", "heap")),
                () ->
                    mapper(session, GivenSql.class)
                        .each("INSERT INTO log VALUES (#{row.n})", List.of(Map.of("n", 1))),
                () ->
                    mapper(session, GivenSql.class)
                        .oneGuarded(row("UPDATE heap SET point = 1 WHERE id = 1", "version", 0)))) {
          refusedInWork(session, write, "cannot roll back");
        }
      }
    }
    assertThat(db.number("SELECT COUNT(*) FROM log")).isEqualTo(3);
    assertThat(db.number("SELECT point FROM heap")).isZero();
    assertOrdersAndKeys(0, 0);
  }

  @Test
  void aTemporaryTableMayBeUsed() {
    assumeTrue(setup.vendor() != Vendor.H2);
    try (SqlSession session = factory.openSession(true)) {
      DedupKeys.of(session)
          .once(
              A,
              () -> {
                send(session, "CREATE TEMPORARY TABLE scratch (n INT)");
                send(session, "INSERT INTO scratch VALUES (1)");
                send(session, "INSERT INTO orders (amount) SELECT n FROM scratch");
              });
      send(session, "DROP TABLE scratch");
    }
    assertOrdersAndKeys(1, 1);
  }

  @Test
  void sqlThatWouldCommitTheKeyEarlyIsNotSent() {
    try (SqlSession session = factory.openSession(true)) {
      for (String sql : List.of("/* done */ commit", "ROLLBACK", "truncate table orders")) {
        Throwable failure =
            thrown(
                RuntimeException.class,
                () ->
                    DedupKeys.of(session)
                        .once(
                            A,
                            () -> {
                              send(session, sql);
                              throw new IllegalStateException("later");
                            }));
        boolean undoable = sql.startsWith("truncate") && setup.vendor() == Vendor.POSTGRESQL;
        assertThat(failure).hasMessageContaining(undoable ? "later" : "would end the transaction");
        assertOrdersAndKeys(0, 0);
      }
    }
  }

  @Test
  void anotherSessionMayReadAndMayWriteOnlyUnderAKeyOfItsOwn() {
    for (SqlSessionFactory second : List.of(factory, anotherProcess())) {
      try (SqlSession session = factory.openSession(true);
          SqlSession other = second.openSession(true)) {
        Other mapper = mapper(other, Other.class);
        for (Runnable write :
            List.<Runnable>of(
                () -> order(other),
                mapper::returning,
                () -> mapper.counted(Map.of("table", "account")))) {
          refusedInWork(session, write, "DedupKeys.once", "another data source or session");
        }
        thrown(
            IllegalStateException.class,
            () ->
                DedupKeys.of(session)
                    .once(
                        A,
                        () -> {
                          assertThat(mapper.count()).isEqualTo(3);
                          once(other, DedupKey.of("inner", "a"));
                          throw new IllegalStateException();
                        }));
      }
    }
    assertOrdersAndKeys(1, 1);
    assertAccount(1, 100, 7);
  }

  @Test
  void theStoredResultHasTheKeysThatABatchGenerates() {
    ResultCodec<Order> ids =
        ResultCodec.of(
            order -> String.valueOf(order.id).getBytes(UTF_8),
            bytes -> {
              Order order = new Order("a", 1);
              String id = new String(bytes, UTF_8);
              order.id = id.equals("null") ? null : Long.valueOf(id);
              return order;
            });
    try (SqlSession session = factory.openSession(ExecutorType.BATCH, true)) {
      DedupKeys.Work<Order, RuntimeException> work =
          () -> {
            Order order = new Order("a", 1);
            mapper(session, Other.class).insert(order);
            return order;
          };
      Order first = DedupKeys.of(session).once(A, ids, work);

      assertThat(DedupKeys.of(session).once(A, ids, work).id).isNotNull().isEqualTo(first.id);
    }
  }

  @Test
  void aReaderOfUncommittedRowsIsNotToldThatOpenWorkIsDone() throws SQLException {
    assumeTrue(setup.vendor() == Vendor.MYSQL);
    try (SqlSession first = factory.openSession();
        SqlSession dirty = factory.openSession(true)) {
      once(first, A);
      dirty.getConnection().setTransactionIsolation(Connection.TRANSACTION_READ_UNCOMMITTED);

      thrown(RequestInProgressException.class, () -> once(dirty, A.waitSeconds(1)));
    }
  }
}
