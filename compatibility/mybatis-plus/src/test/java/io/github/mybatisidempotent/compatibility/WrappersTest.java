package io.github.mybatisidempotent.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.baomidou.mybatisplus.annotation.FieldFill;
import com.baomidou.mybatisplus.annotation.FieldStrategy;
import com.baomidou.mybatisplus.annotation.TableField;
import com.baomidou.mybatisplus.annotation.TableId;
import com.baomidou.mybatisplus.annotation.TableLogic;
import com.baomidou.mybatisplus.annotation.TableName;
import com.baomidou.mybatisplus.annotation.Version;
import com.baomidou.mybatisplus.core.conditions.update.UpdateWrapper;
import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import com.baomidou.mybatisplus.extension.plugins.MybatisPlusInterceptor;
import com.baomidou.mybatisplus.extension.plugins.inner.DynamicTableNameInnerInterceptor;
import com.baomidou.mybatisplus.extension.plugins.inner.OptimisticLockerInnerInterceptor;
import io.github.mybatisidempotent.ExpectRows;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.List;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.mybatis.spring.mapper.MapperFactoryBean;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.transaction.support.TransactionTemplate;

/** Which version a declared table checks when MyBatis-Plus's wrappers and plugins take part. */
class WrappersTest {
  @TableName("slip")
  public static class Slip {
    @TableId Long id;
    Integer points;
    @Version Integer version = 0;
    @TableLogic Integer deleted;

    @TableField(fill = FieldFill.UPDATE)
    String editor;

    @TableField(updateStrategy = FieldStrategy.NEVER)
    String lang;
  }

  public static class Command {
    Slip slip;

    public Integer getVersion() {
      return slip.version;
    }
  }

  interface Slips extends BaseMapper<Slip> {
    @Update("UPDATE ${table} SET points = 50 WHERE id = 1")
    int pay(@Param("table") String table);

    @Update("UPDATE slip SET points = 9 WHERE id = #{slip.id}")
    int run(Command command);

    @ExpectRows
    @Update("UPDATE slip SET points = #{et.points} ${ew.customSqlSegment}")
    int expect(@Param("et") Slip slip, @Param("ew") UpdateWrapper<Slip> where);

    @Update(
        "UPDATE slip SET points = 9 WHERE id = #{et.id}; UPDATE slip SET points = 9 WHERE id = #{other.id}")
    int saveBoth(@Param("et") Slip one, @Param("other") Slip other);
  }

  static class App {
    @Bean
    MapperFactoryBean<Slips> slips(SqlSessionFactory factory) {
      MapperFactoryBean<Slips> bean = new MapperFactoryBean<>(Slips.class);
      bean.setSqlSessionFactory(factory);
      return bean;
    }
  }

  static class ByYear {
    @Bean
    MybatisPlusInterceptor plugins() {
      MybatisPlusInterceptor all = new MybatisPlusInterceptor();
      all.addInnerInterceptor(
          new DynamicTableNameInnerInterceptor(
              (sql, name) -> name.equals("slip") ? "year_2024" : name));
      all.addInnerInterceptor(new OptimisticLockerInnerInterceptor());
      return all;
    }
  }

  private TestDatabase db;
  private ConfigurableApplicationContext context;
  private Slips slips;

  @BeforeEach
  void create() {
    db = TestDatabase.create(Vendor.MYSQL);
    db.execute(
        "CREATE TABLE slip (id BIGINT PRIMARY KEY, points INT, version INT, deleted INT DEFAULT 0, editor VARCHAR(9),"
            + " lang CHAR(2) DEFAULT 'de')",
        "INSERT INTO slip (id, points, version) VALUES (1, 0, 5), (2, 0, 0)",
        "CREATE TABLE year_2024 LIKE slip",
        "INSERT INTO year_2024 SELECT * FROM slip");
  }

  @AfterEach
  void stop() {
    if (context != null) {
      context.close();
    }
    if (db != null) {
      db.close();
    }
  }

