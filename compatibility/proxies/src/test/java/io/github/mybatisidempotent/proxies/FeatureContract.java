package io.github.mybatisidempotent.proxies;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.DedupKey;
import io.github.mybatisidempotent.DedupKeys;
import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.KeyReusedException;
import io.github.mybatisidempotent.RowCountException;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.junit.jupiter.api.Test;

/** Each kind of SQL that the plugin sends, which has to pass the proxy. */
abstract class FeatureContract extends OnProxy {
  FeatureContract(Vendor vendor) {
    super(vendor);
  }

  @Test
  void aWrongCountWritesNothingAndAnUnchangedRowCounts() {
    inTransaction(
        local -> {
          Orders own = local.getMapper(Orders.class);
          assertThat(thrown(() -> own.levelTwo("r", 18))).isInstanceOf(RowCountException.class);
          assertThat(thrown(() -> own.takeAll(List.of(Order.of(1, 1, 0), Order.of(2, 3, 0)))))
              .isInstanceOf(RowCountException.class);
          assertThat(own.levelTwo("r", 19)).isEqualTo(2);
          assertThat(own.takeAll(List.of(Order.of(1, 0, 0), Order.of(2, 0, 0)))).isEqualTo(2);
        });

    assertThat(count("orders WHERE amount <> id")).isOne();
    assertThat(orders.tryOnce(99)).isZero();
    assertThat(thrown(() -> orders.tryOnce(99))).isInstanceOf(RowCountException.class);
  }

  interface Plain {
    @Insert("INSERT INTO orders (id, code, amount) VALUES (#{id}, #{code}, #{amount})")
    int insert(Order order);

    @Update("UPDATE orders SET amount = #{amount} WHERE id = #{id}")
    int save(Order order);

    @Update("UPDATE orders o SET amount = 0 WHERE o.id = #{id}")
    int clear(long id);
  }

  @Test
  void aDeclaredTableNeedsNoAnnotation() {
    Configuration configuration = new Configuration(factory.getConfiguration().getEnvironment());
    configuration.addInterceptor(IdempotentInterceptor.builder().versionedTables("orders").build());
    configuration.addMapper(Plain.class);
    Order order = Order.of(50, 5, 3);

    try (SqlSession own = new SqlSessionFactoryBuilder().build(configuration).openSession(true)) {
      Plain plain = own.getMapper(Plain.class);
      assertThat(plain.insert(order) + plain.save(order) + plain.clear(50)).isEqualTo(3);
      assertThat(thrown(() -> plain.save(order))).isInstanceOf(StaleVersionException.class);
    }

    assertThat(order.version).isEqualTo(4);
    assertThat(count("orders WHERE amount = 0 AND version = 5")).isOne();
  }

  interface Tickets {
    @Update("UPDATE tickets SET amount = 0")
    int clear();
  }

  /** Only a statement that updates another table makes the plugin look for views. */
  @Test
  void theCatalogIsAskedForOtherNames() {
    Configuration configuration = factory(proxy, "idempotent_key").getConfiguration();
    configuration.addMapper(Tickets.class);
    try (SqlSession own = new SqlSessionFactoryBuilder().build(configuration).openSession()) {
      assertThat(own.getMapper(Orders.class).save(Order.of(1, 5, 0))).isOne();
    }
  }

  @Test
  void aRunOfResendsEndsWithANewKey() {
    List<Boolean> won = new ArrayList<>();
    for (int key : List.of(1, 1, 1, 2)) {
      inTransaction(local -> won.add(DedupKeys.of(local).claim(DedupKey.of("run", key))));
    }
    assertThat(won).containsExactly(true, false, false, true);
  }

  @Test
  void aStaleSaveIsToldTheRowsVersion() {
    Order order = Order.of(1, 5, 0);

    assertThat(orders.save(order)).isOne();
    assertThat(orders.add(1)).isOne();

    assertThat(thrown(() -> orders.save(order)))
        .isInstanceOfSatisfying(
            StaleVersionException.class, stale -> assertThat(stale.actualVersion()).hasValue(2));
    assertThat(count("orders WHERE id = 1 AND amount = 6 AND version = 2")).isOne();
  }

