package io.github.mybatisidempotent.inserts;

import static io.github.mybatisidempotent.OnDuplicate.SKIP;
import static io.github.mybatisidempotent.OnDuplicate.UPDATE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assumptions.assumeThat;

import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.DuplicateRequestException.Duplicate;
import io.github.mybatisidempotent.Each;
import io.github.mybatisidempotent.UniqueInsert;
import io.github.mybatisidempotent.VersionGuarded;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.SelectKey;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Intercepts;
import org.apache.ibatis.plugin.Invocation;
import org.apache.ibatis.plugin.Signature;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.RowBounds;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** {@code @Each} with {@code @UniqueInsert}. */
class UniqueListTest extends OnEachDatabase {
  private static final String ONE =
      "INSERT INTO person (email, phone, name) VALUES (#{email}, #{phone}, #{name})";
  private static final String WITH_ID =
      "INSERT INTO person (id, email, name) VALUES (#{id}, #{email}, #{name})";

  interface People {
    @UniqueInsert(columns = "email")
    @Insert(ONE)
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int add(@Each List<Member> members);

    @UniqueInsert(columns = "email", onDuplicate = SKIP)
    @Insert(ONE)
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int offer(@Each List<Member> members);

    @UniqueInsert(columns = "email", onDuplicate = UPDATE)
    @Insert(ONE)
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int put(@Each List<Member> members);

    @UniqueInsert(columns = "email", onDuplicate = UPDATE)
    @Insert(WITH_ID)
    @Options(keyProperty = "id", keyColumn = "id")
    int putWithOwnIds(@Each List<Member> members);

    @UniqueInsert(columns = "email", onDuplicate = UPDATE)
    @Insert("INSERT INTO person (email, name) VALUES (#{member.email}, #{label})")
    @Options(useGeneratedKeys = true, keyProperty = "member.id", keyColumn = "id")
    int label(@Each @Param("member") List<Member> members, @Param("label") String label);

    @UniqueInsert(columns = "email", onDuplicate = SKIP)
    @Insert("INSERT INTO person (email) VALUES (#{email})")
    int offerAddresses(@Each @Param("email") String[] emails);

    @UniqueInsert(columns = "email")
    @Insert("INSERT INTO person (email) VALUES (#{email}), (#{phone})")
    int addBoth(@Each List<Member> members);

    @UniqueInsert(columns = "email", onDuplicate = SKIP)
    @Insert(WITH_ID)
    @SelectKey(
        statement = "SELECT COUNT(*) + 100 FROM person",
        keyProperty = "id",
        before = true,
        resultType = long.class)
    int offerNumbered(@Each List<Member> members);

    @Select("SELECT COUNT(*) FROM person")
    int count();

    @Select("SELECT COUNT(*) FROM news")
    int news();
  }

  interface Guarded {
    @VersionGuarded
    @Update("UPDATE person SET name = #{name} WHERE id = #{id}")
    int rename(@Param("id") long id, @Param("name") String name, @Param("version") long version);
  }

  private Mappers mappers;

  @BeforeEach
  void createTable() {
    create(
        "person",
        "id "
            + vendor.identity()
            + ", email VARCHAR(40) UNIQUE, phone VARCHAR(40), name VARCHAR(40), tenant INT, version BIGINT DEFAULT 0 NOT NULL");
    mappers = new Mappers(db, People.class);
  }

  private static List<Member> members(int from, int to, String name) {
    return IntStream.range(from, to)
        .mapToObj(i -> new Member("e" + i, "p" + i, name))
        .collect(Collectors.toCollection(ArrayList::new));
  }

  private int write(Function<People, Integer> work) {
    return mappers.call(People.class, work);
  }

  private void assertOwnIds(List<Member> members, String prefix) {
    Map<Object, Long> ids = new HashMap<>();
    db.rows("SELECT email, id FROM person")
        .forEach(row -> ids.put(row.get(0), ((Number) row.get(1)).longValue()));
    assertThat(members.stream().map(member -> member.id))
        .doesNotContainNull()
        .containsExactlyElementsOf(
            members.stream().map(member -> ids.get(prefix + member.email)).toList());
  }

  private long named(String name) {
    return db.number("SELECT COUNT(*) FROM person WHERE name = ?", name);
  }

  @Test
  void longListIsUpsertedInFewStatements() {
    write(m -> m.add(members(0, 3000, "old")));
    List<Member> members = members(0, 5200, "new");
    members.addAll(members(10, 20, "last"));

    List<String> sent =
        mappers.sentBy(() -> assertThat(write(m -> m.put(members))).isEqualTo(5210));

    assertOwnIds(members, "");
    assertThat(List.of(named("old"), named("new"), named("last"))).containsExactly(0L, 5190L, 10L);
    assertThat(vendor == Vendor.H2 ? List.<String>of() : sent).hasSizeLessThan(40);
  }

