package io.github.mybatisidempotent.routers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mybatisflex.annotation.Column;
import com.mybatisflex.annotation.Id;
import com.mybatisflex.annotation.KeyType;
import com.mybatisflex.annotation.Table;
import com.mybatisflex.core.BaseMapper;
import com.mybatisflex.core.FlexConsts;
import com.mybatisflex.core.datasource.FlexDataSource;
import com.mybatisflex.core.keygen.KeyGenerators;
import com.mybatisflex.core.mybatis.FlexConfiguration;
import com.mybatisflex.core.query.QueryWrapper;
import com.mybatisflex.core.row.Db;
import io.github.mybatisidempotent.DedupInsert;
import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.Each;
import io.github.mybatisidempotent.IdempotentInterceptor;
import io.github.mybatisidempotent.InsertIfAbsent;
import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.KeyReusedException;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.StaleVersionException;
import io.github.mybatisidempotent.UniqueInsert;
import io.github.mybatisidempotent.VersionBumped;
import io.github.mybatisidempotent.VersionGuarded;
import io.github.mybatisidempotent.routers.TransactionContract.OnEach;
import java.io.Serializable;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import org.apache.ibatis.annotations.Mapper;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.apache.ibatis.type.JdbcType;
import org.apache.ibatis.type.StringTypeHandler;
import org.junit.jupiter.api.Test;

/** Methods of Flex's BaseMapper that a mapper declares again, with our annotations. */
public class BaseMapperTest extends RoutedApp {
  @Table("account")
  public static class Plain {
    @Id Long id;
    Integer points;
    Long version;
  }

  @Table("account")
  public static class Locked {
    @Id Long id;
    Integer points;

    @Column(version = true)
    Long version;
  }

  public static class Shouting extends StringTypeHandler {
    @Override
    public void setNonNullParameter(PreparedStatement statement, int i, String text, JdbcType type)
        throws SQLException {
      statement.setString(i, text + "!");
    }
  }

  @Table("orders")
  public static class Order {
    @Id(keyType = KeyType.Auto)
    Long id;

    String requestId;

    @Column(typeHandler = Shouting.class)
    String note;
  }

  @Table("tag")
  public static class Tag {
    @Id(keyType = KeyType.Generator, value = KeyGenerators.uuid)
    String name;

    public String getName() {
      return name;
    }

    public void setName(String name) {
      this.name = name;
    }
  }

  @Table("tag")
  public static class NumberedTag {
    @Id(keyType = KeyType.Auto)
    Long id;

    String name;
  }

  @Table("tag")
  public static class CompositeTag {
    @Id(keyType = KeyType.Auto)
    Long id;

    @Id String name;
  }

  @Mapper
  public interface NumberedTags extends BaseMapper<NumberedTag> {
    @Override
    @UniqueInsert(columns = "name", onDuplicate = OnDuplicate.SKIP)
    int insert(NumberedTag tag, boolean ignoreNulls);

    @Override
    @UniqueInsert(columns = "name", onDuplicate = OnDuplicate.SKIP)
    int insertBatch(@Param(FlexConsts.ENTITIES) Collection<NumberedTag> tags);
  }

  @Mapper
  public interface CompositeTags extends BaseMapper<CompositeTag> {
    @Override
    @DedupInsert(scope = "composite", key = "name")
    int insert(CompositeTag tag, boolean ignoreNulls);
  }

  @Mapper
  public interface Plains extends BaseMapper<Plain> {
    @Override
    @VersionGuarded
    int update(Plain account, boolean ignoreNulls);

    @Override
    @VersionGuarded
    int updateByQuery(Plain account, boolean ignoreNulls, QueryWrapper query);
  }

  @Mapper
  public interface Lockeds extends BaseMapper<Locked> {
    @Override
    @VersionGuarded
    int update(
        @Param(FlexConsts.ENTITY) Locked account,
        @Param(FlexConsts.IGNORE_NULLS) boolean ignoreNulls);

