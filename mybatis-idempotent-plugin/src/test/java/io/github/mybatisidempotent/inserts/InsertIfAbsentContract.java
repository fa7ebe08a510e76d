package io.github.mybatisidempotent.inserts;

import static io.github.mybatisidempotent.fixtures.Vendor.H2;
import static io.github.mybatisidempotent.fixtures.Vendor.MARIADB;
import static io.github.mybatisidempotent.fixtures.Vendor.MYSQL;
import static io.github.mybatisidempotent.fixtures.Vendor.POSTGRESQL;
import static org.apache.ibatis.session.TransactionIsolationLevel.READ_COMMITTED;
import static org.apache.ibatis.session.TransactionIsolationLevel.REPEATABLE_READ;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.math.BigDecimal;
import java.sql.Date;
import java.sql.Timestamp;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.ibatis.session.AutoMappingBehavior;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.TransactionIsolationLevel;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What {@code @InsertIfAbsent} does on every database. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class InsertIfAbsentContract {
  private static final int KEYS = 8;

  private final Vendor vendor;
  private final String[] options;
  private final AtomicInteger retries = new AtomicInteger();
  private TestDatabase db;
  private Mappers mappers;
  private int tables;

  InsertIfAbsentContract(Vendor vendor, String... options) {
    this.vendor = vendor;
    this.options = options;
  }

  static Stream<TransactionIsolationLevel> levels() {
    return Stream.of(READ_COMMITTED, REPEATABLE_READ);
  }

  @BeforeAll
  void createTables() {
    db = TestDatabase.create(vendor, options);
    db.runScript(vendor.schemaResource());
    db.execute(
        "CREATE TABLE request (id " + vendor.identity() + ", student INT, teacher INT, state INT)",
        "CREATE INDEX by_pair ON request (student, teacher)");
    mappers = new Mappers(db, Requests.class, Requests.Others.class);
  }

  @AfterAll
  void dropDatabase() {
    if (db != null) {
      db.close();
    }
  }

  @BeforeEach
  void empty() {
    db.execute("DELETE FROM request", "DELETE FROM idempotent_lock");
    retries.set(0);
  }

  @ParameterizedTest
  @MethodSource("levels")
  void allowsOneOpenRowAndAnyNumberOfClosedOnes(TransactionIsolationLevel level) {
    for (int round = 0; round < 3; round++) {
      mappers.retrying(
          Requests.class,
          level,
          retries,
          m -> {
            m.close(1);
            assertThat(m.add(1, 2)).isOne();
            DuplicateRequestException e =
                catchThrowableOfType(DuplicateRequestException.class, () -> m.add(1, 2));
            assertThat(e).hasMessageStartingWith("Requests.add:");
            assertThat(e.key()).containsExactly(1, 2);
            assertThat(m.offer(1, 2)).isZero();
            return m.add(1, 3);
          });
    }
    assertThat(retries).hasValue(0);
    assertThat(db.number("SELECT COUNT(*) FROM request")).isEqualTo(6);
    assertThat(openRows()).isEqualTo(2);
  }

  @ParameterizedTest
  @MethodSource("levels")
  void deletedRowCanBeInsertedAgain(TransactionIsolationLevel level) {
    offer(1);
    offer(2);
    db.update("DELETE FROM request WHERE student = 1");
    try (SqlSession session = mappers.factory.openSession(level)) {
      assertThat(session.getMapper(Requests.class).add(1, 7)).isOne();
    }
  }

  @Test
  void deletedRowDoesNotHideANewOne() {
    offer(2);
    try (SqlSession session = mappers.factory.openSession(REPEATABLE_READ)) {
      Requests m = session.getMapper(Requests.class);
      m.count();
      db.update("DELETE FROM request");
      offer(1);
      assertThatThrownBy(() -> m.add(1, 7))
          .matches(e -> e instanceof DuplicateRequestException || Mappers.isRetryable(e));
    }
  }

  @Test
  void otherRulesAndOtherTablesDoNotWidenTheLock() {
    Mappers all = new Mappers(db, Requests.class, Requests.Unrelated.class);
    all.commit(Requests.class, m -> IntStream.range(0, 3).forEach(student -> m.add(student, 7)));
    // One key with the state and one without, and none that the calls share.
    assertThat(db.number("SELECT COUNT(*) FROM idempotent_lock WHERE slot >= 0")).isEqualTo(6);
  }

  @Test
  void textIsHashedAsAnArrayOfItWouldBe() {
    assumeTrue(vendor == POSTGRESQL);
    assumeTrue(db.number("SELECT current_setting('server_version_num')::int") >= 130_000);

    for (String type : List.of("text", "varchar", "bpchar")) {
      String value = "CAST('Maß ' AS " + type + ")";
      String hash = type.equals("bpchar") ? "hashbpcharextended" : "hashtextextended";
      assertThat(db.number("SELECT 31 + " + hash + "(" + value + ", 0)"))
          .isEqualTo(db.number("SELECT hash_array_extended(ARRAY[" + value + "], 0)"));
    }
  }

  @Test
  void slotsAreAStoredFormat() {
    offer(1);
    assertThat(db.rows("SELECT slot FROM idempotent_lock WHERE slot >= 0 ORDER BY slot").toString())
        .isEqualTo(
            switch (vendor) {
              case MYSQL, MARIADB -> "[[4315513], [4604490]]";
              case POSTGRESQL -> "[[12058741], [16258689]]";
              case H2 -> "[[2338333], [4562554]]";
            });
  }

  @Test
  void mappingSettingsCannotHideAMatch() {
    Mappers strict = new Mappers(db, Requests.class);
    strict.configuration.setUseColumnLabel(false);
    strict.configuration.setAutoMappingBehavior(AutoMappingBehavior.NONE);
    int rows =
        strict.retrying(
            Requests.class, REPEATABLE_READ, retries, m -> m.offer(1, 7) + m.offer(1, 7));
    assertThat(rows).isOne();
  }

  @Test
  void duplicateStopsNoNeighbour() {
    offer(2);
    try (SqlSession session = mappers.factory.openSession(REPEATABLE_READ)) {
      assertThat(session.getMapper(Requests.class).offer(2, 7)).isZero();
      Race.run(2, thread -> assertThat(offer(1 + 2 * thread)).isOne());
    }
  }

  @Test
  void whereBindsThroughTypeHandlers() {
    assertSameLock("VARCHAR(20)", TimeUnit.DAYS, "DAYS");
  }

  @Test
  void rollbackFreesTheKey() {
    try (SqlSession session = mappers.factory.openSession(false)) {
      session.getMapper(Requests.class).add(1, 2);
    }
    assertThat(offer(1)).isOne();
  }

  @Test
  void nullThatCouldNeverMatchIsRefused() {
    assertThatThrownBy(() -> offer(null))
        .isInstanceOf(InvalidGuardException.class)
        .hasMessageContaining("with NULL");
    assertThat(openRows()).isZero();
  }

  @Test
  void missingLockTableIsExplained() {
    db.execute("DROP TABLE idempotent_lock");
    Throwable e = catchThrowable(() -> offer(1));
    db.runScript(vendor.schemaResource());
    assertThat(e)
        .isInstanceOf(InvalidGuardException.class)
        .hasMessageContaining(vendor.schemaResource());
  }

  @ParameterizedTest
  @MethodSource("levels")
  void racersThatHaveReadLeaveOneRowForEachKey(TransactionIsolationLevel level) {
    // Each configuration knows only its own wording, as two applications would.
    Mappers other = new Mappers(db, Requests.Reworded.class);
    race(
        (thread, key) -> {
          if (thread % 2 == 0) {
            return mappers.retrying(
                Requests.class, level, retries, m -> m.count() < 0 ? 0 : m.offer(key, 7));
          }
          return other.retrying(Requests.Reworded.class, level, retries, m -> m.offer(key, 7));
        });
    if (level == READ_COMMITTED || vendor.isMySqlFamily()) {
      assertThat(retries).hasValue(0);
    }
  }

  @Test
  void racersInAutocommitLeaveOneRowForEachKey() {
    race((thread, key) -> offer(key));
  }

  @ParameterizedTest
  @MethodSource("levels")
  void coarseWordingsExcludeFineOnes(TransactionIsolationLevel level) {
    Mappers all = new Mappers(db, Requests.class, Requests.Coarse.class);
    race(
        (thread, key) ->
            switch (thread % 3) {
              case 0 -> all.retrying(Requests.class, level, retries, m -> m.offer(key, 7));
              case 1 -> all.retrying(Requests.Coarse.class, level, retries, m -> m.byRange(key, 7));
              default -> all.retrying(Requests.Coarse.class, level, retries, m -> m.byOr(key, 7));
            });
  }

  @Test
  void rowCommittedAfterTheSnapshotIsNotMissed() {
    try (SqlSession session = mappers.factory.openSession(REPEATABLE_READ)) {
      Requests m = session.getMapper(Requests.class);
      m.count();
      offer(1);
      if (vendor.isMySqlFamily()) {
        assertThat(List.of(m.offer(1, 7), m.offer(1, 7))).containsExactly(0, 0);
        session.commit();
      } else {
        assertThatThrownBy(() -> m.offer(1, 7)).matches(Mappers::isRetryable);
      }
    }
    assertThat(openRows()).isOne();
  }

  @Test
  void ownInsertDoesNotHideThatTheSnapshotIsBehind() {
    assumeTrue(vendor.isMySqlFamily());
    Mappers coarse = new Mappers(db, Requests.class, Requests.Coarse.class);
    try (SqlSession session = coarse.factory.openSession(REPEATABLE_READ)) {
      session.getMapper(Requests.class).count();
      coarse.call(Requests.Coarse.class, m -> m.byOr(1, 7));
      Requests.Coarse m = session.getMapper(Requests.Coarse.class);
      assertThat(List.of(m.byOr(2, 7), m.byOr(1, 7))).containsExactly(1, 0);
    }
  }

  @Test
  void rowClosedAfterTheSnapshotIsNoDuplicate() {
    offer(1);
    try (SqlSession session = mappers.factory.openSession(REPEATABLE_READ)) {
      Requests m = session.getMapper(Requests.class);
      m.count();
      db.update("UPDATE request SET state = 1");
      if (vendor.isMySqlFamily()) {
        assertThat(m.offer(1, 7)).isOne();
      } else {
        assertThatThrownBy(() -> m.offer(1, 7)).matches(Mappers::isRetryable);
      }
    }
  }

  @ParameterizedTest
  @MethodSource("levels")
  void neighbouringKeysNeitherWaitNorDeadlock(TransactionIsolationLevel level) {
    // InnoDB turns a lock on a deleted row into a gap lock when it purges that row.
    db.execute("TRUNCATE TABLE request", "TRUNCATE TABLE idempotent_lock");
    // No transaction ends until all sixteen have inserted, so one that waited would break the
    // barrier.
    CyclicBarrier together = new CyclicBarrier(16);
    for (int firstThenReopened = 0; firstThenReopened < 2; firstThenReopened++) {
      db.update("UPDATE request SET state = 1");
      Race.run(
          16,
          thread -> {
            try (SqlSession session = mappers.factory.openSession(level)) {
              Requests m = session.getMapper(Requests.class);
              m.count();
              for (int key = thread; key < 48; key += 16) {
                m.add(key, 7);
                together.await();
                Race.progress();
              }
              session.commit();
            }
          });
      assertThat(openRows()).isEqualTo(48);
    }
  }

  @Test
  void valuesThatTheColumnTakesAsEqualShareALock() {
    assertSameLock("DECIMAL(8,2)", 1, new BigDecimal("1.0"), 1.0d);
    assertSameLock("BIGINT", 9007199254740993L, new BigDecimal("9007199254740993.00"));
    assertSameLock("DOUBLE PRECISION", 0.0d, -0.0d, 0);
    assertSameLock("DATE", LocalDate.of(2024, 2, 29), Date.valueOf("2024-02-29"));
    assertSameLock(
        "TIMESTAMP(3)",
        LocalDateTime.of(2024, 2, 29, 1, 2),
        Timestamp.valueOf("2024-02-29 01:02:00"));
    assertSameLock("BOOLEAN", true, true);
    assertSameLock("VARCHAR(9)", "", "");
    assertSameLock(
        vendor == POSTGRESQL ? "BYTEA" : "VARBINARY(9)", new byte[] {-1}, new byte[] {-1});
    switch (vendor) {
      case MYSQL, MARIADB -> {
        assertSameLock("VARCHAR(9) COLLATE utf8mb4_unicode_ci", "Maß", "mass ", "MÄSS\u00a0");
        assertSameLock("VARCHAR(9) COLLATE utf8mb4_bin", "a", "a  ");
        assertSameLock("TEXT CHARACTER SET latin1", "É", "e ");
        assertSameLock("VARCHAR(9) CHARACTER SET utf8mb3", "É", "e ");
        assertSameLock("VARCHAR(9)", 1, new BigDecimal("1.0"));
        assertSameLock("INT", 1, "01");
        assertSameLock("ENUM('a', 'b')", "a", "A", 1);
        if (vendor == MYSQL && !db.isMySql5()) {
          assertSameLock("VARCHAR(9) COLLATE utf8mb4_0900_ai_ci", "é", "E", "e\u0301");
        } else if (vendor != MYSQL) {
          assertSameLock("VARCHAR(9) COLLATE utf8mb4_uca1400_as_cs", "é", "e\u0301 ");
        }
      }
      case POSTGRESQL -> {
        db.execute("CREATE EXTENSION citext", "CREATE DOMAIN code AS CHAR(5)");
        if (db.number("SELECT COUNT(*) FROM pg_collation WHERE collprovider = 'i'") > 0) {
          db.execute(
              "CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false)");
          assertSameLock("TEXT COLLATE loose", "é", "E", "e\u0301");
        }
        assertSameLock("code", "a", "a  ");
        assertSameLock("citext", "a", "a");
      }
      case H2 -> {
        assertSameLock("VARCHAR_IGNORECASE(9)", "i", "I", "İ");
        assertSameLock("CHAR(5)", "a", "a  ");
      }
    }
  }

  @Test
  void uuidsShareALockWhateverTheirCase() {
    assumeTrue(vendor != MYSQL);
    db.execute("CREATE TABLE device (code UUID)");
    String code = new UUID(0xabcL, 0xdefL).toString();
    for (String written :
        List.of(code, code.toUpperCase(Locale.ROOT), UUID.randomUUID().toString())) {
      db.execute("DELETE FROM device");
      mappers.call(Requests.Others.class, m -> m.offerDevice(written));
    }
    assertThat(db.number("SELECT COUNT(*) FROM idempotent_lock WHERE slot >= 0")).isEqualTo(2);
  }

  @Test
  void oneWaiterWinsWhenTheFirstRollsBack() {
    AtomicInteger written = new AtomicInteger();
    mappers.raceAgainstRollback(Requests.class, m -> written.addAndGet(m.offer(1, 7)));
    assertThat(written).hasValue(2);
    assertThat(openRows()).isOne();
  }

  @Test
  void differentTextsAndLargeNumbersGetLocksOfTheirOwn() {
    assertThat(locksTakenBy("VARCHAR(9)", "a", "b", "ab")).isEqualTo(3);
    assertThat(locksTakenBy("BIGINT", 9007199254740992L, 9007199254740993L)).isEqualTo(2);
  }

  @Test
  void keyOfTheInsertedRowIsLockedToo() {
    db.execute("CREATE TABLE pair (a INT, b INT)");
    CyclicBarrier together = new CyclicBarrier(2);
    Race.run(
        2,
        thread -> {
          for (int i = 0; i < 20; i++) {
            int key = 2 * i;
            together.await();
            mappers.commit(
                Requests.Others.class, m -> m.unlessReversed(key + thread, key + 1 - thread));
            Race.progress();
          }
        });
    assertThat(db.number("SELECT COUNT(*) FROM pair")).isEqualTo(20);
  }

  @Test
  void tenantPluginScopesTheCheckAndOnlyNewRowsGetKeys() {
    db.execute(
        "CREATE TABLE tenant_person (id " + vendor.identity() + ", tenant INT, email VARCHAR(9))");
    TenantPlugin plugin = new TenantPlugin();
    Mappers tenants = new Mappers(db, Requests.Others.class);
    tenants.configuration.addInterceptor(plugin);
    List<Long> ids = new ArrayList<>();
    for (int tenant : new int[] {1, 2, 1, 2}) {
      plugin.tenant = tenant;
      Member ann = new Member("ann", null, null);
      tenants.commit(Requests.Others.class, m -> m.offerPerson(ann));
      ids.add(ann.id);
    }
    assertThat(ids).containsExactly(1L, 2L, null, null);
  }

  @Test
  void batchSessionRunsItAtOnce() {
    try (SqlSession session = mappers.factory.openSession(ExecutorType.BATCH)) {
      Requests m = session.getMapper(Requests.class);
      assertThat(List.of(m.offer(1, 7), m.offer(1, 7))).containsExactly(1, 0);
      m.close(1);
      assertThat(m.offer(1, 7)).isOne();
      session.commit();
    }
    assertThat(db.number("SELECT COUNT(*) FROM request")).isEqualTo(2);
  }

  private interface Attempt {
    int insert(int thread, int key);
  }

  private void race(Attempt attempt) {
    AtomicInteger written = new AtomicInteger();
    CyclicBarrier together = new CyclicBarrier(16);
    Race.run(
        16,
        thread -> {
          for (int key = 0; key < KEYS; key++) {
            together.await();
            written.addAndGet(attempt.insert(thread, key));
            Race.progress();
          }
        });
    assertThat(written).hasValue(KEYS);
    assertThat(openRows()).isEqualTo(KEYS);
  }

  private void assertSameLock(String type, Object... values) {
    assertThat(locksTakenBy(type, values)).as(type).isOne();
  }

  /** Inserts each value into an empty table, so that each call has to take its lock. */
  private long locksTakenBy(String type, Object... values) {
    String table = "typed" + tables++;
    db.execute("CREATE TABLE " + table + " (v " + type + ")", "DELETE FROM idempotent_lock");
    for (Object value : values) {
      db.execute("DELETE FROM " + table);
      int rows = mappers.call(Requests.Others.class, m -> m.offer(table, value));
      assertThat(rows).isOne();
    }
    return db.number("SELECT COUNT(*) FROM idempotent_lock WHERE slot >= 0");
  }

  private int offer(Integer student) {
    return mappers.call(Requests.class, m -> m.offer(student, 7));
  }

  private long openRows() {
    return db.number("SELECT COUNT(*) FROM request WHERE state = 0");
  }
}
