package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.sql.Timestamp;
import java.time.LocalDate;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.ibatis.annotations.One;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Result;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.FetchType;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Intercepts;
import org.apache.ibatis.plugin.Invocation;
import org.apache.ibatis.plugin.Signature;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.TransactionIsolationLevel;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#drivers")
class BatchTest extends Contract {
  public static class Owner {
    Account account;

    public Account getAccount() {
      return account;
    }
  }

  interface Lazy {
    @Select("SELECT id FROM account WHERE id = 3")
    @Result(
        property = "account",
        column = "id",
        one =
            @One(select = "io.github.mybatisidempotent.Accounts.find", fetchType = FetchType.LAZY))
    Owner owner();
  }

  enum Trigger {
    EXPLICIT,
    COMMIT,
    QUERY,
    CURSOR,
    LAZY_LOAD
  }

  private SqlSession session;
  private Accounts accounts;
  private Orders orders;

  @BeforeEach
  void open() {
    session = factory.openSession(ExecutorType.BATCH);
    accounts = mapper(session, Accounts.class);
    orders = mapper(session, Orders.class);
  }

  @AfterEach
  void close() {
    session.close();
  }

  private void needsCounts() {
    assumeTrue(!setup.option().equals(Setup.BULK));
  }

  @Test
  void versionsRiseAtTheFlushAndCallsShareOneStatement() {
    needsCounts();
    List<Account> all =
        List.of(new Account(1, 1, 7L), new Account(2, 2, 7L), new Account(3, 3, 7L));
    all.forEach(accounts::save);
    assertThat(all).allMatch(account -> account.version == 7);

    assertThat(session.flushStatements())
        .singleElement()
        .satisfies(result -> assertThat(result.getUpdateCounts()).containsExactly(1, 1, 1));

    assertThat(all).allMatch(account -> account.version == 8);
    session.rollback();
    assertThat(all).allMatch(account -> account.version == 7);
  }

  @ParameterizedTest
  @EnumSource
  void conflictIsThrownWhicheverWayTheFlushComes(Trigger trigger) {
    needsCounts();
    Owner owner = mapper(session, Lazy.class).owner();
    Account fresh = new Account(1, 1, 7L);
    accounts.save(fresh);
    accounts.renameUnguarded(1, "x");
    accounts.save(new Account(2, 2, 6L));
    accounts.delete(new Account(9, 0, 5L));

    StaleVersionException e =
        stale(
            switch (trigger) {
              case EXPLICIT -> session::flushStatements;
              case COMMIT -> session::commit;
              case QUERY -> () -> accounts.find(1);
              case CURSOR -> accounts::stream;
              case LAZY_LOAD -> owner::getAccount;
            });

    assertThat(e.conflicts())
        .extracting(
            StaleVersionException.Conflict::index,
            StaleVersionException.Conflict::expectedVersion,
            StaleVersionException.Conflict::actualVersion)
        .containsExactly(tuple(2, 6L, OptionalLong.of(7)), tuple(3, 5L, OptionalLong.empty()));
    assertThat(e).hasMessageContaining("index 2, 3");
    stale(session::commit);
    stale(session::commit);
    session.close();
    assertThat(fresh.version).isEqualTo(7);
    assertAccount(1, 100, 7);
  }

  @Test
  void indexesStartAgainAfterEachFlush() {
    needsCounts();
    accounts.renameUnguarded(1, "x");
    accounts.find(1);
    accounts.addPoints(1, 1, 6);
    assertThat(stale(session::commit).conflicts().get(0).index()).isZero();
  }

  @Test
  void sameObjectCanBeSavedAgainAndAgain() {
    needsCounts();
    Account account = new Account(1, 1, 7L);
    accounts.save(account);
    account.point = 2;
    accounts.saveCheckedByHand(account);
    accounts.spend(account, 1);
    assertThat(account.version).isEqualTo(7);
    session.commit();
    assertThat(account.version).isEqualTo(10);
    assertAccount(1, 1, 10);

    accounts.save(account);
    accounts.delete(account);
    session.commit();
    assertThat(accounts.find(1)).isNull();
  }

  @Test
  void oneObjectCanBeRefilledForEachRow() {
    needsCounts();
    Account scratch = new Account(0, 5, 7L);
    for (int id = 1; id <= 3; id++) {
      scratch.id = id;
      accounts.save(scratch);
    }
    session.commit();
    assertThat(db.number("SELECT COUNT(*) FROM account WHERE point = 5 AND version = 8"))
        .isEqualTo(3);
    assertThat(scratch.version).isEqualTo(8);

    scratch.id = 9;
    accounts.save(scratch);
    scratch.id = 1;
    accounts.save(scratch);
    assertThat(stale(session::commit).conflicts())
        .singleElement()
        .returns(OptionalLong.empty(), StaleVersionException.Conflict::actualVersion);
  }