  private void start(String setting, Class<?>... more) {
    context = Apps.app(db, App.class).sources(more).run("--mybatis-idempotent." + setting);
    slips = context.getBean(Slips.class);
  }

  private void start(Class<?>... more) {
    start("versioned-entities=true", more);
  }

  private void assertFirst(String table, int points, int version) {
    assertThat(db.rows("SELECT points, version FROM " + table + " WHERE id = 1"))
        .containsExactly(List.of(points, version));
  }

  private static Slip slip(Long id, Integer points, Integer version) {
    Slip slip = new Slip();
    slip.id = id;
    slip.points = points;
    slip.version = version;
    return slip;
  }

  private static UpdateWrapper<Slip> firstAt(int version) {
    return new UpdateWrapper<Slip>().eq("id", 1).eq("version", version);
  }

  @Test
  void checkInTheWrapperDecidesWhichVersionIsExpected() {
    start();
    assertThat(slips.update(slip(1L, 9, 6), firstAt(5))).isOne();
    assertThat(slips.update(slip(null, 9, 7), firstAt(6))).isOne();
    assertThat(slips.update(slip(1L, 9, null), firstAt(7))).isOne();
    Slip read = slips.selectById(1);
    assertThat(slips.update(read, firstAt(8))).isOne();
    assertThat(read.version).isEqualTo(9);

    assertThatThrownBy(() -> slips.update(slip(1L, 1, 9), firstAt(8)))
        .isInstanceOf(StaleVersionException.class);
    assertFirst("slip", 9, 9);
  }

  @Test
  void entityInAWrapperIsOnlyAFilter() {
    start(VersionedEntitiesTest.Locker.class);
    Slip read = slips.selectById(1);
    assertThat(slips.update(read, new UpdateWrapper<>(slip(1L, null, null)))).isOne();
    assertThat(read.version).isEqualTo(6);
    assertThatThrownBy(
            () -> slips.update(slip(1L, 9, 5), new UpdateWrapper<>(slip(1L, null, null))))
        .isInstanceOf(StaleVersionException.class);
    assertFirst("slip", 0, 6);
  }

  @Test
  void refusalTakesBackWhatTheLockerHasRaised() {
    start(VersionedEntitiesTest.Locker.class);
    Slip read = slips.selectById(1);
    assertThatThrownBy(() -> slips.saveBoth(read, slips.selectById(2)))
        .isInstanceOf(InvalidGuardException.class);
    assertThat(read.version).isEqualTo(5);
    assertThatThrownBy(() -> slips.expect(read, new UpdateWrapper<Slip>().eq("id", 1)))
        .isInstanceOf(InvalidGuardException.class);
    assertThat(read.version).isEqualTo(5);
  }

  @Test
  void objectFollowsItsRowWhereverTheCallShowsItsKey() {
    start(VersionedEntitiesTest.Locker.class);
    Command command = new Command();
    Slip read = slips.selectById(1);
    command.slip = read;
    slips.run(command);
    slips.update(read, new UpdateWrapper<Slip>().eq("id", "01"));
    slips.update(null, new UpdateWrapper<>(read).set("editor", "x"));
    assertThat(read.version).isEqualTo(8);

    slips.update(read, new UpdateWrapper<Slip>().apply("id = (SELECT {0} - 4)", 5));
    assertThat(read.version).isEqualTo(9);
    assertFirst("slip", 0, 9);

    read.version = 0;
    assertThat(slips.update(read, new UpdateWrapper<Slip>().apply("id = (SELECT {0} - 4)", 6)))
        .isOne();
    assertThat(read.version).as("the computed key is another row's").isZero();
  }

