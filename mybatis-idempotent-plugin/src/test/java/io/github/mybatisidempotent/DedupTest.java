package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.internal.dialect.Failure;
import java.io.Reader;
import java.io.StringReader;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.ibatis.annotations.Delete;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.SelectKey;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.TransactionIsolationLevel;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#isolationsAndDrivers")
class DedupTest extends Contract {
  interface More {
    @DedupInsert(
        scope = "any",
        key = {"a", "b"},
        onDuplicate = OnDuplicate.SKIP)
    @Insert("INSERT INTO orders (amount) VALUES (1)")
    int insert(@Param("a") Object a, @Param("b") Object b);

    @DedupInsert(scope = "pay", key = "request")
    @VersionGuarded
    @Update("UPDATE account SET point = point - 10 WHERE id = #{account.id}")
    int pay(@Param("request") String request, @Param("account") Account account);

    @DedupInsert(scope = "remove", key = "request")
    @Delete("DELETE FROM account WHERE id = #{id}")
    int remove(@Param("request") String request, @Param("id") long id);

    @DedupInsert(scope = "open", key = "request")
    @Insert("INSERT INTO account (id, point) VALUES (#{id}, 0)")
    int open(@Param("request") String request, @Param("id") long id);

    @DedupInsert(
        scope = "numbered",
        key = "requestId",
        fingerprint = {"id", "amount"},
        onDuplicate = OnDuplicate.REPLAY)
    @SelectKey(
        statement = "SELECT MAX(id) + 1 FROM account",
        keyProperty = "id",
        before = true,
        resultType = Long.class)
    @Insert("INSERT INTO account (id, point) VALUES (#{id}, #{amount})")
    int numbered(Order order);

    @DedupInsert(scope = "after", key = "requestId")
    @SelectKey(
        statement = "SELECT id FROM orders WHERE 1 = 0",
        keyProperty = "id",
        before = false,
        resultType = Long.class)
    @Insert(Orders.INSERT)
    int failingAfterTheWrite(Order order);

    @DedupInsert(scope = "create-order", key = "requestId", onDuplicate = OnDuplicate.REPLAY)
    @Insert(Orders.INSERT)
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int fromMap(Map<String, Object> order);

    @DedupInsert(scope = "brief", key = "requestId", ttl = 30, ttlUnit = TimeUnit.MILLISECONDS)
    @Insert(Orders.INSERT)
    int brief(Order order);

    @DedupInsert(scope = "call", key = "requestId")
    @Update("CALL place(#{amount})")
    int procedure(Order order);
  }

  @Test
  void resendIsADuplicate() {
    Order order = new Order("secret", 5);
    assertThat(write(Orders.class, m -> m.create(order))).isEqualTo(1);
    assertThat(order.id).isEqualTo(db.number("SELECT id FROM orders"));

    DuplicateRequestException e =
        thrown(
            DuplicateRequestException.class,
            () -> write(Orders.class, m -> m.create(new Order("secret", 5))));

    assertThat(e.scope()).isEqualTo("create-order");
    assertThat(e.key()).containsExactly("secret");
    assertThat(e.firstSeen().orElseThrow())
        .isBetween(Instant.now().minusSeconds(60), Instant.now().plusSeconds(60));
    assertThat(e).hasMessageContaining("Orders.create").hasMessageNotContaining("secret");
    assertThat(write(Orders.class, m -> m.createOrSkip(new Order("secret", 5)))).isZero();
    assertOrdersAndKeys(1, 1);
  }

  @Test
  void underAutocommitThePluginOpensAndClosesItsOwnTransaction() throws SQLException {
    try (SqlSession session = factory.openSession(true)) {
      Orders orders = mapper(session, Orders.class);
      orders.create(new Order("first", 1));
      db.execute("DELETE FROM orders", "DELETE FROM idempotent_key");
      spy.seen.clear();
      orders.create(new Order("a", 1));
      assertThat(spy.seen)
          .map(event -> event.replaceAll(" \\(.*", ""))
          .containsExactly(
              "setAutoCommit false",
              "INSERT INTO idempotent_key",
              "INSERT INTO orders",
              "commit",
              "setAutoCommit true");
      thrown(PersistenceException.class, () -> orders.create(new Order("b", null)));
      assertThat(session.getConnection().getAutoCommit()).isTrue();
      thrown(DuplicateRequestException.class, () -> orders.create(new Order("a", 1)));
      assertThat(session.getConnection().getAutoCommit()).isTrue();
      assertOrdersAndKeys(1, 1);
    }
  }

