package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Method;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import javax.tools.ToolProvider;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.annotations.UpdateProvider;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import org.mybatis.dynamic.sql.SqlBuilder;
import org.mybatis.dynamic.sql.SqlColumn;
import org.mybatis.dynamic.sql.SqlTable;
import org.mybatis.dynamic.sql.render.RenderingStrategies;
import org.mybatis.dynamic.sql.update.render.UpdateStatementProvider;
import org.mybatis.dynamic.sql.util.SqlProviderAdapter;

/** The ways in which a version or a key can reach a mapper method. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class ParametersTest extends Contract {
  private static final String TOUCH = "UPDATE account SET point = 1 WHERE id = 1";

  static class Entity {
    private int version = 7;
  }

  static class Inheriting extends Entity {}

  static final class Frozen {
    final long version;

    Frozen(long version) {
      this.version = version;
    }
  }

  record Row(long id, short version) {}

  record Command(Account account) {}

  interface Shapes {
    @VersionGuarded
    @Update(TOUCH)
    int any(Object holder);

    @VersionGuarded
    @Update(TOUCH)
    int two(@Param("a") Object a, @Param("b") Object b);

    @VersionGuarded
    @Update(TOUCH)
    int namedFirst(@Param("account") Account account, @Param("version") long version);

    @VersionGuarded(column = "\tversion ", property = " command.account.version ")
    @Update(TOUCH)
    int dotted(@Param("command") Command command, @Param("other") Account other);

    @VersionGuarded(property = "account.version")
    @Update(TOUCH)
    int bareByName(Account account);

    @VersionGuarded
    @Update(TOUCH)
    int bareValue(long version);

    @VersionGuarded
    @UpdateProvider(type = Provider.class, method = "save")
    int provided(@Param("account") Account account, @Param("table") String table);

    @VersionGuarded
    @UpdateProvider(type = SqlProviderAdapter.class, method = "update")
    int dynamicSql(UpdateStatementProvider statement);

    default int any(long version, boolean unused) {
      return any(new Frozen(version));
    }
  }

  public static final class Provider {
    public static String save(@Param("table") String table) {
      return "UPDATE " + table + " SET point = #{account.point} WHERE id = #{account.id}";
    }

    private Provider() {}
  }

  interface Base<T> {
    @VersionGuarded
    @Update(TOUCH)
    int inherited(T entity);

    @VersionGuarded
    int overridden(T entity);
  }

  interface Derived extends Base<Account> {
    @Override
    @Update(TOUCH)
    int overridden(Account account);
  }

  private int any(Object holder) {
    return write(Shapes.class, m -> m.any(holder));
  }

  @Test
  void privateInheritedFieldRises() {
    Entity entity = new Inheriting();
    any(entity);
    assertThat(entity.version).isEqualTo(8);
  }

  @Test
  void immutableArgumentsAreGuardedAndLeftAlone() {
    Frozen frozen = new Frozen(7);
    any(frozen);
    assertThat(frozen.version).isEqualTo(7);
    stale(() -> any(frozen));
    any(new Row(1, (short) 8));
    any(Map.of("version", 9));
    write(Shapes.class, m -> m.bareValue(10));
    write(Shapes.class, m -> m.any(11, true));
    assertAccount(1, 1, 12);
  }

  @Test
  void everyIntegerTypeRisesAsItself() {
    List<Number> before =
        List.of((byte) 7, (short) 8, 9, 10L, BigInteger.valueOf(11), BigDecimal.valueOf(12));
    List<Object> after = new ArrayList<>();
    for (Number version : before) {
      Map<String, Object> map = new HashMap<>(Map.of("version", version));
      any(map);
      after.add(map.get("version"));
    }
    assertThat(after)
        .containsExactly(
            (byte) 8, (short) 9, 10, 11L, BigInteger.valueOf(12), BigDecimal.valueOf(13));
  }

  @Test
  void versionsThatCannotRiseAreRefused() {
    for (Number max : List.of(Byte.MAX_VALUE, Short.MAX_VALUE, Integer.MAX_VALUE, Long.MAX_VALUE)) {
      assertRefused(() -> any(Map.of("version", max)), "overflow");
    }
    assertRefused(() -> any(Map.of("version", BigInteger.ONE.shiftLeft(63))), "64 bits");
    assertRefused(() -> any(Map.of("version", new BigDecimal("7.5"))), "whole number");
    assertRefused(() -> any(Map.of("version", Instant.EPOCH)), "same timestamp");
    assertRefused(() -> any(Map.of("version", "7")), "not an integer");
    assertRefused(() -> any(Map.of("id", 1)), "null or missing");
    assertRefused(() -> any(new Order()), "Order has no 'version'");
    assertRefused(() -> any(7L), "does not exist");
    assertRefused(() -> any(List.of(new Account(1, 0, 7L))), "@Each");
    assertThat(spy.seen).isEmpty();
  }

  @Test
  void exactlyOneArgumentMustHaveTheProperty() {
    Account account = new Account(1, 0, 7L);
    assertRefused(() -> write(Shapes.class, m -> m.two(account, new Frozen(7))), "Two arguments");
    assertRefused(
        () -> write(Shapes.class, m -> m.two("a", new TreeMap<>(Map.of(1, 2)))), "does not exist");
    write(Shapes.class, m -> m.two("text", account));
    write(Shapes.class, m -> m.two(account, account));
    write(Shapes.class, m -> m.two(null, account));
    assertThat(account.version).isEqualTo(10);
  }

  @Test
  void parameterNameComesBeforeAProperty() {
    Account account = new Account(1, 0, 3L);
    write(Shapes.class, m -> m.namedFirst(account, 7));
    assertThat(account.version).isEqualTo(3);
  }

  @Test
  void dottedPathsReachIntoArguments() {
    Account account = new Account(1, 0, 7L);
    write(Shapes.class, m -> m.dotted(new Command(account), new Account(1, 0, 0L)));
    write(Shapes.class, m -> m.bareByName(account));
    assertThat(account.version).isEqualTo(9);
    assertRefused(() -> write(Shapes.class, m -> m.dotted(new Command(null), account)), "null");
  }

  @Test
  void providerSqlIsGuarded() {
    write(Shapes.class, m -> m.provided(new Account(1, 5, 7L), "account"));
    stale(() -> write(Shapes.class, m -> m.provided(new Account(1, 6, 7L), "account")));
    assertAccount(1, 5, 8);
  }

  @Test
  void dynamicSqlBringsItsVersionInTheStatement() {
    SqlTable table = SqlTable.of("account");
    SqlColumn<Long> id = table.column("id");
    SqlColumn<Integer> point = table.column("point");
    SqlColumn<Long> version = table.column("version");
    UpdateStatementProvider generated =
        SqlBuilder.update(table)
            .set(version)
            .equalTo(7L)
            .set(point)
            .equalTo(5)
            .where(id, SqlBuilder.isEqualTo(1L))
            .build()
            .render(RenderingStrategies.MYBATIS3);
    UpdateStatementProvider byHand =
        SqlBuilder.update(table)
            .set(version)
            .equalTo(9L)
            .where(id, SqlBuilder.isEqualTo(1L))
            .and(version, SqlBuilder.isEqualTo(8L))
            .build()
            .render(RenderingStrategies.MYBATIS3);
    UpdateStatementProvider without =
        SqlBuilder.update(table)
            .set(point)
            .equalTo(6)
            .where(id, SqlBuilder.isEqualTo(1L))
            .build()
            .render(RenderingStrategies.MYBATIS3);

    write(Shapes.class, m -> m.dynamicSql(generated));
    assertThat(stale(() -> write(Shapes.class, m -> m.dynamicSql(generated))).actualVersion())
        .hasValue(8);
    write(Shapes.class, m -> m.dynamicSql(byHand));
    assertRefused(() -> write(Shapes.class, m -> m.dynamicSql(without)), "binds no value");
    assertAccount(1, 5, 9);
  }

  @Test
  void genericBaseMethodsAreGuardedAlsoWhenOverridden() {
    factory.getConfiguration().addMapper(Base.class);
    Account account = new Account(1, 0, 7L);
    write(Derived.class, m -> m.inherited(account));
    write(Derived.class, m -> m.overridden(account));
    assertThat(account.version).isEqualTo(9);
  }

  @Test
  void callByStatementIdIsGuardedAndTyped() {
    factory.getConfiguration().addMapper(Accounts.class);
    Account account = new Account(1, 0, 7L);
    try (SqlSession session = factory.openSession(true)) {
      session.update(Accounts.class.getName() + ".save", account);
      session.update("spend", Map.of("account", account, "n", 0));
      assertThat(account.version).isEqualTo(9);
      stale(() -> session.update("addPoints", Map.of("id", 1, "delta", 1, "version", 7)));
    }
  }

  @Test
  void worksWithoutParameterNamesInTheClassFile(@TempDir Path folder) throws Exception {
    Path source =
        Files.writeString(
            folder.resolve("Nameless.java"),
            """
            import io.github.mybatisidempotent.*;
            import org.apache.ibatis.annotations.*;

            public interface Nameless {
              @VersionGuarded
              @Update("UPDATE account SET point = #{arg1} WHERE id = #{param1.id}")
              int save(Account account, int point);

              @DedupInsert(scope = "s", key = "requestId", onDuplicate = OnDuplicate.SKIP)
              @Insert("INSERT INTO orders (request_id, amount) VALUES (#{requestId}, 1)")
              int create(String requestId);
            }
            """);
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(null, null, null, "-proc:none", source.toString()))
        .isZero();
    try (URLClassLoader loader =
            new URLClassLoader(new URL[] {folder.toUri().toURL()}, getClass().getClassLoader());
        SqlSession session = factory.openSession(true)) {
      Class<?> type = loader.loadClass("Nameless");
      Object mapper = mapper(session, type);
      Method create = type.getMethod("create", String.class);
      assertThat(create.getParameters()[0].isNamePresent()).isFalse();
      type.getMethod("save", Account.class, int.class).invoke(mapper, new Account(1, 0, 7L), 5);
      assertThat(
              List.of(
                  create.invoke(mapper, "a"),
                  create.invoke(mapper, "a"),
                  create.invoke(mapper, "b")))
          .containsExactly(1, 0, 1);
    }
    assertAccount(1, 5, 8);
  }

  interface Loose {
    @VersionGuarded
    @Update("UPDATE account SET point = 1 WHERE id = #{id}")
    int withANumber(@Param("id") long id, @Param("version") Number version);

    @VersionGuarded
    @Update("UPDATE account SET point = #{others[0].point} WHERE id = #{account.id}")
    int copy(@Param("account") Account account, @Param("others") List<Account> others);
  }

  @Test
  void versionDeclaredAsANumberIsJudgedByItsValue() {
    assertRefused(() -> write(Loose.class, m -> m.withANumber(1, 7.0)), "not an integer");
    write(Loose.class, m -> m.withANumber(1, 7));
    assertAccount(1, 1, 8);
  }

  @Test
  void objectIsGuardedBesideAListOfOthersThatHaveVersions() {
    write(Loose.class, m -> m.copy(new Account(1, 0, 7L), List.of(new Account(2, 5, 3L))));
    assertAccount(1, 5, 8);
  }
}
