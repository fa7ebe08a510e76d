package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.DuplicateRequestException.Duplicate;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.SelectKey;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** {@code @DedupInsert} with a key for each element. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#drivers")
class EachDedupTest extends Contract {
  private static final String INSERT =
      "INSERT INTO orders (request_id, amount) VALUES (#{requestId}, #{amount})";
  private static final String LOOP =
      "<script>INSERT INTO orders (request_id, amount) VALUES"
          + " <foreach collection='list' item='o' separator=','>(#{o.requestId}, #{o.amount})</foreach></script>";

  public static class Request {
    public Long id;
    public String requestId;
    public Integer amount = 10;
    public Long version = 7L;
  }

  interface Bulk {
    @DedupInsert(scope = "order", key = "requestId", fingerprint = "amount")
    @Insert(INSERT)
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int createAll(@Each List<Request> requests);

    @DedupInsert(scope = "order", key = "requestId", onDuplicate = OnDuplicate.SKIP)
    @Insert("INSERT INTO orders (request_id, amount) VALUES (#{requestId}, #{amount})")
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int createNew(@Each List<Request> requests);

    @DedupInsert(scope = "replayed", key = "requestId", onDuplicate = OnDuplicate.REPLAY)
    @Insert(INSERT)
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int createOrReplay(@Each List<Request> requests);

    @DedupInsert(scope = "order", key = "requestId", onDuplicate = OnDuplicate.SKIP)
    @Insert(LOOP)
    int loopOverNew(List<Request> requests);

    @DedupInsert(scope = "order", key = "list.requestId")
    @Insert(LOOP)
    int loopOverAll(@Param("list") Request[] requests, @Param("note") String note);

    @DedupInsert(scope = "pay", key = "requestId", onDuplicate = OnDuplicate.SKIP)
    @VersionGuarded
    @Update("UPDATE account SET point = point + #{amount} WHERE id = #{id}")
    int pay(@Each List<Request> requests);
  }

  interface Lines {
    String LINE = "INSERT INTO orders (request_id, amount) VALUES (#{requestId}, #{line.amount})";

    @DedupInsert(scope = "lines", key = "requestId", onDuplicate = OnDuplicate.SKIP)
    @Insert(LINE)
    int add(@Param("requestId") String requestId, @Each @Param("line") List<Request> lines);

    @DedupInsert(scope = "checked", key = "requestId", fingerprint = "line")
    @Insert(LINE)
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int addChecked(@Param("requestId") String requestId, @Each @Param("line") List<Request> lines);

    @DedupInsert(scope = "headed", key = "requestId", onDuplicate = OnDuplicate.SKIP)
    @Insert("INSERT INTO orders (amount) VALUES (#{n})")
    int addTo(@Param("head") Request head, @Each @Param("n") int[] amounts);

    @DedupInsert(scope = "replayed", key = "requestId", onDuplicate = OnDuplicate.REPLAY)
    @Insert(LINE)
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int replay(@Param("requestId") String requestId, @Each @Param("line") List<Request> lines);
  }

  interface Loops {
    String WITH_IDS =
        " INTO orders (id, request_id, amount) VALUES"
            + " <foreach collection='list' item='o' separator=','>(#{o.id}, #{o.requestId}, 1)</foreach>";

    @DedupInsert(scope = "order", key = "requestId", onDuplicate = OnDuplicate.REPLAY)
    @Insert(LOOP)
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int replay(List<Request> requests);

    @DedupInsert(scope = "order", key = "requestId")
    @Insert("<script>INSERT IGNORE" + WITH_IDS + "</script>")
    @Options(useGeneratedKeys = true, keyProperty = "id")
    int withIds(List<Request> requests);

    @DedupInsert(scope = "order", key = "requestId")
    @Insert(
        "<script>INSERT INTO orders (request_id, amount) SELECT * FROM (VALUES"
            + " <foreach collection='list' item='o' separator=','>(#{o.requestId}, CAST(#{o.amount} AS INT))</foreach>"
            + ") v (r, a) WHERE a > 0</script>")
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int leavingOut(List<Request> requests);
  }

  interface Keys {
    @Insert("INSERT INTO orders (id, request_id, amount) VALUES (#{id}, #{requestId}, #{amount})")
    @Options(useGeneratedKeys = true, keyProperty = "id")
    int withOwnIds(@Each List<Request> requests);

    @Insert("INSERT IGNORE INTO orders (id, request_id, amount) VALUES (#{id}, #{requestId}, 1)")
    @Options(useGeneratedKeys = true, keyProperty = "id")
    int ignoring(@Each List<Request> requests);