  @Test
  void keyAndRowCommitOrVanishTogether() {
    try (SqlSession session = factory.openSession()) {
      Orders orders = mapper(session, Orders.class);
      orders.create(new Order("a", 1));
      session.rollback();
      assertOrdersAndKeys(0, 0);
      orders.create(new Order("a", 1));
      assertThat(orders.createOrSkip(new Order("a", 1))).isZero();
      session.commit();
    }
    assertOrdersAndKeys(1, 1);
  }

  @Test
  void failedWriteFreesItsKeyEvenIfTheCallerCommits() {
    try (SqlSession session = factory.openSession()) {
      Throwable e =
          thrown(PersistenceException.class, () -> mapper(session, More.class).open("a", 1));
      assertThat(failureOf(e)).isEqualTo(Failure.DUPLICATE_KEY);
      session.commit();
    }
    assertOrdersAndKeys(0, 0);
    assertThat(write(More.class, m -> m.open("a", 4))).isEqualTo(1);
  }

  @Test
  void failureAfterTheWriteCannotCommitARowWithoutItsKey() {
    try (SqlSession session = factory.openSession()) {
      thrown(
          PersistenceException.class,
          () -> mapper(session, More.class).failingAfterTheWrite(new Order("a", 1)));
      assertThatThrownBy(session::commit).hasMessageContaining("cannot commit");
    }
    assertOrdersAndKeys(0, 0);
  }

  @Test
  void keyThatCannotBeGivenBackStopsTheCommit() {
    try (SqlSession session = factory.openSession()) {
      spy.failNext("INSERT INTO orders", new SQLException("write"));
      spy.failNext("DELETE FROM idempotent_key", new SQLException("undo"));
      thrown(
          PersistenceException.class,
          () -> mapper(session, Orders.class).create(new Order("a", 1)));
      assertThatThrownBy(session::commit).hasMessageContaining("cannot commit");
    }
    assertOrdersAndKeys(0, 0);
  }

  @Test
  void driverTimeoutHasAnUnknownOutcomeAndStopsTheCommit() {
    try (SqlSession session = factory.openSession()) {
      spy.failNext("INSERT INTO orders", new SQLTimeoutException("slow"));
      thrown(
          PersistenceException.class,
          () -> mapper(session, Orders.class).create(new Order("a", 1)));
      assertThatThrownBy(session::commit).hasMessageContaining("cannot commit");
    }
    assertOrdersAndKeys(0, 0);
  }

  @Test
  void transactionIsUsableAfterEveryKindOfDuplicate() {
    Order first = new Order("a", 1);
    Order resent = new Order("a", 1);
    write(Orders.class, m -> m.createOrReplay(first));
    try (SqlSession session = factory.openSession()) {
      Orders orders = mapper(session, Orders.class);
      orders.create(new Order("before", 1));
      thrown(DuplicateRequestException.class, () -> orders.create(new Order("a", 1)));
      assertThat(orders.createOrSkip(new Order("a", 1))).isZero();
      assertThat(orders.createOrReplay(resent)).isZero();
      KeyReusedException e =
          thrown(KeyReusedException.class, () -> orders.createOrReplay(new Order("a", 2)));
      assertThat(List.of(e.scope(), e.key())).containsExactly("create-order", List.of("a"));
      orders.create(new Order("after", 1));
      session.commit();
    }
    assertThat(resent.id).isNotNull().isEqualTo(first.id);
    assertOrdersAndKeys(3, 3);
  }

  @Test
  void replayReachesACallerWithAnOlderSnapshot() {
    assumeTrue(
        !setup.vendor().isMySqlFamily()
            || setup.isolation() != TransactionIsolationLevel.SERIALIZABLE,
        "its read would block the first call");
    Order first = new Order("a", 1);
    Order resent = new Order("a", 1);
    try (SqlSession session = factory.openSession()) {
      Orders orders = mapper(session, Orders.class);
      orders.count();
      DedupKeys.of(session).find(DedupKey.of("create-order", "other"));
      write(Orders.class, m -> m.createOrReplay(first));
      if (setup.keepsSnapshot() && setup.failsOnOldSnapshot()) {
        // These databases let no statement see past the snapshot.
        assertThat(failureOf(catchThrowable(() -> orders.createOrReplay(resent))).lostARace())
            .isTrue();
        session.rollback();
      }
      assertThat(orders.createOrReplay(resent)).isZero();
    }
    assertThat(resent.id).isEqualTo(first.id);
  }

