package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.apache.ibatis.annotations.CacheNamespace;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** What a claim stores, and what it leaves when it fails half-way. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class ClaimTest extends Contract {
  private static final DedupKey A = DedupKey.of("s", "a");
  private static final DedupKey B = DedupKey.of("s", "b");

  private record Secret(int amount) {}

  private static final class Sealed {
    @SuppressWarnings("UnusedVariable") // The fingerprint reads it.
    private final Secret secret;

    Sealed(int amount) {
      secret = new Secret(amount);
    }
  }

  interface Sharded {
    @DedupInsert(scope = "s", key = "request", shardBy = "tenant")
    @Insert("INSERT INTO orders (amount, tenant_id) VALUES (1, #{tenant})")
    int create(@Param("request") String request, @Param("tenant") int tenant);
  }

  interface Odd {
    @DedupInsert(scope = "s", key = "requestId", onDuplicate = OnDuplicate.SKIP)
    @Select(Orders.INSERT + " RETURNING id")
    Long mappedAsASelect(Order order);

    @DedupInsert(scope = "s", key = "requestId")
    @Select(Orders.INSERT + " RETURNING id")
    long mappedAsASelectThatThrows(Order order);

    @DedupInsert(scope = "s", key = "requestId", onDuplicate = OnDuplicate.REPLAY)
    @Insert(Orders.INSERT)
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int withAFloatingId(Floating order);
  }

  static class Floating {
    Double id;
    String requestId = "a";
    int amount = 1;
  }

  private List<DedupKey> claim(DedupKey... keys) {
    try (SqlSession session = factory.openSession()) {
      List<DedupKey> won = DedupKeys.of(session).claimAll(List.of(keys));
      session.commit();
      return won;
    }
  }

  @Test
  void keysAreInsertedInOneOrderSoThatTwoCallersCannotDeadlock() {
    assumeTrue(setup.vendor() == Vendor.H2 || setup.vendor() == Vendor.POSTGRESQL);
    claim(B, DedupKey.of("r", "z"), A);

    String stored = setup.vendor() == Vendor.H2 ? "_ROWID_" : "ctid";
    assertThat(db.rows("SELECT key_scope, key_value FROM idempotent_key ORDER BY " + stored))
        .usingRecursiveComparison()
        .isEqualTo(db.rows("SELECT key_scope, key_value FROM idempotent_key ORDER BY 1, 2"));
  }

  @Test
  void fingerprintReadsPrivateFieldsAndPrivateRecords() {
    claim(A.fingerprint(new Sealed(1)));

    assertThat(claim(A.fingerprint(new Sealed(1)))).isEmpty();
    thrown(KeyReusedException.class, () -> claim(A.fingerprint(new Sealed(2))));
  }

  @Test
  void newOwnerOfAnExpiredKeyStoresItsOwnShard() {
    claim(A.ttl(Duration.ofMinutes(1)).shardBy(1));
    assertThat(db.rows("SELECT shard_value FROM idempotent_key")).containsExactly(List.of("1"));
    age(Duration.ofMinutes(1));

    write(Sharded.class, m -> m.create("a", 2));

    assertThat(db.rows("SELECT shard_value FROM idempotent_key")).containsExactly(List.of("2"));
  }

  @Test
  void claimThatCannotTellWhichKeysItWonStopsTheCommit() {
    assumeTrue(setup.vendor() != Vendor.H2, "H2 claims key by key, and so always knows");
    claim(A);
    try (SqlSession session = factory.openSession()) {
      spy.failNext("SELECT key_scope", new SQLException("read"));
      assertThatThrownBy(() -> DedupKeys.of(session).claimAll(List.of(A, B)))
          .hasRootCauseMessage("read");

      assertThatThrownBy(session::commit).hasMessageContaining("cannot commit");
    }
    assertOrdersAndKeys(0, 1);
  }

  @Test
  void failureToGiveAKeyBackIsAttachedToTheWritesOwn() {
    SQLException write = new SQLException("write");
    SQLException undo = new SQLException("undo");
    try (SqlSession session = factory.openSession()) {
      spy.failNext("INSERT INTO orders", write);
      spy.failNext("DELETE FROM idempotent_key", undo);

      assertThatThrownBy(() -> mapper(session, Orders.class).create(new Order("a", 1)))
          .hasRootCause(write);
    }
    assertThat(write.getSuppressed()).containsExactly(undo);
  }

  @Test
  void transactionEndsThoughMyBatisSawNoWriteInIt() {
    assumeReturning();
    try (SqlSession session = factory.openSession()) {
      Odd odd = mapper(session, Odd.class);
      odd.mappedAsASelect(new Order("rolled back", 1));
      session.rollback();
      odd.mappedAsASelect(new Order("committed", 2));
      session.commit();
      assertOrdersAndKeys(1, 1);

      thrown(
          DuplicateRequestException.class,
          () -> odd.mappedAsASelectThatThrows(new Order("committed", 2)));
      spy.seen.clear();
      odd.mappedAsASelect(new Order("left open", 3));
    }
    assertThat(spy.seen).contains("rollback");
    assertOrdersAndKeys(1, 1);
  }

  @Test
  void writeMappedAsASelectComesAfterWhatWaitsInTheBatch() {
    assumeReturning();
    try (SqlSession session = factory.openSession(ExecutorType.BATCH)) {
      mapper(session, Orders.class).create(new Order("first", 1));
      Odd odd = mapper(session, Odd.class);

      assertThat(odd.mappedAsASelect(new Order("second", 2))).isNotNull();
      assertThat(odd.mappedAsASelect(new Order("second", 2))).isNull();
      session.commit();
    }
    assertThat(db.rows("SELECT request_id FROM orders ORDER BY id"))
        .containsExactly(List.of("first"), List.of("second"));
  }

  private void assumeReturning() {
    assumeTrue(setup.vendor() == Vendor.POSTGRESQL || setup.vendor() == Vendor.MARIADB);
  }

  @Test
  void replayOfATypeThatCannotBeStoredIsRefusedBeforeAnythingIsSent() {
    assertRefused(() -> write(Odd.class, m -> m.withAFloatingId(new Floating())), "Double", "SKIP");

    assertThat(spy.seen).noneMatch(sql -> sql.startsWith("INSERT"));
  }

  @CacheNamespace
  interface Cached {
    @Select("SELECT COUNT(*) FROM orders")
    int count();

    @DedupInsert(scope = "create-order", key = "requestId", onDuplicate = OnDuplicate.SKIP)
    @Insert(Orders.INSERT)
    int create(Order order);
  }

  @Test
  void duplicateClearsACacheThatMissedTheFirstRequest() {
    assertThat(call(Cached.class, Cached::count)).isZero();
    write(Orders.class, m -> m.create(new Order("a", 1)));
    assertThat(call(Cached.class, Cached::count)).isZero();

    write(Cached.class, m -> m.create(new Order("a", 1)));

    assertThat(call(Cached.class, Cached::count)).isOne();
  }
}