  @Test
  void skippingIsFoldedInACallersTransactionToo() {
    write(m -> m.add(members(0, 100, "old")));
    List<Member> members = members(50, 200, "new");
    members.addAll(members(190, 200, "again"));

    List<String> sent =
        mappers.sentBy(
            () -> mappers.commit(People.class, m -> assertThat(m.offer(members)).isEqualTo(100)));

    assertOwnIds(members.subList(50, 150), "");
    assertThat(members).filteredOn(member -> member.id == null).hasSize(60);
    assertThat(List.of(named("old"), named("new"), named("again"))).containsExactly(100L, 100L, 0L);
    assertThat(vendor == Vendor.H2 ? List.<String>of() : sent).hasSizeLessThan(15);
  }

  @Test
  void throwListsTheDuplicatesOfAllChunksAndTheTransactionGoesOn() {
    List<Member> members = members(0, 5100, "new");
    members.add(new Member("e7", null, "again"));

    mappers.commit(
        People.class,
        m -> {
          m.add(members(3, 4, "before"));
          assertThatThrownBy(() -> m.add(members))
              .isInstanceOfSatisfying(
                  DuplicateRequestException.class,
                  e ->
                      assertThat(e.duplicates())
                          .extracting(Duplicate::index, Duplicate::key)
                          .containsExactly(tuple(3, List.of("e3")), tuple(5100, List.of("e7"))));
          m.add(members(4, 5, "after"));
        });

    assertThat(members).allMatch(member -> member.id == null);
    assertThat(db.rows("SELECT name FROM person ORDER BY id"))
        .containsExactly(List.of("before"), List.of("after"));
  }

  @Test
  void elementOfSeveralRowsDoesNotDisturbTheListsSavepoint() {
    write(m -> m.offerAddresses(new String[] {"p2"}));

    mappers.commit(
        People.class,
        m ->
            assertThatThrownBy(() -> m.addBoth(members(0, 5, "")))
                .isInstanceOfSatisfying(
                    DuplicateRequestException.class,
                    e ->
                        assertThat(e.duplicates())
                            .extracting(Duplicate::index)
                            .containsExactly(2)));

    assertThat(count("person")).isOne();
  }

  @Test
  void nullInTheKeyNamesItsElement() {
    List<Member> members = members(0, 9, "new");
    members.get(6).email = null;

    assertRefused(() -> write(m -> m.put(members)), "People.put", "is NULL", "index 6");

    assertThat(count("person")).isZero();
    assertThat(members).allMatch(member -> member.id == null);
  }

  @Test
  void assignedIdGivesWayToTheExistingRows() {
    write(m -> m.add(members(0, 5, "old")));
    List<Member> members = members(0, 10, "new");
    IntStream.range(0, 10).forEach(i -> members.get(i).withId(1000L + i));

    assertThat(write(m -> m.putWithOwnIds(members))).isEqualTo(10);

    assertOwnIds(members, "");
    assertThat(members).filteredOn(member -> member.id >= 1000).hasSize(5);
  }

  @Test
  void takesSharedParametersPlainValuesAndBatchSessions() {
    List<Member> members = members(0, 8, "unused");
    try (SqlSession session = mappers.factory.openSession(ExecutorType.BATCH)) {
      People people = session.getMapper(People.class);
      assertThat(people.offerAddresses(new String[] {"e1", "e2", "e1", "e3", "x"})).isEqualTo(4);
      assertThat(people.label(members, "shared")).isEqualTo(8);
      assertThat(people.put(List.of())).isZero();
      session.commit();
    }

    assertOwnIds(members, "");
    assertThat(List.of(count("person"), named("shared"))).containsExactly(9L, 8L);
  }

  @Test
  void eachOverwriteRaisesTheVersionOfAGuardedOrDeclaredTable() {
    Mappers declared = new Mappers(db);
    Properties settings = new Properties();
    settings.setProperty("versionedTables", "person");
    declared.configuration.getInterceptors().get(0).setProperties(settings);
    declared.configuration.addMapper(People.class);
    for (Mappers each : List.of(new Mappers(db, People.class, Guarded.class), declared)) {
      db.execute("DELETE FROM person");
      each.call(People.class, m -> m.put(members(0, 6, "same")));
      List<Member> members = members(0, 10, "same");
      members.addAll(members(0, 1, "same"));

      each.call(People.class, m -> m.put(members));
      each.call(People.class, m -> m.offer(members(0, 10, "skipped")));

      assertThat(db.rows("SELECT version FROM person ORDER BY email"))
          .map(row -> ((Number) row.get(0)).intValue())
          .containsExactly(2, 1, 1, 1, 1, 1, 0, 0, 0, 0);
    }
  }