    @Override
    @VersionGuarded
    int updateByQuery(Locked account, boolean ignoreNulls, QueryWrapper query);
  }

  @Mapper
  public interface Orders extends BaseMapper<Order> {
    @Override
    @DedupInsert(
        scope = "flex",
        key = "order.requestId",
        fingerprint = "order.note",
        onDuplicate = OnDuplicate.REPLAY)
    int insert(@Param("order") Order order, boolean ignoreNulls);
  }

  @Mapper
  public interface AbsentOrders extends BaseMapper<Order> {
    @Override
    @InsertIfAbsent(where = "request_id = #{order.requestId}", onDuplicate = OnDuplicate.SKIP)
    int insert(@Param("order") Order order, boolean ignoreNulls);
  }

  @Mapper
  public interface Tags extends BaseMapper<Tag> {
    @Override
    @DedupInsert(scope = "tags", key = "ignoreNulls", onDuplicate = OnDuplicate.REPLAY)
    int insert(Tag tag, @Param("ignoreNulls") boolean ignoreNulls);

    @Override
    @UniqueInsert(columns = "name", onDuplicate = OnDuplicate.SKIP)
    int insertBatch(@Param(FlexConsts.ENTITIES) Collection<Tag> tags);
  }

  public interface Mistaken extends BaseMapper<Plain> {
    @Override
    @VersionGuarded
    int update(Plain account);

    @Override
    @VersionBumped
    int deleteById(Serializable id);

    @Override
    int insertBatch(@Each @Param(FlexConsts.ENTITIES) Collection<Plain> accounts);
  }

  private static Order order(String request, String note) {
    Order order = new Order();
    order.requestId = request;
    order.note = note;
    return order;
  }

  private static Tag tag(String name) {
    Tag tag = new Tag();
    tag.name = name;
    return tag;
  }

  @OnEach
  void updateChecksAndRaisesTheVersion(String db) {
    Plains plains = context.getBean(Plains.class);
    on(
        db,
        () -> {
          Plain account = plains.selectOneById(1);
          account.points = 5;
          plains.update(account);
          plains.updateByQuery(account, QueryWrapper.create().eq("id", 1));
          assertThat(List.of(account.version, points(db, 1))).containsExactly(2L, 5L);
          rivalWrites(db, 1);
          assertThat(
                  failureOf(StaleVersionException.class, () -> plains.update(account)).conflicts())
              .extracting(StaleVersionException.Conflict::reason)
              .containsExactly(StaleVersionException.Reason.CHANGED);
          account.version = null;
          failureOf(InvalidGuardException.class, () -> plains.update(account));
        });
    assertThat(points(db, 1)).isEqualTo(105);
  }

  @OnEach
  void flexsOwnVersionRisesOnceAndAConflictThrows(String db) {
    Lockeds lockeds = context.getBean(Lockeds.class);
    on(
        db,
        () -> {
          Locked account = lockeds.selectOneById(1);
          account.points = 5;
          lockeds.update(account);
          lockeds.updateByQuery(account, QueryWrapper.create().eq("id", 1));
          assertThat(List.of(account.version, find(db, 1).version)).containsOnly(2L);
          rivalWrites(db, 1);
          assertThat(
                  failureOf(StaleVersionException.class, () -> lockeds.update(account)).conflicts())
              .extracting(StaleVersionException.Conflict::reason)
              .containsExactly(StaleVersionException.Reason.CHANGED);
        });
    assertThat(points(db, 1)).isEqualTo(105);
  }

  @OnEach
  void executeBatchIsGuarded(String db) {
    on(
        db,
        () -> {
          List<Locked> accounts = context.getBean(Lockeds.class).selectAll();
          Db.executeBatch(
              Stream.concat(accounts.stream(), accounts.stream()).toList(),
              Lockeds.class,
              Lockeds::update);
          assertThat(accounts).extracting(account -> account.version).containsExactly(2L, 2L, 2L);
          rivalWrites(db, 2);
          failureOf(
              StaleVersionException.class,
              () -> Db.executeBatch(accounts, Lockeds.class, Lockeds::update));
          assertThat(List.of(accounts.get(0).version, find(db, accounts.get(0).id).version))
              .containsOnly(2L);
        });
  }