    @Insert("INSERT INTO account (id, name, point) VALUES (#{id}, #{requestId}, #{step})")
    @SelectKey(
        statement = "SELECT MAX(id) + 1 FROM account",
        keyProperty = "id",
        before = true,
        resultType = long.class)
    int selectingKeys(@Each @Param("r") List<Request> requests, @Param("step") int step);

    @Update("SET auto_increment_increment = #{step}")
    void step(int step);
  }

  private static List<Request> requests(String... keys) {
    List<Request> requests = new ArrayList<>();
    for (String key : keys) {
      Request request = new Request();
      request.requestId = key;
      requests.add(request);
    }
    return List.copyOf(requests);
  }

  private void assertIdsAreTheirRows(List<Request> requests) {
    for (Request request : requests) {
      assertThat(db.rows("SELECT request_id FROM orders WHERE id = ?", request.id))
          .containsExactly(List.of(request.requestId));
    }
  }

  @Test
  void generatedKeysLandOnTheirElements() {
    List<Request> requests = requests("e", "a", "d", "b", "c");

    assertThat(write(Bulk.class, bulk -> bulk.createAll(requests))).isEqualTo(5);

    assertIdsAreTheirRows(requests);
    assertOrdersAndKeys(5, 5);
  }

  @Test
  void skipWritesOnlyTheNewElements() {
    write(Bulk.class, bulk -> bulk.createNew(requests("b", "d")));
    List<Request> requests = requests("a", "b", "c", "a", "d", "e", "f");

    assertThat(write(Bulk.class, bulk -> bulk.createNew(requests))).isEqualTo(4);
    assertThat(write(Bulk.class, bulk -> bulk.createNew(requests("a", "b")))).isZero();

    assertIdsAreTheirRows(Stream.of(0, 2, 5, 6).map(requests::get).toList());
    assertThat(Stream.of(1, 3, 4).map(i -> requests.get(i).id)).containsOnlyNulls();
    assertOrdersAndKeys(6, 6);
  }

  @Test
  void throwListsTheDuplicatesAndKeepsNoKey() {
    write(Bulk.class, bulk -> bulk.createAll(requests("b", "d")));
    try (SqlSession session = factory.openSession()) {
      Bulk bulk = mapper(session, Bulk.class);
      bulk.createAll(requests("before"));

      assertThat(
              thrown(
                      DuplicateRequestException.class,
                      () -> bulk.createAll(requests("d", "a", "b", "c", "a")))
                  .duplicates())
          .extracting(Duplicate::index, Duplicate::key, each -> each.firstSeen() != null)
          .containsExactly(
              tuple(0, List.of("d"), true),
              tuple(2, List.of("b"), true),
              tuple(4, List.of("a"), false));

      assertThat(bulk.createAll(requests("a"))).isEqualTo(1);
      session.commit();
    }
    assertOrdersAndKeys(4, 4);
  }

  @Test
  void otherPayloadUnderAKnownKeyWritesNothing() {
    write(Bulk.class, bulk -> bulk.createAll(requests("b")));
    List<Request> requests = requests("a", "b", "c");
    requests.get(1).amount = 11;

    try (SqlSession session = factory.openSession()) {
      assertThat(
              thrown(
                      KeyReusedException.class,
                      () -> mapper(session, Bulk.class).createAll(requests))
                  .key())
          .containsExactly("b");
      session.commit();
    }
    assertOrdersAndKeys(1, 1);
  }

  @Test
  void failedRowFreesEveryKeyAndLeavesNoId() {
    List<Request> requests = requests("a", "b", "c", "d", "e");
    requests.get(3).amount = null;

    try (SqlSession session = factory.openSession()) {
      thrown(PersistenceException.class, () -> mapper(session, Bulk.class).createNew(requests));
      session.commit();
    }

    assertThat(requests).extracting(request -> request.id).containsOnlyNulls();
    assertOrdersAndKeys(0, 0);
  }

  @Test
  void replayGivesEachDuplicateItsFirstId() {
    write(Bulk.class, bulk -> bulk.createOrReplay(requests("a", "b", "c")));
    List<Request> again = requests("c", "x", "a", "y", "x");

    assertThat(write(Bulk.class, bulk -> bulk.createOrReplay(again))).isEqualTo(2);

    assertIdsAreTheirRows(again);
    assertOrdersAndKeys(5, 5);
  }