  @Test
  void triggerFiresOnceForEachOverwriteAndSeesEarlierRows() {
    assumeThat(vendor).isNotEqualTo(Vendor.H2);
    create("seen", "n BIGINT");
    String note = "INSERT INTO seen SELECT COUNT(*) FROM person";
    if (vendor == Vendor.POSTGRESQL) {
      db.execute(
          "CREATE OR REPLACE FUNCTION note() RETURNS trigger AS $$ BEGIN "
              + note
              + "; RETURN NEW; END $$ LANGUAGE plpgsql");
    }
    db.execute(
        "CREATE TRIGGER noting AFTER UPDATE ON person FOR EACH ROW "
            + (vendor == Vendor.POSTGRESQL ? "EXECUTE PROCEDURE note()" : note));
    write(m -> m.add(members(3, 5, "old")));
    List<Member> members = members(0, 8, "new");

    write(m -> m.put(members));

    assertOwnIds(members, "");
    assertThat(db.rows("SELECT n FROM seen")).containsExactly(List.of(5L), List.of(5L));
  }

  @Test
  void valuesAreEncryptedOnce() {
    for (Encrypting.Point point : Encrypting.Point.values()) {
      db.execute("DELETE FROM person");
      mappers = new Mappers(db, new Encrypting(point, true), true, People.class);
      write(m -> m.add(members(0, 5, "old")));
      List<Member> members = members(0, 10, "new");

      assertThat(write(m -> m.put(members))).isEqualTo(10);

      assertOwnIds(members, "#");
      assertThat(count("person")).isEqualTo(10);
    }
  }

  @Test
  void selectKeySeesTheEarlierElements() {
    List<Member> members = members(0, 5, "new");
    members.add(2, new Member("e0", null, "again"));

    assertThat(write(m -> m.offerNumbered(members))).isEqualTo(5);

    assertThat(members)
        .extracting(member -> member.id)
        .containsExactly(100L, 101L, null, 102L, 103L, 104L);
  }

  @Intercepts(
      @Signature(
          type = Executor.class,
          method = "update",
          args = {MappedStatement.class, Object.class}))
  private final class DeadlockOnce implements Interceptor {
    int passes;

    @Override
    public Object intercept(Invocation invocation) throws Throwable {
      if (++passes == 7) {
        throw new SQLException(
            "deadlock",
            vendor == Vendor.POSTGRESQL ? "40P01" : "40001",
            vendor == Vendor.H2 ? 40001 : 1213);
      }
      return invocation.proceed();
    }
  }

  @Test
  void listRunsAgainAfterADeadlockWithItsValuesAsPassed() {
    mappers =
        new Mappers(db, new Encrypting(Encrypting.Point.SET_PARAMETERS, false), true, People.class);
    DeadlockOnce deadlock = new DeadlockOnce();
    mappers.configuration.addInterceptor(deadlock);
    List<Member> members = members(0, 8, "new");

    assertThat(write(m -> m.put(members))).isEqualTo(8);

    assertThat(deadlock.passes).isGreaterThan(8);
    assertThat(db.number("SELECT COUNT(*) FROM person WHERE email LIKE '#e_' AND phone LIKE '#p_'"))
        .isEqualTo(8);
    assertOwnIds(members, "");
  }

  @Test
  void randomEncryptionOfTheKeyIsRefused() {
    mappers =
        new Mappers(
            db, new Encrypting(Encrypting.Point.SET_PARAMETERS, true).salted(), true, People.class);

    assertRefused(() -> write(m -> m.put(members(0, 5, "new"))), "another value each time");
  }

  @Test
  void anotherTenantsRowIsNeverOverwritten() {
    TenantPlugin tenants = new TenantPlugin();
    mappers = new Mappers(db, tenants, false, People.class);
    tenants.tenant = 1;
    write(m -> m.put(members(0, 6, "first")));
    List<Member> own = members(0, 8, "second");
    assertThat(write(m -> m.put(own))).isEqualTo(8);
    tenants.tenant = 2;

    assertRefused(() -> write(m -> m.put(members(7, 20, "foreign"))), "hides rows");

    assertOwnIds(own, "");
    assertThat(List.of(count("person"), named("second"))).containsExactly(8L, 8L);
  }

  @Intercepts(
      @Signature(
          type = Executor.class,
          method = "update",
          args = {MappedStatement.class, Object.class}))
  static final class Counting implements Interceptor {
    final List<Object> counts = new ArrayList<>();

