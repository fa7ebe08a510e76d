package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;

import com.baomidou.mybatisplus.annotation.TableId;
import com.baomidou.mybatisplus.annotation.TableName;
import com.baomidou.mybatisplus.annotation.Version;
import com.baomidou.mybatisplus.core.MybatisConfiguration;
import com.baomidou.mybatisplus.core.conditions.Wrapper;
import com.baomidou.mybatisplus.core.conditions.update.UpdateWrapper;
import com.baomidou.mybatisplus.core.incrementer.DefaultIdentifierGenerator;
import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import com.baomidou.mybatisplus.core.toolkit.GlobalConfigUtils;
import com.baomidou.mybatisplus.extension.plugins.MybatisPlusInterceptor;
import com.baomidou.mybatisplus.extension.plugins.inner.OptimisticLockerInnerInterceptor;
import com.baomidou.mybatisplus.extension.plugins.inner.TenantLineInnerInterceptor;
import java.util.List;
import net.sf.jsqlparser.expression.LongValue;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** MyBatis-Plus's tenant rewriting and optimistic locker, registered inside us and outside. */
@Tag("mybatis-plus")
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class MyBatisPlusTest extends Contract {
  @TableName("account")
  public static class Entity {
    @TableId Long id;
    Integer point;
    @Version Long version;

    Entity(long id, int point, long version) {
      this.id = id;
      this.point = point;
      this.version = version;
    }
  }

  interface Entities extends BaseMapper<Entity> {
    @Override
    @VersionGuarded
    int updateById(@Param("et") Entity entity);

    @Override
    @VersionGuarded
    int update(@Param("et") Entity entity, @Param("ew") Wrapper<Entity> wrapper);
  }

  private void register(boolean usFirst) {
    MybatisPlusInterceptor plus = new MybatisPlusInterceptor();
    plus.addInnerInterceptor(new TenantLineInnerInterceptor(() -> new LongValue(1)));
    plus.addInnerInterceptor(new OptimisticLockerInnerInterceptor());
    Interceptor us = new IdempotentInterceptor();
    factory =
        usFirst
            ? factory(new MybatisConfiguration(), us, plus)
            : factory(new MybatisConfiguration(), plus, us);
  }

  @BeforeEach
  void addTenants() {
    db.execute("UPDATE account SET tenant_id = 2 WHERE id = 3");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void otherTenantsRowIsNeitherWrittenNorRevealed(boolean usFirst) {
    register(usFirst);
    assertThat(stale(() -> write(Accounts.class, m -> m.addPoints(3, 1, 7))).actualVersion())
        .isEmpty();
    assertThat(stale(() -> write(Accounts.class, m -> m.addPoints(1, 1, 6))).actualVersion())
        .hasValue(7);
    write(Accounts.class, m -> m.addPoints(1, 1, 7));
    assertAccount(1, 101, 8);
    assertAccount(3, 300, 7);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void tenantIsAddedToTheWriteAndNotToTheDedupTable(boolean usFirst) {
    register(usFirst);
    assertThat(write(Orders.class, m -> m.createOrSkip(new Order("a", 1)))).isEqualTo(1);
    assertThat(write(Orders.class, m -> m.createOrSkip(new Order("a", 1)))).isZero();
    assertThat(db.number("SELECT tenant_id FROM orders")).isEqualTo(1);
    try (SqlSession session = factory.openSession()) {
      assertThat(DedupKeys.of(session).find(DedupKey.of("create-order", "a"))).isPresent();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void versionRisesOnceAndOnlyOnSuccess(boolean usFirst) {
    register(usFirst);
    Entity entity = new Entity(1, 5, 7);
    write(Entities.class, m -> m.updateById(entity));
    write(Entities.class, m -> m.update(entity, new UpdateWrapper<Entity>().eq("id", 1)));
    assertThat(entity.version).isEqualTo(9);
    assertAccount(1, 5, 9);

    rivalWrites(1);
    StaleVersionException e = stale(() -> write(Entities.class, m -> m.updateById(entity)));
    assertThat(List.of(e.expectedVersion(), e.actualVersion().orElseThrow()))
        .containsExactly(9L, 10L);
    assertThat(
            stale(
                    () ->
                        write(
                            Entities.class,
                            m -> m.update(entity, new UpdateWrapper<Entity>().eq("id", 1))))
                .actualVersion())
        .hasValue(10);
    assertThat(entity.version).isEqualTo(9);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void batchSavesAnEntityTwiceAndRestoresItAfterAConflict(boolean usFirst) {
    register(usFirst);
    Entity entity = new Entity(1, 5, 7);
    try (SqlSession session = factory.openSession(ExecutorType.BATCH)) {
      Entities entities = mapper(session, Entities.class);
      entities.updateById(entity);
      entities.updateById(entity);
      session.commit();
      assertThat(entity.version).isEqualTo(9);

      entities.updateById(entity);
      entities.updateById(entity);
      entities.updateById(new Entity(3, 5, 7));
      assertThat(stale(session::commit).conflicts())
          .singleElement()
          .returns(2, StaleVersionException.Conflict::index);
    }
    assertThat(entity.version).isEqualTo(9);
    assertAccount(1, 5, 9);
  }

  @TableName("account")
  public static class Created {
    @TableId Long id;
    String name = "request";
    Integer point = 1;
  }

  interface Creations extends BaseMapper<Created> {
    @Override
    @DedupInsert(scope = "create", key = "name", onDuplicate = OnDuplicate.REPLAY)
    int insert(Created entity);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void replayGivesTheIdThatMyBatisPlusAssigned(boolean usFirst) {
    register(usFirst);
    GlobalConfigUtils.getGlobalConfig(factory.getConfiguration())
        .setIdentifierGenerator(new DefaultIdentifierGenerator(1, 1));
    Created first = new Created();
    Created resent = new Created();
    assertThat(write(Creations.class, m -> m.insert(first))).isOne();
    assertThat(write(Creations.class, m -> m.insert(resent))).isZero();
    assertThat(resent.id)
        .isEqualTo(first.id)
        .isEqualTo(db.number("SELECT id FROM account WHERE name = 'request'"));
  }

  interface Once {
    @DedupInsert(scope = "save", key = "et.id", onDuplicate = OnDuplicate.SKIP)
    @VersionGuarded
    @Update("UPDATE account SET point = #{et.point} WHERE id = #{et.id}")
    int save(@Param("et") Entity entity);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void writeThatIsSkippedOrDroppedLeavesTheVersionAsItWas(boolean usFirst) {
    register(usFirst);
    Entity entity = new Entity(1, 5, 7);
    assertThat(write(Once.class, m -> m.save(entity))).isOne();
    assertThat(write(Once.class, m -> m.save(entity))).isZero();
    assertThat(entity.version).isEqualTo(8);

    try (SqlSession session = factory.openSession(ExecutorType.BATCH)) {
      mapper(session, Entities.class).updateById(entity);
      session.rollback();
      assertThat(entity.version).isEqualTo(8);
      mapper(session, Entities.class).updateById(entity);
    }
    assertThat(entity.version).isEqualTo(8);
    assertAccount(1, 5, 8);
  }
}
