package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;

import com.baomidou.mybatisplus.annotation.IdType;
import com.baomidou.mybatisplus.annotation.TableField;
import com.baomidou.mybatisplus.annotation.TableId;
import com.baomidou.mybatisplus.annotation.TableName;
import com.baomidou.mybatisplus.annotation.Version;
import com.baomidou.mybatisplus.core.MybatisConfiguration;
import com.baomidou.mybatisplus.core.conditions.update.UpdateWrapper;
import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import com.baomidou.mybatisplus.extension.plugins.MybatisPlusInterceptor;
import com.baomidou.mybatisplus.extension.plugins.inner.DynamicTableNameInnerInterceptor;
import com.baomidou.mybatisplus.extension.plugins.inner.InnerInterceptor;
import com.baomidou.mybatisplus.extension.plugins.inner.OptimisticLockerInnerInterceptor;
import com.baomidou.mybatisplus.extension.plugins.inner.PaginationInnerInterceptor;
import com.baomidou.mybatisplus.extension.plugins.inner.TenantLineInnerInterceptor;
import com.baomidou.mybatisplus.extension.plugins.pagination.Page;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import net.sf.jsqlparser.expression.LongValue;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.transaction.managed.ManagedTransactionFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** MyBatis-Plus's entities and plugins on declared tables. */
@Tag("mybatis-plus")
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class PlusEntitiesTest extends Contract {
  @TableName("account")
  public static class Member {
    @TableId(type = IdType.INPUT)
    Long id;

    Integer point = 9;
    @Version Long version;

    Member() {}

    Member(long id, Long version) {
      this.id = id;
      this.version = version;
    }
  }

  /** It shares its key with an account. */
  @TableName("profile")
  public static class Profile {
    @TableId Long id = 1L;
    @Version Long version = 7L;
  }

  @TableName("card")
  public static class Card {
    @TableId Long cardId = 1L;
    Long parentId = 2L;
    @Version Long version = 7L;
  }

  interface Members extends BaseMapper<Member> {
    @Update("UPDATE account SET point = 3 WHERE id = 1")
    int reset();

    @VersionGuarded(property = "et.version")
    @Update("UPDATE account SET point = #{et.point} WHERE id BETWEEN #{et.id} AND #{et.id}")
    int saveAtOnce(@Param("et") Member member);

    @Update("UPDATE account SET point = #{et.point} WHERE id = #{et.id}")
    int saveAll(@Each @Param("et") List<Member> members);

    @Select("SELECT id FROM account")
    Page<Long> ids(Page<Long> page);
  }

  interface Profiles extends BaseMapper<Profile> {
    @Update("UPDATE account SET point = 9 WHERE id = #{id}")
    int reward(Profile profile);
  }

  interface Cards extends BaseMapper<Card> {
    @Update("UPDATE card_${region} SET parent_id = 0 WHERE card_id = #{card.cardId}")
    int saveIn(@Param("region") String region, @Param("card") Card card);

    @Update("UPDATE card SET parent_id = 0 WHERE card_id = #{parentId}")
    int makeRoot(Card child);
  }

  private void use(String tables, InnerInterceptor... inner) {
    MybatisPlusInterceptor plus = new MybatisPlusInterceptor();
    plus.setInterceptors(List.of(inner));
    factory =
        factory(
            new MybatisConfiguration(),
            plus,
            IdempotentInterceptor.builder().versionedTables(tables).build());
  }

  private void createCards(String table) {
    db.execute(
        "CREATE TABLE " + table + " (card_id INT PRIMARY KEY, parent_id INT, version INT)",
        "INSERT INTO " + table + " VALUES (1, 2, 7), (2, 0, 7)");
  }

  @Test
  void batchSavesOneEntityAgainAndAgainWithOrWithoutTheLocker() {
    Member member = new Member(1, 7L);
    for (InnerInterceptor inner :
        List.of(new OptimisticLockerInnerInterceptor(), new PaginationInnerInterceptor())) {
      use("account", inner);
      try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
        for (int i = 0; i < 3; i++) {
          mapper(batch, Members.class).updateById(member);
        }
        batch.commit();
      }
    }
    assertThat(member.version).isEqualTo(13);
    assertAccount(1, 9, 13);
  }

  @Test
  void entityThatIsRefilledBeforeTheFlushIsNotRaised() {
    List<BiConsumer<Members, Member>> saves =
        List.of(
            Members::updateById,
            (m, member) -> m.update(member, new UpdateWrapper<Member>().eq("id", member.id)));
    for (InnerInterceptor inner :
        List.of(new OptimisticLockerInnerInterceptor(), new PaginationInnerInterceptor())) {
      use("account", inner);
      for (BiConsumer<Members, Member> save : saves) {
        db.execute("UPDATE account SET version = 7");
        Member member = new Member(1, 7L);
        try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
          save.accept(mapper(batch, Members.class), member);
          save.accept(mapper(batch, Members.class), member);
          member.id = 2L;
          member.version = 7L;
          batch.commit();
        }
        assertThat(member.version).isEqualTo(7);
        assertAccount(1, 9, 9);
      }
    }
  }

  @TableName("account")
  public static class Numbered {
    @TableId("id")
    Long number = 1L;

    Integer point = 9;
    @Version Long version = 7L;
  }

  @Test
  void refillIsSeenByTheEntitysOwnMapping() {
    interface Numbers extends BaseMapper<Numbered> {}
    use("account");
    Numbered row = new Numbered();
    try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
      mapper(batch, Numbers.class).update(row, new UpdateWrapper<Numbered>().eq("id", row.number));
      row.number = 2L;
      batch.commit();
    }
    assertThat(row.version).isEqualTo(7);
    assertAccount(1, 9, 8);
  }

  @Test
  void rollbackTakesBackTheLockersRaisesThoughTheKeyHasChanged() {
    db.execute("UPDATE account SET version = 9 WHERE id = 2");
    use("account", new OptimisticLockerInnerInterceptor());
    for (boolean savedAgain : List.of(false, true)) {
      for (boolean flushed : List.of(false, true)) {
        Member member = new Member(1, 7L);
        try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
          Members members = mapper(batch, Members.class);
          members.updateById(member);
          members.updateById(member);
          member.id = 2L;
          if (savedAgain) {
            members.updateById(member);
          }
          if (flushed) {
            batch.flushStatements();
          }
          batch.rollback();
        }
        assertThat(member.version).as("%s %s", savedAgain, flushed).isEqualTo(7);
      }
    }
  }

  @Test
  void noneOfTheLockersRaisesStandsWhereARollbackCannotBeSeen() throws SQLException {
    use("account", new OptimisticLockerInnerInterceptor());
    ManagedTransactionFactory managed = new ManagedTransactionFactory();
    factory.getConfiguration().setEnvironment(new Environment("test", managed, db.dataSource()));
    for (BiConsumer<Members, Member> last :
        List.<BiConsumer<Members, Member>>of(
            Members::updateById,
            Members::saveAtOnce,
            (m, member) -> m.saveAll(List.of(member, member)))) {
      Member member = new Member(1, 7L);
      Connection container = db.dataSource().getConnection();
      container.setAutoCommit(false);
      try (SqlSession batch = factory.openSession(ExecutorType.BATCH, container)) {
        Members members = mapper(batch, Members.class);
        members.updateById(member);
        members.updateById(member);
        try {
          last.accept(members, member);
        } catch (StaleVersionException hasKeptItsOldVersion) {
          assertThat(member.version).isEqualTo(7);
        }
        batch.flushStatements();
        container.rollback();
      }
      assertThat(member.version).isEqualTo(7);
    }
  }

  @Test
  void staleSaveLosesItsRaiseThoughALaterOneHasCausedTheFlush() {
    use("account", new OptimisticLockerInnerInterceptor());
    Member member = new Member(1, 6L);
    try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
      mapper(batch, Members.class).updateById(member);
      stale(() -> mapper(batch, Members.class).saveAtOnce(member));
    }
    assertThat(member.version).isEqualTo(6);
  }

  @Test
  void reusedWrapperLeavesEachEntityWithItsRow() {
    for (InnerInterceptor inner :
        List.of(new OptimisticLockerInnerInterceptor(), new PaginationInnerInterceptor())) {
      use("account", inner);
      db.execute("UPDATE account SET version = 7");
      List<Member> members = List.of(new Member(1, 7L), new Member(2, 7L));
      UpdateWrapper<Member> wrapper = new UpdateWrapper<>();
      try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
        for (Member member : members) {
          wrapper.clear();
          mapper(batch, Members.class).update(member, wrapper.eq("id", member.id));
        }
        batch.flushStatements();
        assertThat(members).extracting(member -> member.version).containsOnly(8L);
        batch.rollback();
      }
      assertThat(members).extracting(member -> member.version).containsOnly(7L);
    }
  }

  @Test
  void childIsNotRaisedWithItsParentsRow() {
    createCards("card");
    use("card");
    Card child = new Card();

    write(Cards.class, m -> m.makeRoot(child));

    assertThat(child.version).isEqualTo(7);
    assertThat(db.number("SELECT version FROM card WHERE card_id = 2")).isEqualTo(8);
  }

  @Test
  void entityWithAVersionOfItsOwnIsNotRaisedWithARowOfTheSameId() {
    use("account");
    Profile profile = new Profile();

    write(Profiles.class, m -> m.reward(profile));

    assertThat(profile.version).isEqualTo(7);
    assertAccount(1, 9, 8);
  }

  @Test
  void entityIsCheckedInEachTableOfItsPattern() {
    createCards("card_east");
    use("card_*");

    write(Cards.class, m -> m.saveIn("east", new Card()));

    stale(() -> write(Cards.class, m -> m.saveIn("east", new Card())));
  }

  @Test
  void mapIsRaisedOnlyWithItsOwnRowOfARenamedTable() {
    interface Docs {
      @Update("UPDATE doc SET point = 9 WHERE id = #{d.id} AND user_id = #{to}")
      int copy(@Param("d") Map<String, Object> doc, @Param("to") int to);
    }
    db.execute(
        "CREATE TABLE doc_2 (id INT, user_id INT, point INT, version INT, PRIMARY KEY (id, user_id))",
        "INSERT INTO doc_2 VALUES (1, 3, 0, 7), (1, 4, 0, 7)");
    use("doc*", new DynamicTableNameInnerInterceptor((sql, table) -> table + "_2"));
    for (String name : List.of("userId", "user_id", "USER_ID")) {
      db.execute("UPDATE doc_2 SET version = 7");
      Map<String, Object> doc = new HashMap<>(Map.of("id", 1, name, 3, "version", 7L));
      write(Docs.class, m -> m.copy(doc, 4));
      assertThat(doc).containsEntry("version", 7L);
      write(Docs.class, m -> m.copy(doc, 3));
      assertThat(doc).containsEntry("version", 8L);
    }
  }

  @Test
  void renamedTableOfATenantIsCheckedRaisedAndPaged() {
    db.execute(
        "CREATE TABLE account_2 (id BIGINT PRIMARY KEY, point INT, version BIGINT, tenant_id INT)");
    use(
        "account*",
        new DynamicTableNameInnerInterceptor((sql, table) -> table + "_2"),
        new TenantLineInnerInterceptor(() -> new LongValue(5)),
        new PaginationInnerInterceptor(),
        new OptimisticLockerInnerInterceptor());
    Member member = new Member(1, null);

    try (SqlSession session = factory.openSession(true)) {
      Members members = mapper(session, Members.class);
      members.insert(member);
      members.updateById(member);
      members.reset();
      assertThat(stale(() -> members.updateById(member)).actualVersion()).hasValue(2);
      assertThat(members.ids(Page.of(1, 1)).getTotal()).isOne();
    }

    assertThat(member.version).isOne();
    assertThat(db.number("SELECT version FROM account_2 WHERE point = 3 AND tenant_id = 5"))
        .isEqualTo(2);
    assertAccount(1, 100, 7);
  }

  @Test
  void entityThatAWrapperPicksByItsOwnKeyIsChecked() {
    use("account");
    Member member = new Member(1, 7L);
    write(Members.class, m -> m.update(member, new UpdateWrapper<Member>().eq("id", 1)));
    assertThat(member.version).isEqualTo(8);
    stale(
        () ->
            write(
                Members.class,
                m -> m.update(new Member(1, 7L), new UpdateWrapper<Member>().eq("id", 1))));
    assertAccount(1, 9, 8);
  }

  @Test
  void versionedEntityDeclaresItsTable() {
    factory =
        factory(
            new MybatisConfiguration(),
            IdempotentInterceptor.builder().versionedEntities(true).build());
    assertThat(write(Members.class, m -> m.updateById(new Member(1, 7L)))).isOne();
    stale(() -> write(Members.class, m -> m.updateById(new Member(1, 7L))));
    write(Members.class, Members::reset);
    assertAccount(1, 3, 9);
  }

  @TableName("account")
  public static class Revised {
    @TableId Long id = 1L;

    @TableField("version")
    Long revision = 6L;
  }

  @Test
  void entityTellsWhatItCallsTheDeclaredColumn() {
    interface Reviseds extends BaseMapper<Revised> {}
    use("account");
    stale(() -> write(Reviseds.class, m -> m.deleteById(new Revised())));
    assertAccount(1, 100, 7);
  }

  @Test
  void queryBeforeAGuardIsAddedIsNoWrite() {
    use("");
    assertThat(this.<Members, List<Member>>call(Members.class, m -> m.selectList(null)))
        .isNotEmpty();
    assertThat(write(LateMappersTest.Late.class, m -> m.save(7))).isOne();
  }
}