  @Test
  void selectKeyIsReplayedAndTheFingerprintIsReadBeforeIt() {
    Order first = new Order("a", 1);
    Order resent = new Order("a", 1);
    write(More.class, m -> m.numbered(first));
    assertThat(write(More.class, m -> m.numbered(resent))).isZero();
    assertThat(List.of(first.id, resent.id)).containsOnly(4L);
  }

  @Test
  void replayFillsAMap() {
    Order first = new Order("a", 1);
    write(Orders.class, m -> m.createOrReplay(first));
    Account buyer = new Account(-1, 0, 7L);
    Map<String, Object> resent =
        new HashMap<>(Map.of("requestId", "a", "amount", 1, "buyer", buyer));
    assertThat(write(More.class, m -> m.fromMap(resent))).isZero();
    assertThat(resent).containsEntry("id", first.id);
    assertThat(buyer.id).isEqualTo(-1);

    write(More.class, m -> m.fromMap(new HashMap<>(Map.of("requestId", "b", "amount", 1))));
    Order fromBean = new Order("b", 1);
    write(Orders.class, m -> m.createOrReplay(fromBean));
    assertThat(fromBean.id).isEqualTo(db.number("SELECT id FROM orders WHERE request_id = 'b'"));
  }

  @Test
  void replayWithNothingStoredThrowsRatherThanLeaveTheIdEmpty() {
    write(Orders.class, m -> m.create(new Order("a", 1)));
    thrown(
        DuplicateRequestException.class,
        () -> write(Orders.class, m -> m.createOrReplay(new Order("a", 1))));
  }

  @Test
  void keysThatDifferAtAllStayApart() {
    String longKey = "x".repeat(100_000);
    List<Object> parts =
        List.of(
            "a",
            "A",
            "á",
            "a\u0301",
            "a ",
            " a",
            "a\0",
            "\0",
            "😀",
            "😁",
            "\ud800",
            "\ud801",
            "?",
            "a|s:b",
            "a\\",
            longKey + 1,
            longKey + 2,
            1,
            "1",
            -1,
            new byte[] {1},
            new UUID(0, 1),
            Instant.EPOCH,
            LocalDate.ofEpochDay(0),
            TimeUnit.DAYS,
            "DAYS");
    try (SqlSession session = factory.openSession()) {
      More more = mapper(session, More.class);
      assertThat(parts)
          .allMatch(part -> more.insert(part, "b") == 1)
          .allMatch(part -> more.insert(part, "b") == 0);
      assertThat(more.insert("a", "b|s:b")).isEqualTo(1);
      assertThat(List.of(1L, (short) 1, new BigDecimal("1.00"), BigInteger.ONE))
          .allMatch(one -> more.insert(one, "b") == 0);
    }
  }

  @Test
  void badKeysAreRefusedBeforeAnythingIsSent() {
    assertRefused(
        () -> write(More.class, m -> m.insert("a", null)), "More.insert", "Part 2", "null");
    assertRefused(() -> write(More.class, m -> m.insert("", "b")), "Part 1", "empty");
    assertRefused(() -> write(More.class, m -> m.insert("a", new Object())), "no stable form");
    assertRefused(() -> write(More.class, m -> m.insert("a", "x".repeat(2 << 20))), "limit");
    assertThat(spy.seen).isEmpty();
  }

  @Test
  void procedureCallIsRefused() {
    assertRefused(() -> write(More.class, m -> m.procedure(new Order("a", 1))), "CALL");
    assertOrdersAndKeys(0, 0);
  }

  @Test
  void resendOfAGuardedUpdateIsADuplicateAndAStaleOneFreesItsKey() {
    Account account = new Account(1, 0, 6L);
    try (SqlSession session = factory.openSession()) {
      stale(() -> mapper(session, More.class).pay("a", account));
      session.commit();
    }
    stale(() -> write(More.class, m -> m.pay("a", account)));
    account.version = 7L;
    write(More.class, m -> m.pay("a", account));
    assertThat(account.version).isEqualTo(8);
    thrown(
        DuplicateRequestException.class,
        () -> write(More.class, m -> m.pay("a", new Account(1, 0, 7L))));
    assertAccount(1, 90, 8);
  }

  @Test
  void failedCommitOfThePluginsOwnTransactionRestoresTheVersion() {
    Account account = new Account(1, 0, 7L);
    spy.failNext("commit", new SQLException("cut"));
    thrown(PersistenceException.class, () -> write(More.class, m -> m.pay("a", account)));
    assertThat(account.version).isEqualTo(7);
    assertAccount(1, 100, 7);
    assertOrdersAndKeys(0, 0);
  }