  @Test
  void expiredKeysAreWonBesideDuplicatesAndNewOnes() {
    write(Bulk.class, bulk -> bulk.createNew(requests("a", "b", "c")));
    db.update("UPDATE idempotent_key SET expires_at = 1");
    write(Bulk.class, bulk -> bulk.createNew(requests("b")));
    List<Request> requests = requests("a", "b", "c", "d");

    assertThat(write(Bulk.class, bulk -> bulk.createNew(requests))).isEqualTo(3);

    assertThat(requests)
        .extracting(each -> each.id == null)
        .containsExactly(false, true, false, false);
  }

  @Test
  void keyIsCheckedBeforeTheVersion() {
    Supplier<List<Request>> payments =
        () -> {
          List<Request> requests = requests("a", "b", "c");
          IntStream.range(0, 3).forEach(i -> requests.get(i).id = i + 1L);
          return requests;
        };
    write(Bulk.class, bulk -> bulk.pay(payments.get().subList(0, 1)));
    rivalWrites(3);

    assertThat(stale(() -> write(Bulk.class, bulk -> bulk.pay(payments.get()))).conflicts())
        .extracting(StaleVersionException.Conflict::index)
        .containsExactly(2);
    assertOrdersAndKeys(0, 1);

    List<Request> resent = payments.get().subList(0, 2);
    assertThat(write(Bulk.class, bulk -> bulk.pay(resent))).isEqualTo(1);
    assertThat(resent).extracting(request -> request.version).containsExactly(7L, 8L);
    assertAccount(1, 110, 8);
    assertAccount(2, 210, 8);
  }

  @Test
  void foreachInsertIsRenderedForTheNewElementsOnly() {
    assertThat(write(Bulk.class, bulk -> bulk.loopOverNew(requests("a", "b")))).isEqualTo(2);
    assertThat(write(Bulk.class, bulk -> bulk.loopOverNew(requests("b", "c", "c", "d"))))
        .isEqualTo(2);
    assertThat(write(Bulk.class, bulk -> bulk.loopOverNew(requests("a", "d")))).isZero();
    assertThat(write(Bulk.class, bulk -> bulk.loopOverNew(List.of()))).isZero();

    assertThat(db.rows("SELECT request_id FROM orders ORDER BY id"))
        .containsExactly(List.of("a"), List.of("b"), List.of("c"), List.of("d"));
  }

  @Test
  void foreachInsertListsItsDuplicates() {
    Request[] requests = requests("a", "b", "c").toArray(Request[]::new);
    write(Bulk.class, bulk -> bulk.loopOverAll(new Request[] {requests[1]}, "first"));

    assertThat(
            thrown(
                    DuplicateRequestException.class,
                    () -> write(Bulk.class, bulk -> bulk.loopOverAll(requests, "second")))
                .duplicates())
        .extracting(Duplicate::index)
        .containsExactly(1);
    assertOrdersAndKeys(1, 1);
  }

  @Test
  void selectKeySeesTheRowsBeforeIt() {
    List<Request> requests = requests("a", "b", "c");

    assertThat(write(Keys.class, keys -> keys.selectingKeys(requests, 1))).isEqualTo(3);

    assertThat(requests).extracting(request -> request.id).containsExactly(4L, 5L, 6L);
    assertThat(db.number("SELECT id FROM account WHERE name = 'c' AND point = 1")).isEqualTo(6);
  }

  @Test
  void generatedIdsMixWithGivenOnesAndIgnoredRows() {
    assumeTrue(setup.vendor().isMySqlFamily());
    List<Request> mixed = requests("a", "b", "c", "d", "e");
    mixed.get(1).id = 50_000L;
    mixed.get(3).id = 60_000L;
    write(Keys.class, keys -> keys.withOwnIds(mixed));
    assertIdsAreTheirRows(mixed);

    List<Request> ignored = requests("f", "g", "h", "i");
    ignored.get(1).id = 50_000L;
    assertThat(write(Keys.class, keys -> keys.ignoring(ignored))).isEqualTo(3);
    assertIdsAreTheirRows(List.of(ignored.get(0), ignored.get(2), ignored.get(3)));
  }

  @Test
  void generatedIdsFollowTheSessionsStep() {
    assumeTrue(setup.vendor().isMySqlFamily());
    List<Request> requests = requests("a", "b", "c", "d");

    try (SqlSession session = factory.openSession(true)) {
      mapper(session, Keys.class).step(5);
      try {
        mapper(session, Bulk.class).createAll(requests);
      } finally {
        mapper(session, Keys.class).step(1);
      }
    }

    assertThat(requests.get(1).id - requests.get(0).id).isEqualTo(5);
    assertIdsAreTheirRows(requests);
  }