  @Test
  void refilledObjectIsNotRaisedThoughItsKeyWasPassedBesideIt() {
    needsCounts();
    Puts puts = mapper(session, Puts.class);
    Account refilled = new Account(1, 5, 7L);
    Account changed = new Account(3, 5, 7L);
    puts.put(1, refilled);
    puts.put(3, changed);
    refilled.id = 2;
    changed.point = 6;
    session.commit();
    assertThat(refilled.version).isEqualTo(7);
    assertThat(changed.version).isEqualTo(8);
  }

  static class Hashed {
    byte[] hash = {1};
    long version = 7;
  }

  @Test
  void keyThatIsChangedInPlaceIsARefill() {
    needsCounts();
    interface Files {
      @VersionGuarded
      @Update("UPDATE file SET size = 5 WHERE hash = #{hash}")
      int save(Hashed file);
    }
    boolean postgres = setup.vendor() == Vendor.POSTGRESQL;
    db.execute(
        "CREATE TABLE file (hash %s PRIMARY KEY, size INT, version INT)"
            .formatted(postgres ? "BYTEA" : "BINARY(1)"),
        "INSERT INTO file VALUES (%s, 0, 7)".formatted(postgres ? "'\\x01'" : "X'01'"));
    Hashed file = new Hashed();
    Files files = mapper(session, Files.class);
    files.save(file);
    session.commit();
    assertThat(file.version).isEqualTo(8);

    files.save(file);
    file.hash[0] = 2;
    try {
      session.commit();
    } catch (StaleVersionException driverKeptTheArray) {
      session.rollback();
    }
    assertThat(file.version).isEqualTo(8);
  }

  static class Keyed {
    long accountId = 1;
    long number = 1;
    long accId = 1;
    long version = 7;
  }

  static class Keyless {
    String note = "a";
    Keyed id = new Keyed();
    long version = 7;
  }

  static class Unsaved {
    Long id;
    long version = 7;

    public long getId() {
      return id;
    }
  }

  interface Puts {
    @VersionGuarded(property = "k.version")
    @Update("UPDATE account SET point = 5 WHERE id = #{id}")
    int put(@Param("id") long id, @Param("k") Object object);

    @VersionGuarded(property = "k.version")
    @Update("UPDATE account SET point = 5 WHERE id = ${k.number}")
    int spliced(@Param("k") Keyed keyed);

    @VersionGuarded
    @Update("UPDATE account SET point = 5 WHERE id = #{k.number}")
    int bound(@Param("k") Keyed keyed);

    @VersionGuarded(property = "k.version")
    @Update("UPDATE account SET point = 5 WHERE id + 0 = #{id}")
    int scan(@Param("id") long id, @Param("k") Object object);
  }

  @Test
  void refillIsSeenWhateverTheKeyIsCalled() {
    needsCounts();
    Puts puts = mapper(session, Puts.class);
    Keyed named = new Keyed();
    puts.put(1, named);
    named.accountId = 9;
    Keyed bound = new Keyed();
    bound.number = 2;
    puts.bound(bound);
    bound.number = 9;
    session.commit();
    assertThat(List.of(named.version, bound.version)).containsOnly(7L);

    Keyed kept = new Keyed();
    kept.version = 8;
    puts.put(1, kept);
    kept.accId = 5;
    puts.put(1, kept);
    assertThat(kept.version).isEqualTo(8);
    session.commit();
    assertThat(kept.version).isEqualTo(10);
  }

  @Test
  void objectWithNoKeyIsRaisedOnlyIfItHasNotChanged() {
    needsCounts();
    Puts puts = mapper(session, Puts.class);
    Keyless changed = new Keyless();
    puts.put(1, changed);
    changed.note = "b";
    Keyless embedding = new Keyless();
    puts.put(2, embedding);
    embedding.id.number = 9;
    Keyed spliced = new Keyed();
    spliced.number = 3;
    puts.spliced(spliced);
    spliced.number = 9;
    session.commit();
    assertThat(List.of(changed.version, embedding.version, spliced.version)).containsOnly(7L);

    Map<String, Object> map = new HashMap<>(Map.of("version", 8L, "note", "a"));
    Map<String, Object> same = new HashMap<>(map);
    Unsaved unsaved = new Unsaved();
    unsaved.version = 8;
    puts.put(1, map);
    puts.put(2, same);
    puts.put(3, unsaved);
    map.put("note", "b");
    session.commit();
    assertThat(List.of(map.get("version"), same.get("version"), unsaved.version))
        .containsExactly(8L, 9L, 9L);
  }