  @Test
  void aResultIsStoredReplayedTakenOverAndPurged() {
    assertThat(List.of(once(session, "a"), once(session, "b"))).containsOnly("a1");
    inTransaction(local -> assertThat(once(local, "c")).isEqualTo("a1"));
    expireKeys();
    assertThat(List.of(once(session, "d"), once(session, "e"))).containsOnly("d1");
    expireKeys();

    assertThat(keys.purge()).isOne();
    assertThat(count("orders WHERE id = 1 AND version = 2")).isOne();
  }

  @Test
  void aGuardOfSeveralRowsChecksThemAll() {
    orders.add(18);

    assertThat(thrown(() -> orders.clear(17, 0))).isInstanceOf(StaleVersionException.class);
    assertThat(count("orders WHERE amount = 0")).isZero();
    assertThat(orders.clear(19, 0)).isOne();
  }

  @Test
  void handWrittenChecksAreLeftOutOfTheSelect() {
    assertThat(orders.clearAll(0)).isEqualTo(STORED);

    assertThat(thrown(() -> orders.checkedTwice(Order.of(1, 0, 0))))
        .isInstanceOfSatisfying(
            StaleVersionException.class, stale -> assertThat(stale.actualVersion()).hasValue(1));
  }

  @Test
  void aClashOnAnotherIndexIsLookedInto() {
    Order other = Order.of(500, 1, 0);
    assertThat(orders.uniqueWithId(other)).isOne();
    assertThat(orders.uniqueWithId(other)).isZero();
    other.code = "other";

    assertThat(thrown(() -> orders.uniqueWithId(other))).hasMessageContaining("uplicate");
  }

  @Test
  void datesAndDecimalsAreComparedAsStored() {
    LocalDateTime time = LocalDateTime.of(2026, 1, 2, 3, 4, 5, 123_456_000);
    BigDecimal price = new BigDecimal("1.005");

    assertThat(orders.typed(time.toLocalDate(), time, price, 1)).isOne();
    assertThat(orders.typed(time.toLocalDate(), time, price, 1)).isZero();
  }

  @Test
  void aResendGetsTheFirstId() {
    Order first = new Order("r", 1);
    Order resent = new Order("r", 1);

    orders.create(first);
    orders.create(resent);

    assertThat(List.of(first.id, resent.id))
        .containsOnly(db.number("SELECT id FROM orders WHERE code = 'r'"));
    assertThat(thrown(() -> orders.create(new Order("r", 2))))
        .isInstanceOf(KeyReusedException.class);
  }

  @Test
  void anExpiredKeyIsTakenOverOrPurged() {
    assertThat(orders.createDaily(new Order("r", 1))).isOne();
    assertThat(orders.createDaily(new Order("r", 1))).isZero();
    orders.createDaily(new Order("other", 1));
    expireKeys();

    assertThat(orders.createDaily(new Order("r", 1))).isOne();
    assertThat(keys.purge()).isOne();
    assertThat(count("idempotent_key")).isOne();
  }

  @Test
  void keysAreClaimedFoundAndReleased() {
    DedupKey key = DedupKey.of("mail", 7);
    inTransaction(local -> assertThat(DedupKeys.of(local).claim(key)).isTrue());

    assertThat(keys.find(key)).isPresent();
    assertThat(keys.release(key)).isTrue();
    assertThat(keys.find(key)).isEmpty();
  }

  @Test
  void aFailedWriteGivesItsKeyBack() {
    orders.issue(new Order("taken", 1));

    inTransaction(
        local -> {
          Orders mapper = local.getMapper(Orders.class);
          assertThat(
                  thrown(
                      () -> mapper.issueAll(List.of(new Order("new", 2), new Order("taken", 3)))))
              .isInstanceOf(SQLException.class)
              .hasMessageContaining("uplicate");
          assertThat(mapper.issue(new Order("new", 2))).isOne();
        });

    assertThat(List.of(count("tickets"), count("idempotent_key"))).containsOnly(2L);
  }