  @OnEach
  void resentInsertGetsTheFirstId(String db) {
    Orders orders = context.getBean(Orders.class);
    Order first = order("a", "soon");
    Order resent = order("a", "soon");
    on(
        db,
        () -> {
          orders.insert(first);
          orders.insertSelective(resent);
          orders.insert(order("b", null));
          failureOf(KeyReusedException.class, () -> orders.insert(order("a", "later")));
        });
    assertThat(resent.id).isNotNull().isEqualTo(first.id);
    assertThat(db(db).rows("SELECT note FROM orders ORDER BY id"))
        .extracting(row -> row.get(0))
        .containsExactly("soon!", null);
  }

  @Test
  void resentInsertGetsTheIdThatFlexGenerated() {
    Tag first = tag(null);
    Tag resent = tag(null);
    context.getBean(Tags.class).insert(first);
    context.getBean(Tags.class).insert(resent);
    assertThat(resent.name).isNotNull().isEqualTo(first.name);
    assertThat(rows(MYSQL, "tag")).isOne();
  }

  @OnEach
  void insertsSkipRowsThatExist(String db) {
    AbsentOrders orders = context.getBean(AbsentOrders.class);
    Order first = order("a", "x");
    on(
        db,
        () ->
            work.required(
                () -> {
                  assertThat(List.of(orders.insert(first), orders.insert(order("a", "y"))))
                      .containsExactly(1, 0);
                  ledger.tag("b");
                  assertThat(
                          context
                              .getBean(Tags.class)
                              .insertBatch(List.of(tag("a"), tag("b"), tag("c"))))
                      .isEqualTo(2);
                }));
    assertThat(List.of(first.id, rows(db, "tag")))
        .containsExactly(db(db).number("SELECT id FROM orders"), 3L);
  }

  @OnEach
  void uniqueInsertSkipsDuplicatesAndGivesANewRowItsId(String db) {
    NumberedTags tags = context.getBean(NumberedTags.class);
    List<NumberedTag> three =
        Stream.of("a", "a", "b")
            .map(
                name -> {
                  NumberedTag tag = new NumberedTag();
                  tag.name = name;
                  return tag;
                })
            .toList();
    on(
        db,
        () -> {
          tags.insert(three.get(0));
          assertThat(tags.insert(three.get(1))).isZero();
          assertThat(three.get(0).id).isEqualTo(db(db).number("SELECT id FROM tag"));
          assertThat(tags.insertBatch(three.subList(1, 3))).isOne();
        });
    assertThat(rows(db, "tag")).isEqualTo(2);
  }

  @OnEach
  void compositeKeyWithAGeneratedPartIsInsertedOnce(String db) {
    CompositeTag tag = new CompositeTag();
    tag.name = "a";
    on(db, () -> context.getBean(CompositeTags.class).insert(tag));
    failureOf(
        DuplicateRequestException.class,
        () -> on(db, () -> context.getBean(CompositeTags.class).insert(tag)));
    assertThat(rows(db, "tag")).isOne();
  }

  @Test
  void declarationThatFlexCannotReadIsRefused() {
    Configuration configuration =
        new FlexConfiguration(
            new Environment(
                "alone",
                new JdbcTransactionFactory(),
                new FlexDataSource("one", db(MYSQL).dataSource())));
    configuration.addInterceptor(new IdempotentInterceptor());
    configuration.addMapper(Mistaken.class);
    assertThatThrownBy(
            () -> new SqlSessionFactoryBuilder().build(configuration).openSession().close())
        .hasMessageContainingAll(
            "Mistaken.update: MyBatis-Flex",
            "Mistaken.insertBatch: MyBatis-Flex",
            "Mistaken.deleteById: MyBatis-Flex",
            "update(entity, ignoreNulls)");
  }
}