  static class Item {
    long itemId = 1;
    int size;
    long version = 7;
  }

  @Test
  void referenceThatEqualsTheKeyIsNoKey() {
    needsCounts();
    interface Items {
      @VersionGuarded
      @Update("UPDATE order_item SET size = #{i.size} WHERE id = #{id}")
      int put(@Param("id") long id, @Param("i") Item item);
    }
    db.execute(
        "CREATE TABLE order_item (id INT PRIMARY KEY, f_item_id INT, size INT, version INT)",
        "INSERT INTO order_item VALUES (1, 1, 0, 7)");
    Item item = new Item();
    mapper(session, Items.class).put(1, item);
    item.size++;
    session.commit();
    assertThat(item.version).isEqualTo(7);
  }

  static class Counter extends ThreadLocal<Integer> {}

  static class Outer {
    int point;

    class Inner {
      int point() {
        return point;
      }
    }
  }

  static class Nesting {
    final Nesting self = this;
    final List<Object> parts =
        new ArrayList<>(
            List.of(
                new Keyless(),
                new int[] {1},
                new Timestamp(0),
                new HashSet<>(Set.of(1, 4)),
                LocalDate.of(2024, 1, 1)));
    long version = 7;

    @Override
    public boolean equals(Object other) {
      throw new AssertionError();
    }

    @Override
    public int hashCode() {
      throw new AssertionError();
    }
  }

  @Test
  void changeCountsAtAnyDepth() {
    needsCounts();
    assertThat(isRaisedAfter(new Nesting(), parts -> {})).isTrue();
    for (Consumer<List<Object>> change :
        List.<Consumer<List<Object>>>of(
            parts -> parts.add(null),
            parts -> ((Keyless) parts.get(0)).id.number++,
            parts -> ((int[]) parts.get(1))[0]++,
            parts -> ((Timestamp) parts.get(2)).setNanos(1),
            parts -> parts.set(3, new HashSet<>(Set.of(2, 3))))) {
      assertThat(isRaisedAfter(new Nesting(), change)).isFalse();
    }
    Outer outer = new Outer();
    Nesting viewing = new Nesting();
    viewing.parts.add(outer.new Inner());
    assertThat(isRaisedAfter(viewing, parts -> outer.point++)).isFalse();
  }

  @Test
  void whatCannotBeComparedCountsAsChanged() {
    needsCounts();
    List<Object> whole = new ArrayList<>(List.of(1));
    List<Object> broken = whole.subList(0, 1);
    whole.clear();
    List<Object> lazy =
        new AbstractList<>() {
          @Override
          public Object get(int index) {
            throw new AssertionError();
          }

          @Override
          public int size() {
            throw new AssertionError();
          }
        };
    for (Object part :
        List.of(
            new byte[500],
            Collections.nCopies(500, 1),
            Optional.of(1),
            new Counter(),
            broken,
            lazy)) {
      Nesting form = new Nesting();
      form.parts.add(part);
      assertThat(isRaisedAfter(form, parts -> {})).isFalse();
    }
  }

  private boolean isRaisedAfter(Nesting form, Consumer<List<Object>> change) {
    db.execute("UPDATE account SET version = 7");
    mapper(session, Puts.class).put(1, form);
    change.accept(form.parts);
    session.commit();
    return form.version == 8;
  }

  @Test
  void objectWithNoKeyMayChangeBetweenTwoSavesOfOneRow() {
    needsCounts();
    Puts puts = mapper(session, Puts.class);
    Keyless form = new Keyless();
    puts.put(1, form);
    form.note = "b";
    puts.put(1, form);
    puts.scan(1, form);
    assertThat(form.version).isEqualTo(10);
    session.rollback();
    assertThat(form.version).isEqualTo(7);

    rivalWrites(2);
    puts.put(1, form);
    form.note = "c";
    stale(() -> puts.scan(2, form));
  }

  static class Part {
    int id = 1;
    int size;
    long version = 7;
  }

  static class Whole extends Part {
    int tenantId = 1;
  }