    @Override
    public Object intercept(Invocation invocation) throws Throwable {
      Configuration configuration = ((MappedStatement) invocation.getArgs()[0]).getConfiguration();
      counts.addAll(
          ((Executor) invocation.getTarget())
              .query(
                  configuration.getMappedStatement(People.class.getName() + ".count"),
                  null,
                  RowBounds.DEFAULT,
                  null));
      return invocation.proceed();
    }
  }

  @Test
  void pluginsOwnQuerySeesTheEarlierElements() {
    Counting plugin = new Counting();
    mappers = new Mappers(db, plugin, true, People.class);

    write(m -> m.put(members(0, 6, "new")));

    assertThat(plugin.counts).containsExactly(0, 1, 2, 3, 4, 5);
  }

  @Test
  void rowsOfRacingListsAreInsertedOnceAndEveryCallerSeesThem() {
    AtomicInteger inserted = new AtomicInteger();
    List<Member> winners = new CopyOnWriteArrayList<>();

    Race.run(
        4,
        thread -> {
          for (int round = 0; round < 6; round++) {
            List<Member> members = members(round * 20, round * 20 + 20, "t" + thread);
            int least = round * 20 + 20;
            inserted.addAndGet(
                mappers.retrying(
                    People.class,
                    null,
                    new AtomicInteger(),
                    m -> {
                      int count = m.offer(members);
                      assertThat(m.count()).isGreaterThanOrEqualTo(least);
                      return count;
                    }));
            members.stream().filter(member -> member.id != null).forEach(winners::add);
          }
        });

    assertThat(inserted).hasValue(120);
    assertThat(winners).hasSize(120);
    assertOwnIds(winners, "");
  }

  @Test
  void racingUpsertsAllGetTheIdsOfTheRows() {
    List<Member> all = new CopyOnWriteArrayList<>();

    Race.run(
        4,
        thread -> {
          for (int round = 0; round < 6; round++) {
            List<Member> members = members(round * 20, round * 20 + 30, "same");
            assertThat(write(m -> m.put(members))).isEqualTo(30);
            all.addAll(members);
          }
        });

    assertThat(count("person")).isEqualTo(130);
    assertOwnIds(all, "");
  }

  @Test
  void firstUseOfATableDoesNotTakeTheCallersSnapshot() {
    create("news", "n INT");
    List<Function<SqlSession, Integer>> writes =
        List.of(
            session -> session.getMapper(People.class).offer(members(0, 1, "one")),
            session -> session.getMapper(People.class).offer(members(1, 9, "folded")),
            session -> session.getMapper(People.class).put(members(1, 9, "again")),
            session -> session.getMapper(Guarded.class).rename(1, "guarded", 0));
    for (Function<SqlSession, Integer> work : writes) {
      try (SqlSession session =
          new Mappers(db, People.class, Guarded.class).factory.openSession()) {
        assertThat(work.apply(session)).isPositive();
        db.execute("INSERT INTO news VALUES (1)");
        long seen = session.getMapper(People.class).news();
        session.commit();

        assertThat(seen).isEqualTo(count("news"));
      }
    }
  }

  @Test
  void firstUseOfATableKeepsTheCallersWritesAndSavepoints() throws SQLException {
    try (SqlSession session = mappers.factory.openSession()) {
      Savepoint start = session.getConnection().setSavepoint();
      session.getMapper(People.class).put(members(0, 8, "undone"));
      session.getConnection().rollback(start);
      session.commit(true);
    }
    try (SqlSession session = new Mappers(db, People.class).factory.openSession();
        Statement own = session.getConnection().createStatement()) {
      own.execute("INSERT INTO person (name) VALUES ('kept')");
      session.getMapper(People.class).put(members(0, 8, "kept"));
      session.commit();
    }

    assertThat(List.of(count("person"), named("kept"))).containsExactly(9L, 9L);
  }

  @Test
  void objectThatIsListedTwiceKeepsItsId() {
    for (int size : List.of(1, 8)) {
      db.execute("DELETE FROM person");
      List<Member> members = members(0, size, "new");
      members.add(members.get(0));

      assertThat(write(m -> m.offer(members))).isEqualTo(size);
      assertOwnIds(members, "");

      db.execute("DELETE FROM person");
      members.forEach(member -> member.id = null);
      assertThat(write(m -> m.put(members))).isEqualTo(size + 1);
      assertOwnIds(members, "");

      db.execute("DELETE FROM person");
      members.forEach(member -> member.id = null);
      assertThatThrownBy(() -> write(m -> m.add(members)))
          .isInstanceOf(DuplicateRequestException.class);
      assertThat(members).allMatch(member -> member.id == null);
    }
  }
}