  @Test
  @Tag("race")
  void racingListsWriteEachKeyOnce() {
    AtomicInteger written = new AtomicInteger();
    write(Bulk.class, bulk -> bulk.createNew(List.of()));

    Race.run(
        4,
        thread -> {
          List<String> keys = new ArrayList<>();
          IntStream.range(10 * thread, 10 * thread + 40).forEach(key -> keys.add("k" + key));
          Collections.shuffle(keys, new Random(thread));
          List<Request> requests = requests(keys.toArray(String[]::new));
          written.addAndGet(write(Bulk.class, bulk -> bulk.createNew(requests)));
          assertIdsAreTheirRows(requests.stream().filter(request -> request.id != null).toList());
        });

    assertThat(written).hasValue(70);
    assertOrdersAndKeys(70, 70);
  }

  @Test
  void keyThatReadsNothingOfTheElementCoversTheWholeCall() {
    assertThat(write(Lines.class, lines -> lines.add("r", requests("a", "b", "c")))).isEqualTo(3);
    assertThat(write(Lines.class, lines -> lines.add("r", requests("a", "b", "c")))).isZero();
    Request head = requests("h").get(0);
    assertThat(write(Lines.class, lines -> lines.addTo(head, new int[] {1, 2}))).isEqualTo(2);
    assertThat(write(Lines.class, lines -> lines.addTo(head, new int[] {1, 2}))).isZero();
    assertRefused(
        () -> write(Lines.class, lines -> lines.replay("r", requests("a"))),
        "Lines.replay",
        "SKIP");

    assertOrdersAndKeys(5, 2);
  }

  @Test
  void fingerprintOfAWholeCallCoversEveryElement() {
    List<Request> sent = requests("a", "b", "c");
    write(Lines.class, lines -> lines.addChecked("r", sent));

    for (List<Request> same : List.of(sent, requests("a", "b", "c"))) {
      assertThat(
              thrown(
                      DuplicateRequestException.class,
                      () -> write(Lines.class, lines -> lines.addChecked("r", same)))
                  .duplicates())
          .hasSize(1);
    }
    for (List<Request> other :
        List.of(requests("a", "b", "x"), requests("a", "b"), requests("a"))) {
      thrown(
          KeyReusedException.class,
          () -> write(Lines.class, lines -> lines.addChecked("r", other)));
    }
    assertOrdersAndKeys(3, 1);
  }

  @Test
  void foreachInsertGivesEveryElementItsId() {
    List<Request> first = requests("a", "b", "c");
    List<Request> second = requests("b", "d", "c", "e");

    write(Loops.class, loops -> loops.replay(first));
    write(Loops.class, loops -> loops.replay(second));

    assertIdsAreTheirRows(first);
    assertIdsAreTheirRows(second);
  }

  @Test
  void foreachInsertWhoseIdsCannotBeCountedIsRefused() {
    assumeTrue(setup.vendor().isMySqlFamily());
    List<Request> requests = requests("a", "b", "c");
    requests.get(1).id = 70_001L;
    assertRefused(
        () -> write(Loops.class, loops -> loops.withIds(requests)), "Loops.withIds", "@Each");
    assertOrdersAndKeys(0, 0);

    requests.get(0).id = 70_009L;
    requests.get(2).id = 70_005L;
    write(Loops.class, loops -> loops.withIds(requests));
    assertIdsAreTheirRows(requests);
  }

  @Test
  void foreachInsertThatLeavesARowOutGivesNoElementAnothersId() {
    assumeTrue(setup.vendor() == Vendor.POSTGRESQL);
    List<Request> requests = requests("a", "b", "c");
    requests.get(0).amount = 0;

    assertRefused(() -> write(Loops.class, loops -> loops.leavingOut(requests)), "@Each");

    assertThat(requests).extracting(request -> request.id).containsOnlyNulls();
    assertOrdersAndKeys(0, 0);
  }

  @Test
  void laterRollbackTakesBackTheGeneratedKeys() {
    List<Request> kept = requests("a", "b");
    List<Request> undone = requests("c", "d");

    try (SqlSession session = factory.openSession()) {
      mapper(session, Bulk.class).createAll(kept);
      session.commit();
      mapper(session, Bulk.class).createAll(undone);
      session.rollback();
    }

    assertIdsAreTheirRows(kept);
    assertThat(undone).extracting(request -> request.id).containsOnlyNulls();
  }
}