  @Test
  void refillIsSeenInEachPartOfTheKey() {
    needsCounts();
    interface Lines {
      String SET = "UPDATE line SET size = 5 WHERE ";

      @VersionGuarded(property = "l.version")
      @Update(SET + "tenant_id = #{tenant} AND id = #{l.id}")
      int save(@Param("tenant") int tenant, @Param("l") Part line);

      @VersionGuarded(property = "l.version")
      @Update(SET + "tenant_id = #{tenant} AND id = #{id}")
      int put(@Param("tenant") int tenant, @Param("id") int id, @Param("l") Part line);

      @VersionGuarded(property = "l.version")
      @Update(SET + "tenant_id = ${tenant} AND id = #{l.id}")
      int spliced(@Param("tenant") int tenant, @Param("l") Part line);

      @VersionGuarded(property = "l.version")
      @Update(SET + "tenant_id = 1 AND id = #{l.id}")
      int fixed(@Param("l") Part line);

      @VersionGuarded
      @Update(SET + "tenant_id = 1 AND id = #{id}")
      int bare(Part line);
    }
    db.execute(
        "CREATE TABLE line (tenant_id INT, id INT, size INT, version INT, PRIMARY KEY (tenant_id, id))",
        "INSERT INTO line VALUES (1, 1, 0, 7)");
    Lines lines = mapper(session, Lines.class);
    List<Consumer<Part>> apart =
        List.of(
            line -> lines.save(1, line),
            line -> lines.put(1, 1, line),
            line -> lines.spliced(1, line));
    List<Consumer<Part>> fixed = List.of(lines::fixed, lines::bare);
    for (Consumer<Part> save : Stream.concat(apart.stream(), fixed.stream()).toList()) {
      assertThat(isRaised(new Part(), save, line -> {})).isTrue();
      assertThat(isRaised(new Part(), save, line -> line.size++)).isEqualTo(fixed.contains(save));
      assertThat(isRaised(new Whole(), save, line -> line.size++)).isTrue();
      assertThat(isRaised(new Whole(), save, line -> line.tenantId++)).isFalse();
      assertThat(isRaised(new Whole(), save, line -> line.id++)).isFalse();
    }
  }

  private <T extends Part> boolean isRaised(T line, Consumer<Part> save, Consumer<T> change) {
    db.execute("UPDATE line SET version = 7");
    save.accept(line);
    change.accept(line);
    session.commit();
    return line.version == 8;
  }

  @Test
  void hiddenCountsAreAnErrorThatNamesTheSetting() {
    assumeTrue(setup.option().equals(Setup.BULK));
    accounts.addPoints(1, 1, 7);
    accounts.addPoints(2, 1, 6);
    assertRefused(session::flushStatements, "-2", "useBulkStmts");
    assertRefused(session::commit, "cannot commit");
    session.close();
    assertAccount(1, 100, 7);
  }

  @Test
  void flushUnderAutocommitIsAllOrNothing() {
    needsCounts();
    try (SqlSession auto = factory.openSession(ExecutorType.BATCH, true)) {
      Accounts mapper = mapper(auto, Accounts.class);
      Account fresh = new Account(1, 1, 7L);
      mapper.save(fresh);
      mapper.save(new Account(2, 2, 6L));
      stale(auto::flushStatements);
      assertAccount(1, 100, 7);

      mapper.save(fresh);
      auto.flushStatements();
      assertThat(fresh.version).isEqualTo(8);
      assertAccount(1, 1, 8);
    }
  }

  @Test
  void oldSnapshotInABatchIsStale() {
    needsCounts();
    try (SqlSession old =
        factory.openSession(ExecutorType.BATCH, TransactionIsolationLevel.REPEATABLE_READ)) {
      Accounts mapper = mapper(old, Accounts.class);
      List<Account> all = List.of(mapper.find(1), mapper.find(2), mapper.find(3));
      rivalWrites(2);
      all.forEach(mapper::save);
      StaleVersionException e = stale(old::commit);
      assertThat(e.conflicts()).singleElement().returns(1, StaleVersionException.Conflict::index);
      assertThat(e.actualVersion()).hasValue(8);
    }
    assertAccount(3, 300, 7);
  }

  @Test
  void duplicatesShowAtTheCall() {
    Order first = new Order("a", 1);
    Order resent = new Order("a", 1);
    orders.createOrReplay(first);
    orders.createOrReplay(new Order("b", 1));
    assertThat(orders.createOrSkip(new Order("a", 1))).isZero();
    thrown(DuplicateRequestException.class, () -> orders.create(new Order("b", 1)));
    assertThat(orders.createOrReplay(resent)).isZero();
    session.commit();
    assertThat(resent.id).isNotNull().isEqualTo(first.id);
    assertOrdersAndKeys(2, 2);
  }

