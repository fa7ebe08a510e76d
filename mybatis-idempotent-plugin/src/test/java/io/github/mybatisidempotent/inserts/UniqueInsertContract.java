package io.github.mybatisidempotent.inserts;

import static io.github.mybatisidempotent.fixtures.Vendor.H2;
import static io.github.mybatisidempotent.fixtures.Vendor.MARIADB;
import static io.github.mybatisidempotent.fixtures.Vendor.MYSQL;
import static io.github.mybatisidempotent.fixtures.Vendor.POSTGRESQL;
import static org.apache.ibatis.session.TransactionIsolationLevel.REPEATABLE_READ;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.DuplicateRequestException.Duplicate;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import io.github.mybatisidempotent.internal.plugin.Plans;
import io.github.mybatisidempotent.internal.transaction.Framework;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** What {@code @UniqueInsert} does on every database. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class UniqueInsertContract {
  private final Vendor vendor;
  private final String[] options;
  private TestDatabase db;
  private Mappers mappers;
  private Member ann;

  UniqueInsertContract(Vendor vendor, String... options) {
    this.vendor = vendor;
    this.options = options;
  }

  @BeforeAll
  void createTables() {
    db = TestDatabase.create(vendor, options);
    db.execute(
        "CREATE TABLE team (id BIGINT PRIMARY KEY)",
        "INSERT INTO team VALUES (1)",
        "CREATE TABLE person (id "
            + vendor.identity()
            + ", email VARCHAR(20) NOT NULL, phone VARCHAR(20),"
            + " name VARCHAR(10), team BIGINT, CONSTRAINT by_phone UNIQUE (phone),"
            + " CONSTRAINT by_email UNIQUE (email), FOREIGN KEY (team) REFERENCES team (id))",
        "CREATE TABLE prospect (email VARCHAR(20) PRIMARY KEY, phone VARCHAR(20))");
    mappers = new Mappers(db, Members.class);
  }

  @AfterAll
  void dropDatabase() {
    if (db != null) {
      db.close();
    }
  }

  @BeforeEach
  void startWithAnn() {
    db.execute("DELETE FROM person", "DELETE FROM prospect", "DELETE FROM team WHERE id > 1");
    ann = new Member("ann", "1", "Ann");
    call(m -> m.add(ann));
  }

  @Test
  void firstInsertIsOneStatement() {
    mappers.commit(
        Members.class,
        m -> {
          assertThat(mappers.sentBy(() -> m.add(new Member("a", "2", "A")))).hasSize(1);
          assertThat(mappers.sentBy(() -> m.offer(new Member("b", "3", "B")))).hasSize(1);
          assertThat(mappers.sentBy(() -> m.save(new Member("c", "4", "C")))).hasSize(1);
        });
    assertThat(people()).containsExactly("a 2 A", "ann 1 Ann", "b 3 B", "c 4 C");
  }

  @Test
  void serverSeesNoMoreThanForAPlainInsert() throws SQLException {
    assumeTrue(vendor.isMySqlFamily());
    try (SqlSession session = mappers.factory.openSession(false)) {
      Members m = session.getMapper(Members.class);
      long start = questions(session);
      m.addTeam(2);
      long afterPlain = questions(session);
      m.add(new Member("bob", "2", "Bob"));
      assertThat(questions(session) - afterPlain).isEqualTo(afterPlain - start);
    }
  }

  @Test
  void duplicateLeavesTheTransactionUsableAndSetsNoKey() {
    Member again = new Member("ann", "2", "Other");
    mappers.commit(
        Members.class,
        m -> {
          m.addTeam(2);
          DuplicateRequestException e =
              catchThrowableOfType(DuplicateRequestException.class, () -> m.add(again));
          assertThat(e).hasMessageStartingWith("Members.add:").hasMessageNotContaining("ann");
          assertThat(e.scope()).isEqualTo("person");
          assertThat(e.key()).containsExactly("ann");
          assertThat(m.offer(again)).isZero();
          assertThat(m.offer(new Member("bob", "2", "Bob"))).isOne();
        });
    assertThat(again.id).isNull();
    assertThat(people()).containsExactly("ann 1 Ann", "bob 2 Bob");
    assertThat(db.number("SELECT COUNT(*) FROM team")).isEqualTo(2);
  }

  @Test
  void updateOverwritesAndGivesTheRowsOwnKey() {
    call(m -> m.add(new Member("bob", "2", "Bob")));
    for (int changedThenNot = 0; changedThenNot < 2; changedThenNot++) {
      Member again = new Member("ann", "3", "Anna");
      assertThat(call(m -> m.save(again))).isOne();
      assertThat(again.id).isEqualTo(ann.id);
    }
    Member onlyKey = new Member("ann", null, null);
    assertThat(call(m -> m.touch(onlyKey))).isOne();
    assertThat(onlyKey.id).isEqualTo(ann.id);
    assertThat(people()).containsExactly("ann 3 Anna", "bob 2 Bob");
  }

  @Test
  void otherIndexForeignKeyAndBadDataStayErrors() {
    Member noTeam = new Member("bob", "2", "Bob");
    noTeam.team = 99L;
    for (Member bad :
        List.of(
            new Member("bob", "1", "Bob"),
            noTeam,
            new Member(null, "2", "Bob"),
            new Member("bob", "2", "Far too long a name"))) {
      assertDatabaseError(() -> call(m -> m.add(bad)));
      assertDatabaseError(() -> call(m -> m.offer(bad)));
      assertDatabaseError(() -> call(m -> m.save(bad)));
      assertThat(bad.id).isNull();
    }
    assertThat(people()).containsExactly("ann 1 Ann");
  }

  @Test
  void valueThatImitatesTheErrorTextIsNoDuplicate() {
    String phone = "' for key 'by_email";
    call(m -> m.add(new Member("bob", phone, "Bob")));
    assertDatabaseError(() -> call(m -> m.offer(new Member("cy", phone, "Cy"))));
  }

  @Test
  void clashOnOurIndexAndAnotherIsADuplicate() {
    call(m -> m.add(new Member("bob", "2", "Bob")));
    assertThat(call(m -> m.offerWithId(new Member("ann", "1", "Again").withId(ann.id)))).isZero();
    assertThat(call(m -> m.offer(new Member("ann", "2", "Again")))).isZero();
    assertThat(people()).containsExactly("ann 1 Ann", "bob 2 Bob");
  }

  @Test
  void resendNewerThanTheSnapshotIsADuplicateWhereAReadCanShowIt() {
    Member bob = new Member("bob", "2", "Bob").withId(7000);
    try (SqlSession session = mappers.factory.openSession(REPEATABLE_READ)) {
      Members m = session.getMapper(Members.class);
      m.countNow();
      call(other -> other.offerWithId(bob));
      if (vendor.isMySqlFamily()) {
        assertThat(m.offerWithId(bob)).isZero();
      } else if (vendor == H2) {
        assertDatabaseError(() -> m.offerWithId(bob));
      } else {
        assertThatThrownBy(() -> m.offerWithId(bob)).matches(Mappers::isRetryable);
      }
    }
  }

  @Test
  void updateNeverTouchesAnotherRow() {
    Member bob = new Member("bob", "2", "Bob");
    call(m -> m.add(bob));
    assertDatabaseError(() -> call(m -> m.save(new Member("ann", "2", "Thief"))));
    assertDatabaseError(
        () -> call(m -> m.saveWithId(new Member("cy", "3", "Thief").withId(bob.id))));
    for (int changedThenNot = 0; changedThenNot < 2; changedThenNot++) {
      assertThat(call(m -> m.saveWithId(new Member("ann", "3", "Anna").withId(bob.id)))).isOne();
    }
    assertThat(people()).containsExactly("ann 3 Anna", "bob 2 Bob");
    assertThat(idOf("ann")).isEqualTo(ann.id);
  }

  @Test
  void keyThatCouldNeverClashIsRefused() {
    assertRefused(m -> m.addByPhone(new Member("bob", null, "Bob")), "is NULL");
    assertRefused(m -> m.offerByPhone(new Member("bob", null, "Bob")), "is given no value");
    assertRefused(m -> m.offerByPhone(new Member("bob", "", "Bob")), "is NULL");
    assertRefused(m -> m.offerById(new Member("bob", "2", "Bob")), "is NULL");
    if (vendor.isMySqlFamily()) {
      assertRefused(m -> m.offerById(new Member("bob", "2", "Bob").withId(0)), "new number");
    }
    assertThat(call(m -> m.offerByPhone(new Member("bob", "1", "Bob")))).isZero();
    assertThat(call(m -> m.offerById(new Member("bob", "2", "Bob").withId(ann.id)))).isZero();
    assertThat(people()).containsExactly("ann 1 Ann");
  }

  @Test
  void manyRowsThrowAllOrNothingAndNameEachDuplicate() {
    List<Member> list = members("bob", "ann", "cy", "bob");
    mappers.commit(
        Members.class,
        m -> {
          m.addTeam(2);
          assertThat(
                  catchThrowableOfType(DuplicateRequestException.class, () -> m.addAll(list))
                      .duplicates())
              .extracting(Duplicate::index)
              .containsExactly(1, 3);
          assertThat(m.addAll(members("dee", "eve"))).isEqualTo(2);
        });
    assertThatThrownBy(() -> call(m -> m.addAll(list)))
        .isInstanceOf(DuplicateRequestException.class);
    assertThat(list).allMatch(member -> member.id == null);
    assertThat(people()).containsExactly("ann 1 Ann", "dee null n0", "eve null n1");
    assertThat(db.number("SELECT COUNT(*) FROM team")).isEqualTo(2);
  }

  @Test
  void manyRowsSkipAndKeepKeysInLine() {
    List<Member> list = members("ann", "bob", "bob", "cy");
    assertThat(call(m -> m.offerAll(list))).isEqualTo(2);
    assertThat(list)
        .extracting(member -> member.id)
        .containsExactly(null, idOf("bob"), null, idOf("cy"));
  }

  @Test
  void manyRowsOverwriteInOrder() {
    List<Member> list = members("bob", "ann", "bob", "cy");
    mappers.commit(Members.class, m -> assertThat(m.saveAll(list)).isEqualTo(4));
    assertThat(list)
        .extracting(member -> member.id)
        .containsExactly(idOf("bob"), ann.id, idOf("bob"), idOf("cy"));
    mappers.commit(
        Members.class,
        m -> assertThat(m.saveAllWithoutKeys(members("cy", "dee", "dee"))).isEqualTo(3));
    assertThat(people()).containsExactly("ann null n1", "bob null n2", "cy null n0", "dee null n2");
  }

  @Test
  void eachWrittenRowCountsAsAWrite() {
    Mappers counted = new Mappers(db, Members.class);
    Map<Framework.Event, Long> counts = new EnumMap<>(Framework.Event.class);
    Plans.of(counted.configuration)
        .shared
        .useFramework(
            new Framework() {
              @Override
              public void count(Event event, String statement, long amount) {
                counts.merge(event, amount, Long::sum);
              }
            });
    counted.call(Members.class, m -> m.offerAll(members("ann", "bob", "cy", "dee")));
    assertThat(counts).isEqualTo(Map.of(Framework.Event.WRITE, 3L, Framework.Event.DUPLICATE, 1L));
  }

  @Test
  void errorAmongManyRowsWritesNone() {
    List<Member> list =
        List.of(
            new Member("bob", "2", "Bob"),
            new Member("ann", "1", "Anna"),
            new Member("cy", "1", "Cy"));
    mappers.commit(
        Members.class,
        m -> {
          assertDatabaseError(() -> m.addAll(list));
          assertDatabaseError(() -> m.offerAll(list));
          assertDatabaseError(() -> m.saveAll(list));
          assertDatabaseError(() -> m.saveAllWithoutKeys(list));
        });
    assertThat(list).allMatch(member -> member.id == null);
    assertThat(people()).containsExactly("ann 1 Ann");
  }

  @Test
  void tableWithOneIndexTakesManyRows() {
    db.execute("CREATE TABLE tag (email VARCHAR(9) PRIMARY KEY, n INT)");
    mappers.commit(
        Members.class,
        m -> {
          assertThat(m.offerBy("INSERT INTO tag VALUES ('a', 1), ('a', 2), (#{v}, 3)", "b"))
              .isEqualTo(2);
          assertThat(m.saveBy("INSERT INTO tag VALUES ('c', 4), ('c', 5), (#{v}, 6)", "b"))
              .isEqualTo(3);
          assertThat(m.offerBy("INSERT INTO tag VALUES (#{v}, 7)", "b")).isZero();
        });
    assertThat(db.rows("SELECT n FROM tag ORDER BY email"))
        .containsExactly(List.of(1), List.of(6), List.of(5));
  }

  @Test
  void selectKeyLeavesNoKeyAfterADuplicate() {
    Member again = new Member("ann", "2", "Again");
    assertThat(call(m -> m.offerWithKeyAfter(again) + m.offerWithKeyBefore(again))).isZero();
    assertThat(again.id).isNull();
    Member bob = new Member("bob", "2", "Bob");
    Member cy = new Member("cy", "3", "Cy");
    assertThat(call(m -> m.offerWithKeyAfter(bob) + m.offerWithKeyBefore(cy))).isEqualTo(2);
    assertThat(List.of(bob.id, cy.id)).containsExactly(idOf("bob"), idOf("cy"));
    assertRefused(m -> m.saveWithKeyAfter(again), "selectKey");
    if (vendor.isMySqlFamily()) {
      Member anna = new Member("ann", "1", "Anna");
      call(m -> m.saveWithLastInsertId(anna));
      assertThat(anna.id).isEqualTo(ann.id);
    }
  }

  @Test
  void returningGivesOnlyWrittenRows() {
    assumeTrue(vendor == POSTGRESQL || vendor == MARIADB);
    mappers.commit(
        Members.class,
        m -> {
          assertThat(m.offerReturning(new Member("ann", "2", "Again"))).isNull();
          assertThat(m.saveReturning(new Member("ann", "1", "Anna"))).isEqualTo(ann.id);
          assertThat(m.offerReturning(new Member("bob", "2", "Bob"))).isGreaterThan(ann.id);
          assertThat(m.addReturning(new Member("cy", "3", "Cy"))).isOne();
          assertThatThrownBy(() -> m.addReturning(new Member("cy", "4", "Cy")))
              .isInstanceOf(DuplicateRequestException.class);
        });
    assertThat(people()).containsExactly("ann 1 Anna", "bob 2 Bob", "cy 3 Cy");
  }

  @Test
  void rowsFromAQueryThrowAllOrNothing() {
    db.execute("INSERT INTO prospect VALUES ('bob', '1')");
    assertDatabaseError(() -> call(m -> m.addBy(Members.COPY, null)));
    db.execute("UPDATE prospect SET phone = '2'", "INSERT INTO prospect VALUES ('ann', '3')");
    mappers.commit(
        Members.class,
        m -> {
          assertThatThrownBy(() -> m.addBy(Members.COPY, null))
              .isInstanceOf(DuplicateRequestException.class);
          assertThat(m.addBy(Members.COPY + " WHERE email = #{v}", "bob")).isOne();
        });
    assertThat(people()).containsExactly("ann 1 Ann", "bob 2 copy");
    if (vendor == POSTGRESQL) {
      assertThat(call(m -> m.offerBy(Members.COPY, null))).isZero();
      assertThat(call(m -> m.saveBy(Members.COPY, null))).isEqualTo(2);
    } else {
      assertRefused(m -> m.offerBy(Members.COPY, null), "rows from a query");
      assertRefused(m -> m.saveBy(Members.COPY, null), "rows from a query");
    }
  }

  @Test
  void sqlAsPeopleTypeItWorks() {
    String quote = vendor.isMySqlFamily() ? "`" : "\"";
    String name = quote + (vendor == H2 ? "NAME" : "name") + quote;
    List<String> forms = new ArrayList<>();
    forms.add("/* ? */ insert\r\ninto person(Email," + name + ")values('ann',#{v}) -- on conflict");
    forms.add("INSERT INTO person (email, name) VALUES (LOWER('ANN'), #{v}) ;\n");
    if (vendor != POSTGRESQL) {
      forms.add("INSERT INTO person SET name = #{v}, email = 'ann'");
    }
    if (vendor == MYSQL && !db.isMySql5()) {
      forms.add("INSERT person (email, name) VALUES ('ann', #{v}) AS new");
    }
    if (vendor == POSTGRESQL) {
      forms.add(
          "WITH x AS (SELECT 'ann' AS e) INSERT INTO public.person AS p (email, name) VALUES ((SELECT e FROM x), #{v})");
    }
    for (String sql : forms) {
      String value = "v" + forms.indexOf(sql);
      assertThat(call(m -> m.offerBy(sql, value))).as(sql).isZero();
      assertThat(call(m -> m.saveBy(sql, value))).as(sql).isOne();
      assertThat(people()).containsExactly("ann 1 " + value);
    }
  }

  @Test
  void sqlWithItsOwnWayIsRefused() {
    String insert = "INTO person (email) VALUES ('bob')";
    assertRefused(m -> m.offerBy("INSERT IGNORE " + insert, null), "IGNORE");
    assertRefused(m -> m.offerBy("REPLACE " + insert, null), "not an INSERT");
    assertRefused(
        m -> m.offerBy("INSERT " + insert + " ON CONFLICT DO NOTHING", null), "ON CONFLICT");
    assertRefused(
        m -> m.offerBy("INSERT " + insert + " ON DUPLICATE KEY UPDATE id = id", null),
        "ON DUPLICATE");
    assertRefused(
        m -> m.offerBy("INSERT " + insert + "; DELETE FROM person", null), "second statement");
    assertRefused(
        m -> m.offerBy("INSERT INTO nowhere (email) VALUES ('a')", null), "does not exist");
    assertRefused(m -> m.offerBy("INSERT INTO team (id) VALUES (5)", null), "no column email");
    assertThat(people()).containsExactly("ann 1 Ann");
  }

  @Test
  void onlyAnIndexOnExactlyTheColumnsWillDo() {
    db.execute(
        "CREATE TABLE loose (email VARCHAR(20) NOT NULL, n INT, UNIQUE (email, n))",
        "CREATE INDEX plain ON loose (email)");
    if (vendor.isMySqlFamily()) {
      db.execute("CREATE UNIQUE INDEX by_prefix ON loose (email(3))");
    }
    if ((vendor == MYSQL && !db.isMySql5()) || vendor == POSTGRESQL) {
      db.execute("CREATE UNIQUE INDEX by_expression ON loose (email, (n + 1))");
    }
    String sql = "INSERT INTO loose (email) VALUES (#{v})";
    assertRefused(m -> m.offerBy(sql, "a"), "no unique index");
    if (vendor == POSTGRESQL) {
      db.execute("ALTER TABLE loose ADD CONSTRAINT late UNIQUE (email) DEFERRABLE");
      assertRefused(m -> m.offerBy(sql, "a"), "deferrable");
      db.execute("ALTER TABLE loose DROP CONSTRAINT late");
    }
    db.execute("CREATE UNIQUE INDEX exact_one ON loose (email)");
    assertThat(call(m -> m.offerBy(sql, "a") + m.offerBy(sql, "a"))).isOne();
  }

  @Test
  void eachSchemaIsJudgedByItsOwnTable() {
    assumeTrue(vendor == POSTGRESQL);
    db.execute(
        "CREATE SCHEMA other",
        "CREATE TABLE twin (email TEXT PRIMARY KEY)",
        "CREATE TABLE other.twin (email TEXT NOT NULL)");
    String sql = "INSERT INTO twin VALUES ('a'), (#{v})";
    assertThat(call(m -> m.addBy(sql, "b"))).isEqualTo(2);
    try (SqlSession session = mappers.factory.openSession(false)) {
      assertThatThrownBy(
              () -> {
                session.getConnection().createStatement().execute("SET LOCAL search_path = other");
                session.getMapper(Members.class).addBy(sql, "b");
              })
          .hasMessageContaining("no unique index");
    }
  }

  @Test
  void clashInATriggersTableIsNoDuplicate() {
    assumeTrue(vendor.isMySqlFamily());
    db.execute(
        "CREATE TABLE audited (email VARCHAR(9) PRIMARY KEY)",
        "CREATE TABLE audit (id INT PRIMARY KEY)",
        "CREATE TRIGGER once AFTER INSERT ON audited FOR EACH ROW INSERT INTO audit VALUES (1)");
    String sql = "INSERT INTO audited VALUES (#{v})";
    assertThat(call(m -> m.offerBy(sql, "a") + m.offerBy(sql, "a"))).isOne();
    assertDatabaseError(() -> call(m -> m.offerBy(sql, "b")));
  }

  @Test
  void batchSessionRunsItAtOnceAndClearsTheCaches() {
    assertThat(call(Members::count)).isOne();
    Member bob = new Member("bob", "2", "Bob");
    bob.team = 2L;
    try (SqlSession session = mappers.factory.openSession(ExecutorType.BATCH)) {
      Members m = session.getMapper(Members.class);
      m.addTeam(2);
      assertThat(m.offer(bob)).isOne();
      assertThat(m.count()).isEqualTo(2);
      assertThatThrownBy(() -> m.add(ann)).isInstanceOf(DuplicateRequestException.class);
      assertThat(m.save(new Member("cy", "3", "Cy"))).isOne();
      assertThat(m.count()).isEqualTo(3);
      session.commit();
    }
    assertThat(bob.id).isEqualTo(idOf("bob"));
    assertThat(call(Members::count)).isEqualTo(3);
  }

  @Test
  void reuseSessionGoesOnAfterADuplicate() {
    try (SqlSession session = mappers.factory.openSession(ExecutorType.REUSE)) {
      Members m = session.getMapper(Members.class);
      assertThat(
              Stream.of("bob", "ann", "cy", "bob")
                  .map(email -> m.offer(new Member(email, null, null))))
          .containsExactly(1, 0, 1, 0);
      session.commit();
    }
    assertThat(people()).hasSize(3);
  }

  @Test
  void tenantPluginMayAddAColumnOfTheKey() {
    db.execute(
        "CREATE TABLE tenant_member (tenant INT NOT NULL, email VARCHAR(9) NOT NULL, name VARCHAR(9), UNIQUE (tenant, email))");
    TenantPlugin plugin = new TenantPlugin();
    Mappers tenants = new Mappers(db, Members.class);
    tenants.configuration.addInterceptor(plugin);
    for (plugin.tenant = 1; plugin.tenant <= 2; plugin.tenant++) {
      int rows = tenants.call(Members.class, m -> m.offerForTenant(ann) + m.offerForTenant(ann));
      assertThat(rows).isOne();
    }
    plugin.tenant = 2;
    ann.name = "Anna";
    tenants.call(Members.class, m -> m.saveForTenant(ann));
    assertThat(db.rows("SELECT name FROM tenant_member ORDER BY tenant"))
        .containsExactly(List.of("Ann"), List.of("Anna"));
  }

  @Test
  void racingResendsWriteEachRowOnce() {
    AtomicInteger written = new AtomicInteger();
    CyclicBarrier together = new CyclicBarrier(16);
    Race.run(
        16,
        thread -> {
          for (int key = 0; key < 15; key++) {
            Member member = new Member("k" + key, "p" + key, "n").withId(5000 + key);
            together.await();
            if (thread % 2 == 0) {
              written.addAndGet(call(m -> m.offerWithId(member)));
            } else {
              mappers.commit(Members.class, m -> written.addAndGet(m.offerWithId(member)));
            }
            Race.progress();
          }
        });
    assertThat(written).hasValue(15);
    assertThat(people()).hasSize(16);
  }

  @Test
  void oneWaiterWinsWhenTheFirstRollsBack() {
    AtomicInteger written = new AtomicInteger();
    mappers.raceAgainstRollback(
        Members.class, m -> written.addAndGet(m.offer(new Member("bob", null, "Bob"))));
    assertThat(written).hasValue(2);
    assertThat(people()).hasSize(2);
  }

  @Test
  void racingUpdatesAllMeetOneRow() {
    Set<Long> ids = ConcurrentHashMap.newKeySet();
    Race.run(
        16,
        thread -> {
          for (int key = 0; key < 10; key++) {
            Member member = new Member("k" + key, null, "t" + thread);
            mappers.commit(Members.class, m -> assertThat(m.save(member)).isOne());
            ids.add(member.id);
            Race.progress();
          }
        });
    assertThat(ids).hasSize(10);
    assertThat(people()).hasSize(11);
  }

  @Test
  void racingOverlappingListsWriteEachRowOnce() {
    AtomicInteger written = new AtomicInteger();
    Race.run(
        16,
        thread ->
            written.addAndGet(
                call(
                    m ->
                        m.offerAll(
                            members("k" + thread, "k" + (thread + 1), "k" + (thread + 2))))));
    assertThat(written).hasValue(18);
    assertThat(people()).hasSize(19);
  }

  private static long questions(SqlSession session) throws SQLException {
    try (Statement show = session.getConnection().createStatement();
        ResultSet row = show.executeQuery("SHOW SESSION STATUS LIKE 'Questions'")) {
      row.next();
      return row.getLong(2);
    }
  }

  private int call(Function<Members, Integer> work) {
    return mappers.call(Members.class, work);
  }

  private void assertRefused(Function<Members, Integer> work, String reason) {
    assertThatThrownBy(() -> call(work))
        .isInstanceOf(InvalidGuardException.class)
        .hasMessageMatching("(?is)Members\\.\\w+: (?!Members).*" + reason + ".*");
  }

  private static void assertDatabaseError(ThrowingCallable work) {
    Throwable e = catchThrowable(work);
    assertThat(e)
        .isInstanceOf(PersistenceException.class)
        .hasMessageNotContaining("BIGINT UNSIGNED");
    assertThat(Mappers.sqlState(e)).matches("2[23]...");
  }

  private static List<Member> members(String... emails) {
    return IntStream.range(0, emails.length)
        .mapToObj(i -> new Member(emails[i], null, "n" + i))
        .toList();
  }

  private long idOf(String email) {
    return db.number("SELECT id FROM person WHERE email = ?", email);
  }

  private List<String> people() {
    return db.rows("SELECT email, phone, name FROM person").stream()
        .map(row -> row.get(0) + " " + row.get(1) + " " + row.get(2))
        .sorted()
        .toList();
  }
}