  @Test
  void writeOfNoRowsKeepsItsKey() {
    assertThat(write(More.class, m -> m.remove("a", 9))).isZero();
    thrown(RowCountException.class, () -> write(More.class, m -> m.remove("a", 1)));
    assertOrdersAndKeys(0, 1);
  }

  @Test
  void ttlCountsFromFirstUseAndDuplicatesDoNotExtendIt() {
    Supplier<Integer> send = () -> write(Orders.class, m -> m.createOnceAMinute(new Order("a", 1)));
    assertThat(send.get()).isEqualTo(1);
    age(Duration.ofSeconds(40));
    assertThat(send.get()).isZero();
    age(Duration.ofSeconds(20));
    assertThat(send.get()).isEqualTo(1);
    age(Duration.ofSeconds(40));
    assertThat(send.get()).isZero();
    assertOrdersAndKeys(2, 1);
  }

  @Test
  void newOwnerOfAnExpiredKeyInheritsNothing() {
    write(Orders.class, m -> m.createOrReplay(new Order("a", 1)));
    db.execute("UPDATE idempotent_key SET expires_at = 1");
    Order second = new Order("a", 2);
    Order resent = new Order("a", 2);
    assertThat(write(Orders.class, m -> m.createOrReplay(second))).isEqualTo(1);
    assertThat(write(Orders.class, m -> m.createOrReplay(resent))).isZero();
    assertThat(resent.id).isEqualTo(second.id);
  }

  @Test
  void clockRunsInsideATransactionWhateverItsTimeZone() throws Exception {
    try (SqlSession session = factory.openSession();
        Statement statement = session.getConnection().createStatement()) {
      More more = mapper(session, More.class);
      String zone = setup.vendor().isMySqlFamily() ? "SET time_zone = " : "SET TIME ZONE ";
      statement.execute(zone + "'+11:00'");
      more.brief(new Order("a", 1));
      mapper(session, Orders.class).createOnceAMinute(new Order("b", 1));
      statement.execute(zone + "'-09:00'");
      Thread.sleep(40);
      assertThat(more.brief(new Order("a", 1))).isEqualTo(1);
      assertThat(mapper(session, Orders.class).createOnceAMinute(new Order("b", 1))).isZero();
      assertThat(
              DedupKeys.of(session)
                  .find(DedupKey.of("create-order", "b"))
                  .orElseThrow()
                  .firstSeen())
          .isBetween(Instant.now().minusSeconds(60), Instant.now().plusSeconds(60));
    }
  }

  @Test
  void missingTableSaysWhereTheDdlIs() {
    factory =
        factory(new Configuration(), IdempotentInterceptor.builder().dedupTable("absent").build());
    assertRefused(
        () -> write(Orders.class, m -> m.create(new Order("a", 1))),
        "absent",
        setup.vendor().schemaResource());
    try (SqlSession session = factory.openSession()) {
      assertRefused(() -> DedupKeys.of(session).purge(), setup.vendor().schemaResource());
    }
    assertOrdersAndKeys(0, 0);
  }

  @Test
  void ddlIsSafeToRunTwice() {
    write(Orders.class, m -> m.create(new Order("a", 1)));
    db.runScript(setup.vendor().schemaResource());
    assertOrdersAndKeys(1, 1);
  }

  @Test
  void readAfterADuplicateFindsTheFirstRequestsRow() {
    try (SqlSession session = factory.openSession(true)) {
      Orders orders = mapper(session, Orders.class);
      assertThat(orders.count()).isZero();
      write(Orders.class, m -> m.create(new Order("a", 1)));
      orders.createOrSkip(new Order("a", 1));
      assertThat(orders.count()).isEqualTo(1);
    }
  }

  interface Streaming {
    @DedupInsert(scope = "stream", key = "request")
    @Insert("INSERT INTO orders (request_id, amount) VALUES (#{text}, 1)")
    int create(@Param("request") String request, @Param("text") Reader text);
  }

  @Test
  void writeThatHasReadAStreamIsNotRunAgain() {
    spy.failNext("INSERT INTO orders", setup.deadlock());
    assertRefused(
        () -> write(Streaming.class, m -> m.create("a", new StringReader("text"))), "streams");
    assertThat(spy.seen).filteredOn(sql -> sql.startsWith("INSERT INTO orders")).hasSize(1);
    assertOrdersAndKeys(0, 0);
  }
}