  @Test
  void rollbackTakesItBackBesideAFilterWithAVersion() {
    start(VersionedEntitiesTest.Locker.class);
    Slip read = slips.selectById(1);
    context
        .getBean(TransactionTemplate.class)
        .executeWithoutResult(
            status -> {
              slips.update(read, new UpdateWrapper<>(slip(1L, null, 5)));
              assertThat(read.version).isEqualTo(6);
              status.setRollbackOnly();
            });
    assertThat(read.version).isEqualTo(5);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void objectThatIsCopiedToAnotherRowKeepsItsVersion(boolean locker) {
    start(locker ? VersionedEntitiesTest.Locker.class : App.class);
    db.execute("UPDATE slip SET version = 5");
    Slip first = slips.selectById(1);
    assertThat(slips.update(first, new UpdateWrapper<Slip>().eq("id", 2))).isOne();
    assertThat(first.version).isEqualTo(5);
    assertThat(db.number("SELECT version FROM slip WHERE id = 2")).isEqualTo(6);
  }

  @Test
  void logicalDeleteChecksOnlyAnObjectThatWasRead() {
    start();
    Slip readAtZero = slip(2L, null, 0);
    db.execute("UPDATE slip SET version = 1 WHERE id = 2");
    assertThatThrownBy(() -> slips.deleteById(readAtZero))
        .isInstanceOf(StaleVersionException.class);
    assertThatThrownBy(() -> slips.deleteById(readAtZero, true))
        .isInstanceOf(StaleVersionException.class);
    assertThat(slips.deleteByIds(List.of(2L))).isOne();
    assertThat(slips.deleteById(1L)).isOne();
    assertFirst("slip", 0, 6);
  }

  @Test
  void renamedTableIsNotSavedWhileAStatementMayUpdateItUnderItsRealName() {
    start(ByYear.class);
    Slip read = slips.selectById(1);
    assertThatThrownBy(() -> slips.updateById(read))
        .isInstanceOf(InvalidGuardException.class)
        .hasMessageContainingAll("year_2024", ".pay", "Declare");
    assertFirst("year_2024", 0, 5);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void entityKeepsItsVersionIfAConditionMayLeadToOtherRows(boolean locker) {
    start(locker ? VersionedEntitiesTest.Locker.class : App.class);
    db.execute("UPDATE slip SET version = 5");
    Slip first = slips.selectById(1);
    assertThat(slips.update(first, new UpdateWrapper<Slip>().gt("id", 1))).isPositive();
    assertThat(first.version).isEqualTo(5);
    assertThat(db.number("SELECT version FROM slip WHERE id = 2")).isEqualTo(6);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void entityWithAWiderKeyThanItsIdFollowsItsOwnRow(boolean locker) {
    db.execute("ALTER TABLE slip DROP PRIMARY KEY, ADD PRIMARY KEY (id, lang)");
    start(locker ? VersionedEntitiesTest.Locker.class : App.class);
    Slip german = slips.selectById(1);
    slips.updateById(german);
    slips.updateById(List.of(german, german));
    slips.updateById(german);
    assertThat(german.version).isEqualTo(9);
    assertFirst("slip", 0, 9);

    db.execute("INSERT INTO slip (id, lang, version) VALUES (1, 'en', 9)");
    assertThat(slips.update(german, new UpdateWrapper<Slip>().eq("id", 1).eq("lang", "en")))
        .isOne();
    assertThat(german.version).isEqualTo(9);
  }

  @Test
  void versionThatAWrapperSetsAndDoesNotCompareIsRefused() {
    start();
    assertThatThrownBy(() -> slips.update(new UpdateWrapper<Slip>().set("version", 5).eq("id", 1)))
        .isInstanceOf(InvalidGuardException.class)
        .hasMessageContaining("or the next");
    assertFirst("slip", 0, 5);
  }

  @Test
  void patternRaisesTheRenamedTableUnderItsRealName() {
    start("versioned-tables=slip,year_*", ByYear.class);
    Slip read = slips.selectById(1);
    slips.pay("year_2024");
    assertThatThrownBy(() -> slips.updateById(read)).isInstanceOf(StaleVersionException.class);
    assertFirst("year_2024", 50, 6);
  }
}
