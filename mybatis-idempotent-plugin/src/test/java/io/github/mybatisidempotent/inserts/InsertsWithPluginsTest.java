package io.github.mybatisidempotent.inserts;

import static io.github.mybatisidempotent.OnDuplicate.SKIP;
import static io.github.mybatisidempotent.OnDuplicate.UPDATE;
import static io.github.mybatisidempotent.fixtures.Vendor.POSTGRESQL;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.InsertIfAbsent;
import io.github.mybatisidempotent.UniqueInsert;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.executor.statement.StatementHandler;
import org.apache.ibatis.mapping.StatementType;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Intercepts;
import org.apache.ibatis.plugin.Invocation;
import org.apache.ibatis.plugin.Signature;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Other plugins see the INSERT once, and all our statements have the values that they gave it. */
class InsertsWithPluginsTest extends OnEachDatabase {
  interface People {
    String INSERT = "INSERT INTO t (id, email, name) VALUES (#{id}, #{email}, #{name})";

    @InsertIfAbsent(where = "email = #{email}", onDuplicate = SKIP)
    @Insert(INSERT)
    int offer(Member member);

    @InsertIfAbsent(where = "LOWER(email) = #{email} OR email = #{phone}", onDuplicate = SKIP)
    @Insert(INSERT)
    int offerUnlessKnown(Member member);

    @UniqueInsert(columns = "email", onDuplicate = SKIP)
    @Insert(INSERT)
    int offerByIndex(Member member);

    @UniqueInsert(columns = "email", onDuplicate = UPDATE)
    @Insert(INSERT)
    int save(Member member);

    @UniqueInsert(columns = "email", onDuplicate = SKIP)
    @Insert("INSERT INTO t (id, email) VALUES (1, 'a'), (2, 'b'), (3, 'a')")
    @Options(statementType = StatementType.STATEMENT)
    int offerThree();

    @UniqueInsert(columns = "email", onDuplicate = SKIP)
    @Select(INSERT + " RETURNING id")
    Long offerReturning(Member member);
  }

  @Intercepts(@Signature(type = StatementHandler.class, method = "update", args = Statement.class))
  static final class Counts implements Interceptor {
    final List<Object> seen = new ArrayList<>();

    @Override
    public Object intercept(Invocation invocation) throws Throwable {
      Object count = invocation.proceed();
      seen.add(count);
      return count;
    }
  }

  @BeforeEach
  void createTable() {
    create("t", "id BIGINT PRIMARY KEY, email VARCHAR(9) NOT NULL UNIQUE, name VARCHAR(9)");
  }

  @Test
  void valueIsEncryptedOnceWhereverThePluginStands() {
    for (Encrypting.Point point : Encrypting.Point.values()) {
      for (boolean restores : List.of(true, false)) {
        for (boolean first : List.of(true, false)) {
          db.execute("DELETE FROM t");
          Member ann = member(1, "ann");
          List<Integer> counts =
              new Mappers(db, new Encrypting(point, restores), first, People.class)
                  .call(
                      People.class,
                      m ->
                          List.of(
                              m.offer(ann),
                              m.offer(member(2, "ann")),
                              m.offerUnlessKnown(member(2, "ann")),
                              m.offerUnlessKnown(new Member("cy", "ann", "n").withId(3)),
                              m.offerByIndex(member(1, "ann")),
                              m.offerByIndex(member(2, "bob")),
                              m.save(member(2, "ann"))));
          String setting = point + ", restores " + restores + ", first " + first;
          assertThat(counts).as(setting).containsExactly(1, 0, 0, 0, 0, 1, 1);
          assertThat(db.rows("SELECT email, name FROM t ORDER BY id"))
              .as(setting)
              .containsExactly(List.of("#ann", "n2"), List.of("#bob", "n2"));
          assertThat(ann.email).as(setting).isEqualTo(restores ? "ann" : "#ann");
        }
      }
    }
  }

  @Test
  void keyThatAPluginEncryptsDifferentlyEachTimeIsRefused() {
    for (Encrypting.Point point : EnumSet.complementOf(EnumSet.of(Encrypting.Point.UPDATE))) {
      for (boolean restores : List.of(true, false)) {
        new Mappers(db, new Encrypting(point, restores).salted(), false, People.class)
            .commit(
                People.class,
                m -> {
                  assertRefused(() -> m.offer(member(1, "a")), "another value each time");
                  assertRefused(() -> m.offerByIndex(member(1, "a")), "another value each time");
                  assertRefused(() -> m.save(member(1, "a")), "another value each time");
                });
      }
    }
    assertThat(count("t")).isZero();
  }

  @Test
  void pluginSeesOneStatementWithItsRealCount() {
    Counts counts = new Counts();
    new Mappers(db, counts, false, People.class)
        .commit(
            People.class,
            m -> {
              m.offerThree();
              m.offer(member(4, "a"));
              m.save(member(2, "a"));
              if (vendor == POSTGRESQL || vendor == Vendor.MARIADB) {
                assertThat(m.offerReturning(member(5, "a"))).isNull();
                assertThat(m.offerReturning(member(5, "e"))).isEqualTo(5);
              }
            });
    assertThat(counts.seen).containsExactly(2, 0, 1);
  }

  private static Member member(long id, String email) {
    return new Member(email, "none", "n" + id).withId(id);
  }
}
