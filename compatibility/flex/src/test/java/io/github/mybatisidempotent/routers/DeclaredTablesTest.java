package io.github.mybatisidempotent.routers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mybatisflex.annotation.Column;
import com.mybatisflex.annotation.Id;
import com.mybatisflex.annotation.KeyType;
import com.mybatisflex.annotation.Table;
import com.mybatisflex.core.BaseMapper;
import com.mybatisflex.core.activerecord.Model;
import com.mybatisflex.core.query.QueryWrapper;
import com.mybatisflex.core.row.Db;
import com.mybatisflex.core.row.DbChain;
import com.mybatisflex.core.row.Row;
import com.mybatisflex.core.row.RowKey;
import com.mybatisflex.core.update.UpdateChain;
import com.mybatisflex.core.util.UpdateEntity;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.fixtures.Race;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.io.Serializable;
import java.util.List;
import org.apache.ibatis.annotations.Delete;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.mybatis.spring.mapper.MapperFactoryBean;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;

/** One setting guards Flex's own methods, with its locking or without. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
public class DeclaredTablesTest {
  @Table("ticket")
  public static class Locked {
    @Id(keyType = KeyType.Auto)
    Long id;

    Integer points;

    @Column(version = true)
    Long version;
  }

  @Table("ticket")
  public static class Plain {
    @Id(keyType = KeyType.Auto)
    Long id;

    Integer points;
    Long version;
  }

  @Table("ticket")
  public static class StartsAtZero {
    @Id Long id;
    Integer points;

    @Column(version = true)
    Long version = 0L;

    public void setPoints(Integer points) {
      this.points = points;
    }

    public void setVersion(Long version) {
      this.version = version;
    }
  }

  @Table("ticket")
  public static class Active extends Model<Active> {
    private static final long serialVersionUID = 1L;

    @Id Long id;
    Long version;
  }

  @Table("ticket")
  public static class Cancellable {
    @Id Long id;
    Long version;

    @Column(isLogicDelete = true)
    Integer points;
  }

  public interface Actives extends BaseMapper<Active> {}

  public interface Cancellables extends BaseMapper<Cancellable> {
    @Override
    default int delete(Cancellable entity) {
      return BaseMapper.super.delete(entity);
    }
  }

  public interface Logicals extends BaseMapper<Cancellable> {}

  public interface OwnDeletes extends BaseMapper<Plain> {
    /** Flex passes an entity's key as an array. */
    @Override
    @Delete("DELETE FROM ticket WHERE id = #{id[0]}")
    int deleteById(@Param("id") Serializable id);
  }

  public interface Zeros extends BaseMapper<StartsAtZero> {}

  public interface Lockeds extends BaseMapper<Locked> {}

  public interface Plains extends BaseMapper<Plain> {}

  @EnableAutoConfiguration
  static class App {
    @Bean
    MapperFactoryBean<Lockeds> lockedTickets(SqlSessionFactory factory) {
      return mapper(Lockeds.class, factory);
    }

    @Bean
    MapperFactoryBean<Plains> plainTickets(SqlSessionFactory factory) {
      return mapper(Plains.class, factory);
    }

    @Bean
    MapperFactoryBean<OwnDeletes> ownDeletes(SqlSessionFactory factory) {
      return mapper(OwnDeletes.class, factory);
    }

    @Bean
    MapperFactoryBean<Zeros> zeroTickets(SqlSessionFactory factory) {
      return mapper(Zeros.class, factory);
    }

    @Bean
    MapperFactoryBean<Actives> activeTickets(SqlSessionFactory factory) {
      return mapper(Actives.class, factory);
    }

    @Bean
    MapperFactoryBean<Cancellables> cancellableTickets(SqlSessionFactory factory) {
      return mapper(Cancellables.class, factory);
    }

    @Bean
    MapperFactoryBean<Logicals> logicalTickets(SqlSessionFactory factory) {
      return mapper(Logicals.class, factory);
    }

    private static <M> MapperFactoryBean<M> mapper(Class<M> type, SqlSessionFactory factory) {
      MapperFactoryBean<M> bean = new MapperFactoryBean<>(type);
      bean.setSqlSessionFactory(factory);
      return bean;
    }
  }

  private TestDatabase db;
  private ConfigurableApplicationContext context;
  private Lockeds lockeds;
  private Plains plains;

  @BeforeAll
  void start() {
    db = TestDatabase.create(Vendor.MYSQL);
    db.execute(
        "CREATE TABLE ticket (id BIGINT AUTO_INCREMENT PRIMARY KEY, points INT, version INT)");
    context =
        new SpringApplicationBuilder(App.class)
            .web(WebApplicationType.NONE)
            .properties(Library.properties(RoutedApp.MYSQL, db))
            .properties("mybatis-idempotent.versioned-entities=true")
            .run();
    lockeds = context.getBean(Lockeds.class);
    plains = context.getBean(Plains.class);
  }

  @BeforeEach
  void fill() {
    db.execute("DELETE FROM ticket", "INSERT INTO ticket VALUES (1, 0, 0)");
  }

  @AfterAll
  void stop() {
    if (context != null) {
      context.close();
    }
    if (db != null) {
      db.close();
    }
  }

  private void assertTicket(long id, int points, int version) {
    assertThat(db.rows("SELECT points, version FROM ticket WHERE id = ?", id))
        .containsExactly(List.of(points, version));
  }

  private static QueryWrapper first() {
    return QueryWrapper.create().eq("id", 1);
  }

  @Test
  void insertedObjectsFollowTheirRows() {
    Plain plain = new Plain();
    Locked locked = new Locked();
    List<Plain> many = List.of(new Plain(), new Plain());
    plain.points = locked.points = many.get(0).points = many.get(1).points = 5;
    plains.insertSelective(plain);
    lockeds.insert(locked);
    plains.insertBatch(many);
    // Flex reads no ids of a batch.
    many.get(0).id = locked.id + 1;
    many.get(1).id = locked.id + 2;

    plains.update(plain);
    plains.update(plain);
    lockeds.update(locked);
    lockeds.update(locked);
    Db.executeBatch(many, Plains.class, (mapper, row) -> mapper.update(row));

    assertThat(List.of(plain.version, locked.version, many.get(1).version))
        .containsExactly(2L, 2L, 1L);
    assertTicket(plain.id, 5, 2);
    assertTicket(locked.id, 5, 2);
    assertTicket(many.get(1).id, 5, 1);
  }

  @Test
  void staleAndFreshObjectsAreNotWritten() {
    Plain plain = plains.selectOneById(1);
    Locked locked = lockeds.selectOneById(1);
    Db.updateBySql("UPDATE ticket SET points = ? WHERE id = ?", 50, 1);

    assertThatThrownBy(() -> plains.update(plain)).isInstanceOf(StaleVersionException.class);
    assertThatThrownBy(() -> lockeds.update(locked)).isInstanceOf(StaleVersionException.class);
    assertThatThrownBy(() -> plains.updateByQuery(plain, first()))
        .isInstanceOf(StaleVersionException.class);
    plain.version = null;
    assertThatThrownBy(() -> plains.update(plain)).isInstanceOf(InvalidGuardException.class);
    assertTicket(1, 50, 1);
  }

  @Test
  void entityThatIsSavedByQueryIsCheckedWithOrWithoutItsKey() {
    Locked locked = lockeds.selectOneById(1);
    QueryWrapper byPoints = QueryWrapper.create().ge("points", 0);
    lockeds.updateByQuery(locked, byPoints);
    assertThat(locked.version).isOne();
    Db.updateBySql("UPDATE ticket SET points = 50");

    assertThatThrownBy(
            () ->
                lockeds.updateByQuery(
                    locked, QueryWrapper.create().where("id = ? OR points >= ?", 9, 0)))
        .isInstanceOf(StaleVersionException.class);

    assertThatThrownBy(() -> lockeds.updateByQuery(locked, byPoints))
        .isInstanceOf(StaleVersionException.class);
    locked.id = null;
    assertThatThrownBy(() -> lockeds.updateByQuery(locked, first()))
        .isInstanceOf(StaleVersionException.class);
    assertThatThrownBy(() -> lockeds.deleteByQuery(first().eq("version", locked.version)))
        .isInstanceOf(StaleVersionException.class);
    assertTicket(1, 50, 2);
  }

  @Test
  void deleteOfAnEntityIsChecked() {
    db.execute("INSERT INTO ticket VALUES (2, 0, 0), (3, 0, 0), (4, 0, 0)");
    Plain plain = plains.selectOneById(1);
    Locked locked = lockeds.selectOneById(2);
    Row row = Row.ofKey("id", 3).set("VERSION", 0);
    db.execute("UPDATE ticket SET version = 1");

    assertThatThrownBy(() -> plains.delete(plain)).isInstanceOf(StaleVersionException.class);
    assertThatThrownBy(() -> lockeds.delete(locked)).isInstanceOf(StaleVersionException.class);
    assertThatThrownBy(() -> Db.deleteById("ticket", row))
        .isInstanceOf(StaleVersionException.class);
    assertThatThrownBy(() -> Db.executeBatch(List.of(plain), Plains.class, Plains::delete))
        .hasStackTraceContaining("StaleVersionException");
    plain.version = null;
    assertThatThrownBy(() -> plains.delete(plain)).hasMessageContaining("is null");
    assertThat(db.number("SELECT COUNT(*) FROM ticket")).isEqualTo(4);

    plain.version = locked.version = 1L;
    plains.delete(plain);
    lockeds.delete(locked);
    Db.deleteById("ticket", row.set("VERSION", 1));
    Db.deleteById("ticket", Row.ofKey("id", 4));
    assertThat(db.number("SELECT COUNT(*) FROM ticket")).isZero();
  }

  @Test
  void logicalDeleteOfAnEntityIsChecked() {
    Logicals logicals = context.getBean(Logicals.class);
    Cancellable read = logicals.selectOneById(1);
    db.execute("UPDATE ticket SET version = 1");
    assertThatThrownBy(() -> logicals.delete(read)).isInstanceOf(StaleVersionException.class);
    assertThat(logicals.delete(logicals.selectOneById(1))).isOne();
    assertTicket(1, 1, 2);
  }

  @Test
  void deleteThatLeavesItsEntityBehindIsRefused() {
    Actives actives = context.getBean(Actives.class);
    Cancellables cancellables = context.getBean(Cancellables.class);
    assertThatThrownBy(() -> actives.selectOneById(1).removeById())
        .hasStackTraceContaining("only the key of an entity");
    assertThatThrownBy(() -> cancellables.delete(cancellables.selectOneById(1)))
        .hasMessageContaining("only the key of an entity");
    assertTicket(1, 0, 0);
    assertThat(actives.deleteById(1)).isOne();
  }

  @Test
  void versionThatAChainSetsAndDoesNotCompareIsRefused() {
    db.execute("UPDATE ticket SET version = 1");
    assertThatThrownBy(
            () ->
                UpdateChain.create(plains).set("points", 7).set("version", 1).eq("id", 1).update())
        .hasMessageContaining("or the next");
    UpdateChain.create(plains)
        .set("points", 7)
        .set("version", 2)
        .eq("id", 1)
        .eq("version", 1)
        .update();
    assertTicket(1, 7, 2);
  }

  @Test
  void patchThatMayBeFreshIsRefused() {
    Zeros zeros = context.getBean(Zeros.class);
    StartsAtZero patch = new StartsAtZero();
    patch.setPoints(7);
    db.execute("UPDATE ticket SET version = 5");
    assertThatThrownBy(() -> zeros.updateByQuery(patch, first()))
        .isInstanceOf(InvalidGuardException.class)
        .hasMessageContaining("raiseOnNullVersion");
    patch.id = 1L;
    assertThatThrownBy(() -> zeros.updateByQuery(patch, first()))
        .isInstanceOf(StaleVersionException.class);
    assertTicket(1, 0, 5);
  }

  @Test
  void freshPatchOnlyRaisesUnlessItIsGivenAVersion() {
    db.execute("UPDATE ticket SET version = 5");
    Zeros zeros = context.getBean(Zeros.class);
    StartsAtZero withNoVersion = new StartsAtZero();
    withNoVersion.setVersion(null);
    for (StartsAtZero patch : List.of(withNoVersion, UpdateEntity.of(StartsAtZero.class))) {
      patch.setPoints(7);
      assertThat(zeros.updateByQuery(patch, first())).isOne();
      patch.setVersion(4L);
      assertThatThrownBy(() -> zeros.updateByQuery(patch, first()))
          .isInstanceOf(StaleVersionException.class);
    }
    UpdateChain.create(zeros)
        .set("points", 7)
        .setRaw("version", "version + 1")
        .where("id = 1")
        .update();
    assertTicket(1, 7, 8);
  }

  @Test
  void objectThatIsCopiedToAnotherRowKeepsItsVersion() {
    db.execute("INSERT INTO ticket VALUES (2, 9, 0)");
    Locked locked = lockeds.selectOneById(2);
    Plain plain = plains.selectOneById(2);
    plains.updateByQuery(plain, first());
    db.execute("UPDATE ticket SET version = 0");
    lockeds.updateByQuery(locked, first());
    assertThat(List.of(locked.version, plain.version)).containsExactly(0L, 0L);
    assertTicket(1, 9, 1);
  }

  @Test
  void sixteenThreadsOfAllWritersLoseNothing() {
    Race.run(
        16,
        thread -> {
          for (int done = 0; done < 6; Race.progress()) {
            Plain plain = plains.selectOneById(1);
            Locked locked = lockeds.selectOneById(1);
            plain.points++;
            locked.points++;
            try {
              switch ((thread + done) % 6) {
                case 0 -> plains.update(plain);
                case 1 -> lockeds.update(locked);
                case 2 -> plains.updateByQuery(plain, first());
                case 3 -> lockeds.updateByQuery(locked, first());
                case 4 ->
                    UpdateChain.create(plains)
                        .setRaw("points", "points + 1")
                        .where("id = ?", 1)
                        .update();
                default ->
                    Db.updateBySql("UPDATE ticket SET points = points + ? WHERE id = ?", 1, 1);
              }
              done++;
            } catch (StaleVersionException readAgain) {
              // The next round reads the row again.
            }
          }
        });

    assertTicket(1, 96, 96);
  }

  @Test
  void versionThatAChainSetsAndDoesNotCompareIsRefusedWhateverItsTarget() {
    for (Runnable chain :
        List.<Runnable>of(
            () ->
                UpdateChain.create(lockeds)
                    .set("points", 9)
                    .set("version", 1)
                    .where("id = 1")
                    .update(),
            () -> DbChain.table("ticket").set("points", 9).set("version", 1).eq("id", 1).update(),
            () -> DbChain.table("ticket").setId(RowKey.of("id"), 1).set("version", 1).updateById(),
            () -> Db.updateByQuery("ticket", Row.of("version", 1), first()),
            () -> Db.updateBySql("UPDATE ticket SET points = 9, version = ? WHERE id = ?", 1, 1))) {
      assertThatThrownBy(chain::run).hasStackTraceContaining("or the next");
    }
    assertTicket(1, 0, 0);
  }

  @Test
  void mappersOwnDeleteIsCheckedAfterACallByKey() {
    OwnDeletes deletes = context.getBean(OwnDeletes.class);
    Plain stale = plains.selectOneById(1);
    db.execute("UPDATE ticket SET version = 1");
    assertThat(deletes.deleteById(new Object[] {2L})).isZero();
    assertThatThrownBy(() -> deletes.delete(stale)).isInstanceOf(StaleVersionException.class);
  }
}