  @Test
  void listsAreInsertedOnce() {
    List<Order> first = Order.many(30);
    List<Order> resent = Order.many(60);

    assertThat(orders.createAll(first)).isEqualTo(30);
    assertThat(orders.createAll(resent)).isEqualTo(30);
    assertThat(ids(resent)).startsWith(ids(first).toArray(Long[]::new)).doesNotHaveDuplicates();
    assertThat(orders.createInLoop(Order.many(2))).isEqualTo(2);
    assertThat(orders.createInLoop(Order.many(3))).isOne();
    assertThat(count("orders")).isEqualTo(STORED + 63);
  }

  @Test
  void listsAreSavedAndDeletedWholeOrNotAtAll() {
    List<Order> all =
        IntStream.rangeClosed(1, STORED).mapToObj(id -> Order.of(id, -id, 0)).toList();
    List<Order> oneStale = new ArrayList<>(all);
    oneStale.set(7, Order.of(8, 0, 9));

    inTransaction(
        local -> {
          Orders mapper = local.getMapper(Orders.class);
          assertThat(thrown(() -> mapper.saveAll(oneStale)))
              .isInstanceOf(StaleVersionException.class);
          assertThat(mapper.saveAll(all)).isEqualTo(STORED);
        });

    assertThat(count("orders WHERE amount = -id AND version = 1")).isEqualTo(STORED);
    assertThat(orders.removeAll(all)).isEqualTo(STORED);
  }

  @Test
  void aBatchIsCheckedAtItsFlush() {
    try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
      batch.getMapper(Orders.class).save(Order.of(1, 0, 0));
      batch.getMapper(Orders.class).save(Order.of(2, 0, 9));

      assertThat(thrown(batch::commit)).isInstanceOf(StaleVersionException.class);
    }
    assertThat(count("orders WHERE amount = 0")).isZero();
  }

  @Test
  void uniqueInsertsMeetTheirIndex() {
    Order changed = new Order("r1", 50);

    assertThat(orders.unique(new Order("r1", 1))).isOne();
    assertThat(thrown(() -> orders.unique(new Order("r1", 2))))
        .isInstanceOf(DuplicateRequestException.class);
    assertThat(orders.uniqueAll(Order.many(3))).isEqualTo(2);
    orders.upsert(changed);

    assertThat(changed.id).isEqualTo(db.number("SELECT id FROM tickets WHERE amount = 50"));
    assertThat(count("tickets")).isEqualTo(3);
  }

  @Test
  void aRowIsInsertedWhileNoneMatches() {
    assertThat(orders.ifAbsent(new Order("r", 1))).isOne();
    inTransaction(
        local -> assertThat(local.getMapper(Orders.class).ifAbsent(new Order("r", 1))).isZero());
    db.execute("UPDATE orders SET amount = 0 WHERE code = 'r'");

    inTransaction(
        local -> assertThat(local.getMapper(Orders.class).ifAbsent(new Order("r", 1))).isOne());
  }

  @Test
  void racingResendsWriteOnce() {
    Race.run(
        4,
        thread -> {
          try (SqlSession own = factory.openSession(true)) {
            for (int i = 1; i <= 10; i++) {
              own.getMapper(Orders.class).createDaily(new Order("r" + i, i));
              own.getMapper(Orders.class).ifAbsent(new Order("a" + i, i));
            }
          }
        });

    assertThat(count("orders")).isEqualTo(STORED + 20);
  }

  @Test
  void groupsAddToOneRow() {
    Race.run(
        8,
        thread -> {
          try (SqlSession own = factory.openSession(true)) {
            for (int i = 0; i < 10; i++) {
              assertThat(own.getMapper(Orders.class).addInGroups(1)).isEqualTo(1);
            }
          }
        });

    assertThat(db.number("SELECT amount FROM orders WHERE id = 1")).isEqualTo(81);
  }
}
