package io.github.mybatisidempotent.proxies;

import static org.assertj.core.api.Assertions.assertThat;

import com.p6spy.engine.spy.P6DataSource;
import io.github.mybatisidempotent.DedupKey;
import io.github.mybatisidempotent.DedupKeys;
import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.KeyReusedException;
import io.github.mybatisidempotent.RowCountException;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.apache.seata.core.context.RootContext;
import org.apache.seata.core.exception.TransactionException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Seata AT over a dedup table of format 2. The inherited tests run outside global transactions. */
abstract class SeataContract extends FeatureContract {
  private static final DedupKey MAIL = DedupKey.of("mail", "a,b;c:d");

  private final Coordinator coordinator = new Coordinator();

  SeataContract(Vendor vendor) {
    super(vendor);
  }

  @Override
  String schema() {
    return super.schema().replace(".sql", "-format2.sql");
  }

  @Override
  DataSource wrap() {
    return coordinator.proxy(db);
  }

  @AfterEach
  void endGlobalTransactions() {
    coordinator.forgetAll();
  }

  static Stream<Named<Consumer<Orders>>> writes() {
    return Stream.of(
        Named.of("REPLAY", mapper -> mapper.create(new Order("r", 1))),
        Named.of("a key with a ttl", mapper -> mapper.createDaily(new Order("r", 1))),
        Named.of("@Each insert", mapper -> mapper.createAll(Order.many(60))),
        Named.of("@Each insert, no ids", mapper -> mapper.issueAll(Order.many(10))),
        Named.of("foreach", mapper -> mapper.createInLoop(Order.many(3))),
        Named.of("@InsertIfAbsent", mapper -> mapper.ifAbsent(new Order("r", 1))),
        Named.of("@UniqueInsert", mapper -> mapper.uniqueAll(Order.many(3))));
  }

  static Stream<Named<Consumer<Orders>>> changes() {
    return Stream.of(
        Named.of("save", mapper -> mapper.save(Order.of(1, 50, 0))),
        Named.of("a key of a write that matches no row", mapper -> mapper.tryOnce(99)),
        Named.of("an exact count", mapper -> mapper.levelTwo("r", 19)),
        Named.of(
            "a wrong count, and then the right one",
            mapper -> {
              assertThat(thrown(() -> mapper.levelTwo("r", 5)))
                  .isInstanceOf(RowCountException.class);
              mapper.levelTwo("r", 19);
            }),
        Named.of("bump", mapper -> mapper.add(1)),
        Named.of("several rows", mapper -> mapper.clear(10, 0)),
        Named.of("@Each update", mapper -> mapper.saveAll(stored())),
        Named.of("@Each delete", mapper -> mapper.removeAll(stored())));
  }

  @ParameterizedTest
  @MethodSource({"writes", "changes"})
  void aGlobalRollbackLeavesNothingAndAResendRuns(Consumer<Orders> write)
      throws TransactionException {
    List<Object> before = contents();
    List<Runnable> ways = new ArrayList<>(List.of(() -> write.accept(orders)));
    for (ExecutorType type : ExecutorType.values()) {
      ways.add(
          () -> {
            try (SqlSession local = factory.openSession(type)) {
              write.accept(local.getMapper(Orders.class));
              local.commit();
            }
          });
    }

    for (Runnable way : ways) {
      String xid = coordinator.run(way);
      assertThat(contents()).isNotEqualTo(before);
      coordinator.rollBack(xid);
      assertThat(contents()).isEqualTo(before);
    }
  }

  @Test
  void aResultIsReplayedOnlyOnceItsGlobalTransactionHasCommitted() throws TransactionException {
    String undecided = coordinator.run(() -> once(session, "a"));
    coordinator.run(
        () -> assertThat(thrown(() -> once(session, "b"))).hasMessageContaining("lock"));
    coordinator.rollBack(undecided);
    assertThat(count("idempotent_key") + count("orders WHERE version > 0")).isZero();

    coordinator.commit(coordinator.run(() -> inTransaction(local -> once(local, "c"))));
    coordinator.rollBack(coordinator.run(() -> assertThat(once(session, "d")).isEqualTo("c1")));
    assertThat(once(session, "e")).isEqualTo("c1");

    expireKeys();
    coordinator.rollBack(coordinator.run(() -> assertThat(once(session, "f")).isEqualTo("f1")));
    db.execute("UPDATE idempotent_key SET expires_at = NULL");
    assertThat(once(session, "g")).isEqualTo("c1");
  }

