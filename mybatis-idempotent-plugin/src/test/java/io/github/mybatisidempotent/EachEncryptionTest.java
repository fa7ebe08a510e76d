package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.executor.parameter.ParameterHandler;
import org.apache.ibatis.executor.statement.StatementHandler;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Intercepts;
import org.apache.ibatis.plugin.Invocation;
import org.apache.ibatis.plugin.Signature;
import org.apache.ibatis.session.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** A plugin that encrypts a field of its entity sees each element as it would in a loop. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class EachEncryptionTest extends Contract {
  private static final String INSERT =
      "INSERT INTO orders (request_id, amount) VALUES (#{requestId}, #{amount})";

  interface Bulk {
    @DedupInsert(scope = "s", key = "requestId", onDuplicate = OnDuplicate.SKIP)
    @Insert(INSERT)
    @Options(useGeneratedKeys = true, keyProperty = "id", keyColumn = "id")
    int create(@Each List<Order> orders);

    @Insert("INSERT INTO orders (request_id, amount) VALUES (#{order.requestId}, #{n})")
    int share(@Param("order") Order order, @Each @Param("n") List<Integer> amounts);

    @Update("UPDATE account SET point = point + 1 WHERE id = #{amount}")
    int add(@Each List<Order> orders);
  }

  enum Level {
    EXECUTOR,
    STATEMENT,
    PARAMETER
  }

  /** Its ciphertext differs each time, and shows how often the value was encrypted. */
  @Intercepts({
    @Signature(
        type = Executor.class,
        method = "update",
        args = {MappedStatement.class, Object.class}),
    @Signature(type = StatementHandler.class, method = "parameterize", args = Statement.class),
    @Signature(
        type = ParameterHandler.class,
        method = "setParameters",
        args = PreparedStatement.class)
  })
  static class Encrypts implements Interceptor {
    final List<Object> seen = new ArrayList<>();
    private final Level level;
    private final boolean restores;

    Encrypts(Level level, boolean restores) {
      this.level = level;
      this.restores = restores;
    }

    @Override
    public Object intercept(Invocation invocation) throws Throwable {
      Object target = invocation.getTarget();
      Object parameter =
          switch (level) {
            case EXECUTOR -> target instanceof Executor ? invocation.getArgs()[1] : null;
            case STATEMENT ->
                target instanceof StatementHandler handler
                    ? handler.getBoundSql().getParameterObject()
                    : null;
            case PARAMETER ->
                target instanceof ParameterHandler handler ? handler.getParameterObject() : null;
          };
      if (parameter instanceof Map<?, ?> named && named.containsKey("order")) {
        parameter = named.get("order");
      }
      if (!(parameter instanceof Order order)) {
        return invocation.proceed();
      }
      seen.add(order);
      String plain = order.requestId;
      order.requestId = seen.size() + "(" + plain + ")";
      try {
        return invocation.proceed();
      } finally {
        if (restores) {
          order.requestId = plain;
        }
      }
    }
  }

  /** Reads the row before each write, as an audit log does. */
  @Intercepts(
      @Signature(
          type = StatementHandler.class,
          method = "prepare",
          args = {Connection.class, Integer.class}))
  static class ReadsFirst implements Interceptor {
    final List<Integer> points = new ArrayList<>();

    @Override
    public Object intercept(Invocation invocation) throws Throwable {
      try (PreparedStatement select =
              ((Connection) invocation.getArgs()[0])
                  .prepareStatement("SELECT point FROM account WHERE id = 1");
          ResultSet row = select.executeQuery()) {
        row.next();
        points.add(row.getInt(1));
      }
      return invocation.proceed();
    }
  }

  private Encrypts register(Level level, boolean restores, boolean usFirst) {
    db.execute("DELETE FROM orders", "DELETE FROM idempotent_key");
    Encrypts other = new Encrypts(level, restores);
    Interceptor us = new IdempotentInterceptor();
    factory =
        usFirst ? factory(new Configuration(), us, other) : factory(new Configuration(), other, us);
    return other;
  }

  private static List<Order> orders(int count) {
    return IntStream.range(0, count).mapToObj(i -> new Order("r" + i, i)).toList();
  }

  private void assertEncryptedOnce(int count, IntFunction<String> plain) {
    assertThat(db.rows("SELECT request_id FROM orders ORDER BY amount"))
        .map(row -> row.get(0).toString().replaceFirst("^\\d+", ""))
        .isEqualTo(IntStream.range(0, count).mapToObj(i -> "(" + plain.apply(i) + ")").toList());
  }

  @ParameterizedTest
  @EnumSource(Level.class)
  void pluginIsHandedEachEntityOnceAndTheKeyIsThePlainText(Level level) {
    for (boolean usFirst : new boolean[] {true, false}) {
      Encrypts plugin = register(level, false, usFirst);
      List<Order> orders = orders(5);

      write(Bulk.class, bulk -> bulk.create(orders));

      assertThat(plugin.seen).isEqualTo(orders);
      assertThat(orders).extracting(order -> order.id).doesNotContainNull();
      assertThat(write(Bulk.class, bulk -> bulk.create(orders(5)))).isZero();
      assertEncryptedOnce(5, i -> "r" + i);
    }
  }

  @ParameterizedTest
  @EnumSource(Level.class)
  void retryDoesNotEncryptTwice(Level level) {
    for (boolean restores : new boolean[] {true, false}) {
      register(level, restores, true);
      spy.failNext("commit", setup.deadlock());
      int count = setup.vendor() == Vendor.H2 ? 5003 : 5;

      assertThat(write(Bulk.class, bulk -> bulk.create(orders(count)))).isEqualTo(count);

      assertThat(write(Bulk.class, bulk -> bulk.create(orders(count)))).isZero();
      assertEncryptedOnce(count, i -> "r" + i);
    }
  }

  @ParameterizedTest
  @EnumSource(Level.class)
  void objectThatAllElementsShareIsEncryptedOnceForEach(Level level) {
    register(level, true, true);
    spy.failNext("commit", setup.deadlock());
    Order shared = new Order("r", 0);

    write(Bulk.class, bulk -> bulk.share(shared, List.of(0, 1, 2)));

    assertEncryptedOnce(3, i -> "r");
    assertThat(shared.requestId).isEqualTo("r");
  }

  @Test
  void pluginsOwnQuerySeesTheElementsBeforeIt() {
    ReadsFirst plugin = new ReadsFirst();
    factory = factory(new Configuration(), plugin, new IdempotentInterceptor());

    write(Bulk.class, bulk -> bulk.add(Collections.nCopies(3, new Order("r", 1))));

    assertThat(plugin.points).containsExactly(100, 101, 102);
  }
}