  @Test
  void failedFlushLeavesNoKeyBehind() {
    orders.create(new Order("good", 1));
    orders.create(new Order("bad", null));
    thrown(PersistenceException.class, session::flushStatements);
    assertThatThrownBy(session::commit).hasMessageContaining("cannot commit");
    session.close();
    assertOrdersAndKeys(0, 0);
  }

  @Test
  void callsThatAreNeverFlushedLeaveNoKeyBehind() {
    orders.create(new Order("a", 1));
    session.close();
    assertOrdersAndKeys(0, 0);
  }

  @Test
  void underAutocommitAKeyAndItsRowAreWrittenAtOnce() {
    try (SqlSession auto = factory.openSession(ExecutorType.BATCH, true)) {
      Orders mapper = mapper(auto, Orders.class);
      mapper.createUnguarded(new Order("earlier", 1));
      thrown(PersistenceException.class, () -> mapper.create(new Order("bad", null)));
      mapper.create(new Order("a", 1));
      assertOrdersAndKeys(2, 1);
    }
  }

  @Test
  void flushByAnotherPluginIsCheckedToo() {
    needsCounts();
    @Intercepts(
        @Signature(
            type = Executor.class,
            method = "update",
            args = {MappedStatement.class, Object.class}))
    class Flusher implements Interceptor {
      @Override
      public Object intercept(Invocation invocation) throws Throwable {
        Object result = invocation.proceed();
        ((Executor) invocation.getTarget()).flushStatements();
        return result;
      }
    }
    try (SqlSession other =
        factory(new Configuration(), new Flusher(), new IdempotentInterceptor())
            .openSession(ExecutorType.BATCH)) {
      stale(() -> mapper(other, Accounts.class).addPoints(1, 1, 6));
      stale(other::commit);
    }
  }

  interface Mixed {
    @VersionGuarded
    @DedupInsert(scope = "save", key = "id")
    @Update("UPDATE account SET point = #{point} WHERE id = #{id}")
    int saveOnce(Account account);

    @VersionGuarded
    @Update(
        "<script>UPDATE account SET point = 1 <if test='owner.account != null'>, name = 'owned'</if> WHERE id = #{a.id}</script>")
    int saveReadingALazyProperty(@Param("a") Account account, @Param("owner") Owner owner);
  }

  @Test
  void flushInTheMiddleOfACallKeepsTheObjectInStep() {
    needsCounts();
    Owner owner = mapper(session, Lazy.class).owner();
    Account account = new Account(1, 1, 7L);
    accounts.save(account);
    mapper(session, Mixed.class).saveReadingALazyProperty(account, owner);
    session.commit();
    assertThat(account.version).isEqualTo(9);

    try (SqlSession auto = factory.openSession(ExecutorType.BATCH, true)) {
      mapper(auto, Accounts.class).save(account);
      mapper(auto, Mixed.class).saveOnce(account);
    }
    assertThat(account.version).isEqualTo(11);
    assertAccount(1, 1, 11);
  }

  @Test
  void refilledObjectDoesNotMixUpTheIdsToReplay() {
    Order scratch = new Order("a", 1);
    orders.createOrReplay(scratch);
    scratch.requestId = "b";
    orders.createOrReplay(scratch);
    session.commit();
    Order resent = new Order("a", 1);
    orders.createOrReplay(resent);
    assertThat(resent.id).isEqualTo(db.number("SELECT id FROM orders WHERE request_id = 'a'"));
  }

  @Test
  void versionThatTheCallerSetsWhileTheSaveWaitsIsLeftAlone() {
    needsCounts();
    Account account = new Account(1, 1, 7L);
    accounts.save(account);
    account.version = 3L;

    session.commit();

    assertThat(account.version).isEqualTo(3);
    assertAccount(1, 1, 8);
  }

  @Test
  void batchWithNoGuardedCallGivesItsResults() {
    accounts.renameUnguarded(1, "x");

    assertThat(session.flushStatements()).hasSize(1);
  }

  @Test
  void callsDroppedByARollbackAreForgotten() {
    needsCounts();
    Account account = new Account(1, 1, 7L);
    accounts.save(account);
    session.rollback();

    accounts.save(account);
    session.commit();

    assertAccount(1, 1, 8);
  }
}