  @Test
  void failedWorkLeavesNoUndoLogThatWouldBlockAGlobalRollback() throws TransactionException {
    List<Object> before = contents();

    coordinator.rollBack(
        coordinator.run(
            () ->
                inTransaction(
                    local -> {
                      assertThat(
                              thrown(
                                  () ->
                                      DedupKeys.of(local)
                                          .once(
                                              MAIL,
                                              () -> {
                                                once(local, "a");
                                                throw new IllegalStateException();
                                              })))
                          .isInstanceOf(IllegalStateException.class);
                      once(local, "b");
                    })));

    assertThat(contents()).isEqualTo(before);
  }

  @ParameterizedTest
  @MethodSource("writes")
  void rollingBackADuplicateKeepsTheFirst(Consumer<Orders> write) throws TransactionException {
    coordinator.commit(coordinator.run(() -> write.accept(orders)));
    List<Object> first = contents();

    String xid =
        coordinator.run(() -> inTransaction(local -> write.accept(local.getMapper(Orders.class))));
    assertThat(contents()).isEqualTo(first);
    coordinator.rollBack(xid);

    assertThat(contents()).isEqualTo(first);
  }

  @ParameterizedTest
  @MethodSource("writes")
  void anUndecidedWriteMakesNoDuplicate(Consumer<Orders> write) throws TransactionException {
    List<Object> before = contents();
    String undecided = coordinator.run(() -> write.accept(orders));

    coordinator.run(() -> assertWaitsForGlobalLock(() -> write.accept(orders)));
    RootContext.bindGlobalLockFlag();
    try {
      assertWaitsForGlobalLock(() -> write.accept(orders));
    } finally {
      RootContext.unbindGlobalLockFlag();
    }
    write.accept(orders); // Seata does not see this one, and it must not block the rollback.
    coordinator.rollBack(undecided);

    assertThat(contents()).isEqualTo(before);
  }

  @Test
  void aResendInTheSameGlobalTransactionGetsTheFirstId() throws TransactionException {
    List<Object> before = contents();
    List<Order> first = Order.many(3);
    List<Order> longer = Order.many(10);

    coordinator.rollBack(
        coordinator.run(
            () -> {
              orders.create(first.get(0));
              assertThat(orders.createAll(first)).isEqualTo(2);
              assertThat(orders.createAll(longer)).isEqualTo(7);
              assertThat(thrown(() -> orders.create(new Order("r0", 9))))
                  .isInstanceOf(KeyReusedException.class);
            }));

    assertThat(ids(longer).subList(0, 3)).doesNotContainNull().isEqualTo(ids(first));
    assertThat(contents()).isEqualTo(before);
  }

  @Test
  void aTakeoverIsUndone() throws TransactionException {
    orders.createDaily(new Order("r", 1));
    expireKeys();
    List<Object> before = contents();

    coordinator.rollBack(
        coordinator.run(
            () -> {
              assertThat(orders.createDaily(new Order("r", 2))).isOne();
              assertThat(orders.createDaily(new Order("r", 2))).isZero();
            }));

    assertThat(contents()).isEqualTo(before);
    coordinator.run(() -> assertThat(keys.purge()).isOne());
  }

  @Test
  void claimsAndReleasesAreUndone() throws TransactionException {
    Runnable claim =
        () -> inTransaction(local -> assertThat(DedupKeys.of(local).claim(MAIL)).isTrue());
    coordinator.rollBack(coordinator.run(claim));
    coordinator.commit(coordinator.run(claim));

    coordinator.rollBack(
        coordinator.run(
            () -> {
              assertThat(keys.release(MAIL)).isTrue();
              assertThat(keys.find(MAIL)).isEmpty();
            }));

    assertThat(keys.find(MAIL)).isPresent();
  }

  @Test
  void whatFollowsAFailedListIsUndone() throws TransactionException {
    orders.issue(new Order("r7", 70));
    List<Object> before = contents();
    List<Order> oneStale = new ArrayList<>(stored());
    oneStale.set(7, Order.of(8, 0, 9));

    String xid =
        coordinator.run(
            () ->
                inTransaction(
                    local -> {
                      Orders mapper = local.getMapper(Orders.class);
                      mapper.create(new Order("first", 1));
                      assertThat(thrown(() -> mapper.saveAll(oneStale)))
                          .isInstanceOf(StaleVersionException.class);
                      assertThat(thrown(() -> mapper.issueAll(Order.many(10))))
                          .isInstanceOf(SQLException.class);
                      assertThat(mapper.saveAll(stored())).isEqualTo(STORED);
                      assertThat(mapper.issueAll(Order.many(3))).isEqualTo(3);
                    }));
    assertThat(count("idempotent_key")).isEqualTo(5);
    coordinator.rollBack(xid);

    assertThat(contents()).isEqualTo(before);
  }

