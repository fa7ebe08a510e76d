package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.util.Currency;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** What counts as the same request, and what is refused because it cannot be told. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class FingerprintTest extends Contract {

  interface Requests {
    String INSERT = "INSERT INTO orders (request_id, amount) VALUES (#{o.requestId}, #{o.amount})";

    @DedupInsert(scope = "typo", key = "requestId", fingerprint = "amuont")
    @Insert(Orders.INSERT)
    int mistyped(Map<String, Object> order);

    @DedupInsert(
        scope = "optional",
        key = "requestId",
        fingerprint = "tenant",
        onDuplicate = OnDuplicate.SKIP)
    @Insert(
        "<script>INSERT INTO orders (amount <if test='tenant != null'>, tenant_id</if>) VALUES (1 <if test='tenant != null'>, #{tenant}</if>)</script>")
    int optional(Map<String, Object> order);

    @DedupInsert(scope = "whole", key = "o.requestId", fingerprint = "o")
    @Insert(INSERT)
    @Options(useGeneratedKeys = true, keyProperty = "o.id", keyColumn = "id")
    int whole(@Param("o") Order order);

    @VersionGuarded
    @DedupInsert(scope = "save", key = "request", fingerprint = "a")
    @Update("UPDATE account SET point = #{a.point} WHERE id = #{a.id}")
    int save(@Param("request") String request, @Param("a") Account account);

    @DedupInsert(
        scope = "any",
        key = "key",
        fingerprint = "payload",
        onDuplicate = OnDuplicate.SKIP)
    @Insert("INSERT INTO orders (amount) VALUES (1)")
    int any(@Param("key") Object key, @Param("payload") Object payload);
  }

  interface TwoTypes {
    @DedupInsert(scope = "pay", key = "id")
    @Insert("INSERT INTO orders (amount) VALUES (1)")
    int byNumber(@Param("id") long id);

    @DedupInsert(scope = "pay", key = "id")
    @Insert("INSERT INTO orders (amount) VALUES (1)")
    int byText(@Param("id") String id);
  }

  interface NothingToReplay {
    @DedupInsert(scope = "replay", key = "requestId", onDuplicate = OnDuplicate.REPLAY)
    @Insert(Orders.INSERT)
    int create(Order order);
  }

  private int send(Object key, Object payload) {
    return write(Requests.class, m -> m.any(key, payload));
  }

  @Test
  void pathThatNeitherTheMapNorTheSqlHasIsRefused() {
    assertRefused(
        () -> write(Requests.class, m -> m.mistyped(Map.of("requestId", "a", "amount", 5))),
        "Requests.mistyped",
        "'amuont'");
    assertOrdersAndKeys(0, 0);
  }

  @Test
  void mapMayLeaveOutWhatTheSqlNames() {
    assertThat(write(Requests.class, m -> m.optional(Map.of("requestId", "a")))).isOne();
    assertThat(write(Requests.class, m -> m.optional(Map.of("requestId", "a")))).isZero();
    thrown(
        KeyReusedException.class,
        () -> write(Requests.class, m -> m.optional(Map.of("requestId", "a", "tenant", 1))));
  }

  @Test
  void sameObjectWithItsGeneratedKeyIsADuplicate() {
    Order order = new Order("a", 5);
    write(Requests.class, m -> m.whole(order));
    assertThat(order.id).isNotNull();

    thrown(DuplicateRequestException.class, () -> write(Requests.class, m -> m.whole(order)));
    thrown(
        DuplicateRequestException.class,
        () -> write(Requests.class, m -> m.whole(new Order("a", 5))));
    order.amount = 500;
    thrown(KeyReusedException.class, () -> write(Requests.class, m -> m.whole(order)));
  }

  @Test
  void sameObjectWithItsRaisedVersionIsADuplicate() {
    Account account = new Account(1, 5, 7L);
    write(Requests.class, m -> m.save("r", account));

    thrown(DuplicateRequestException.class, () -> write(Requests.class, m -> m.save("r", account)));
    assertThat(account.version).isEqualTo(8);
  }

  @Test
  void scopeWithTwoTypesOfKeyIsRefusedBeforeAnyCall() {
    assertRefused(
        () -> write(TwoTypes.class, m -> m.byNumber(42)),
        "scope 'pay'",
        "TwoTypes.byNumber",
        "TwoTypes.byText");
    assertOrdersAndKeys(0, 0);
  }

  @Test
  void numberAndItsTextAreRefusedWhereOnlyTheCallsShowThem() {
    assertThat(send(42L, 1)).isOne();
    assertThat(send("order-42", 1)).isOne();

    try (SqlSession session = factory.openSession()) {
      assertRefused(
          () -> DedupKeys.of(session).claim(DedupKey.of("any", "42")),
          "scope 'any'",
          "text in DedupKeys",
          "a number in Requests.any");
      assertThat(DedupKeys.of(session).claim(DedupKey.of("any", "order-43"))).isTrue();
    }
    assertOrdersAndKeys(2, 2);
  }

  @Test
  void replayWithNoKeyPropertyIsRefused() {
    assertRefused(
        () -> write(NothingToReplay.class, m -> m.create(new Order("a", 1))), "nothing to replay");
  }

  @Test
  void commonValueTypesAreCompared() {
    List<Object> values =
        List.of(
            Optional.of(1),
            Optional.of(2),
            Optional.empty(),
            OptionalLong.of(3),
            Currency.getInstance("EUR"),
            Currency.getInstance("CNY"),
            URI.create("urn:a"),
            URI.create("urn:b"),
            Locale.CHINA);
    for (int i = 0; i < values.size(); i++) {
      String key = "k" + i;
      Object other = values.get((i + 1) % values.size());
      assertThat(List.of(send(key, values.get(i)), send(key, values.get(i)))).containsExactly(1, 0);
      thrown(KeyReusedException.class, () -> send(key, other));
    }
  }

  @Test
  void lazyProxyEqualsTheObjectThatItStandsFor() {
    try (SqlSession session = factory.openSession(true)) {
      Accounts accounts = mapper(session, Accounts.class);
      BatchTest.Owner lazy = mapper(session, BatchTest.Lazy.class).owner();
      BatchTest.Owner plain = new BatchTest.Owner();
      plain.account = accounts.find(3);
      assertThat(lazy.getClass()).isNotEqualTo(plain.getClass());

      assertThat(List.of(send("k", lazy), send("k", plain))).containsExactly(1, 0);
      plain.account = accounts.find(2);
      thrown(KeyReusedException.class, () -> send("k", plain));
    }
  }
}