  @Test
  void aUniqueDuplicateLeavesTheTransactionUsable() throws TransactionException {
    orders.unique(new Order("r1", 1));
    List<Object> before = contents();

    coordinator.rollBack(
        coordinator.run(
            () ->
                inTransaction(
                    local -> {
                      Orders mapper = local.getMapper(Orders.class);
                      assertThat(thrown(() -> mapper.unique(new Order("r1", 2))))
                          .isInstanceOf(DuplicateRequestException.class);
                      assertThat(mapper.uniqueAll(Order.many(3))).isEqualTo(2);
                      assertThat(mapper.unique(new Order("new", 2))).isOne();
                    })));

    assertThat(contents()).isEqualTo(before);
  }

  @Test
  void anUpsertIsUndoneWhetherItInsertsOrOverwrites() throws TransactionException {
    orders.unique(new Order("old", 1));
    List<Object> before = contents();
    List<Order> both = List.of(new Order("old", 2), new Order("new", 3));

    String xid = coordinator.run(() -> both.forEach(orders::upsert));
    for (Order order : both) {
      assertThat(order.id)
          .isEqualTo(db.number("SELECT id FROM tickets WHERE amount = ?", order.amount));
    }
    coordinator.rollBack(xid);

    assertThat(contents()).isEqualTo(before);
  }

  @Test
  void whatSeataCannotUndoIsRefused() {
    List<Object> before = contents();

    coordinator.run(
        () -> {
          assertThat(thrown(orders::uniqueFromQuery))
              .isInstanceOf(InvalidGuardException.class)
              .hasMessageContainingAll("Orders.uniqueFromQuery", "Seata");
          assertThat(thrown(() -> orders.merge(new Order("r", 1))))
              .isInstanceOf(InvalidGuardException.class)
              .hasMessageContainingAll("Orders.merge", "Seata");
        });

    assertThat(contents()).isEqualTo(before);
  }

  @Test
  void theObjectKeepsItsVersionUnderAnyWrapper() throws TransactionException {
    for (DataSource source : List.of(proxy, new P6DataSource(proxy))) {
      Order order = Order.of(1, 50, 0);
      try (SqlSession wrapped = factory(source, "idempotent_key").openSession(true)) {
        coordinator.rollBack(coordinator.run(() -> wrapped.getMapper(Orders.class).save(order)));
      }

      assertThat(order.version).isZero();
      assertThat(count("orders WHERE id = 1 AND amount = 1 AND version = 0")).isOne();
    }
  }

  @Test
  void aDataSourceThatSeataDoesNotProxyIsLeftAlone() {
    Order order = Order.of(1, 50, 0);
    try (SqlSession plain = factory(db.dataSource(), "idempotent_key").openSession(true)) {
      coordinator.run(() -> plain.getMapper(Orders.class).save(order));
    }

    assertThat(order.version).isOne();
  }

  @Test
  void racingGlobalTransactionsWriteOnce() {
    Race.run(
        4,
        thread -> {
          try (SqlSession own = factory.openSession(true)) {
            Orders mapper = own.getMapper(Orders.class);
            for (int i = 0; i < 15; i++) {
              Order order = new Order("r" + i, 1);
              Order absent = new Order("a" + i, 1);
              for (Runnable write :
                  List.<Runnable>of(
                      () -> mapper.createDaily(order), () -> mapper.ifAbsent(absent))) {
                coordinator.commit(
                    coordinator.run(
                        () -> {
                          Throwable failure = thrown(write);
                          if (failure != null) {
                            assertThat(failure).hasMessageContaining("get lock failed");
                          }
                        }));
              }
            }
          }
        });

    assertThat(count("orders")).isEqualTo(STORED + 30);
  }

  private static void assertWaitsForGlobalLock(Runnable write) {
    assertThat(thrown(write)).hasMessageContaining("get lock failed");
  }

  private static List<Order> stored() {
    return IntStream.rangeClosed(1, STORED).mapToObj(id -> Order.of(id, -id, 0)).toList();
  }

  private List<Object> contents() {
    return List.of(
        db.rows("SELECT * FROM orders ORDER BY id"),
        db.rows("SELECT * FROM tickets ORDER BY id"),
        db.rows(
            "SELECT key_id, claim_id, expires_at, generated_key FROM idempotent_key ORDER BY key_id"));
  }
}
