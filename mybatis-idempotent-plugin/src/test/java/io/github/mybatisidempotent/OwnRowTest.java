package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.function.ToIntBiFunction;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** An object that is ahead of its own row would match a rival's next write. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class OwnRowTest extends Contract {
  @BeforeEach
  void declare() {
    db.execute(
        "DROP TABLE IF EXISTS usr",
        "CREATE TABLE usr (usr_id INT PRIMARY KEY, point INT, version INT)",
        "INSERT INTO usr VALUES (1, 0, 7), (2, 0, 7)");
    factory =
        factory(
            new Configuration(),
            IdempotentInterceptor.builder().versionedTables("account, usr").build());
  }

  static class Named {
    Long id = 1L;
    int point = 9;
    Long version = 7L;
    String name = "a";
    String target = "b";
    Long tenantId;
  }

  interface Copies {
    @Update("UPDATE account SET point = #{row.point} WHERE id = #{id} AND version = #{row.version}")
    int byId(@Param("row") Named row, @Param("id") long id);

    @Update("UPDATE account SET point = #{point} WHERE name = #{target} AND version = #{version}")
    int byName(Named row);

    @Update("UPDATE account SET point = #{point}, version = #{version} WHERE name = #{target}")
    int byNameWithNoCheck(Named row);
  }

  @Test
  void objectIsRaisedOnlyWithItsOwnRow() {
    List<ToIntBiFunction<Copies, Named>> copies =
        List.of(
            (m, row) -> m.byId(row, row.target.equals("a") ? 1 : 2),
            Copies::byName,
            Copies::byNameWithNoCheck);
    for (ToIntBiFunction<Copies, Named> copy : copies) {
      db.execute("UPDATE account SET version = 7");
      Named row = new Named();
      assertThat(write(Copies.class, m -> copy.applyAsInt(m, row))).isOne();
      assertAccount(2, 9, 8);
      assertThat(row.version).isEqualTo(7);
      stale(() -> write(Copies.class, m -> copy.applyAsInt(m, row)));

      row.target = "a";
      assertThat(write(Copies.class, m -> copy.applyAsInt(m, row))).isOne();
      assertThat(row.version).isEqualTo(8);
    }
  }

  @Test
  void eachCallIsJudgedByItsOwnKeys() {
    long[][] ownAndWritten = {{1, 1}, {1, 2}, {2, 2}, {0, 1}, {2, 1}, {0, 2}, {1, 1}, {1, 2}};
    for (long[] keys : ownAndWritten) {
      db.execute("UPDATE account SET version = 7");
      Named row = new Named();
      row.id = keys[0] == 0 ? null : keys[0];
      write(Copies.class, m -> m.byId(row, keys[1]));
      assertThat(row.version).isEqualTo(keys[0] == 0 || keys[0] == keys[1] ? 8 : 7);
    }
  }

  interface Others {
    String SAVE = "UPDATE account SET point = #{row.point} WHERE version = #{row.version} AND ";

    @Update("UPDATE account SET id = id, point = 9 WHERE id = #{id} AND version = #{row.version}")
    int keepingItsKey(@Param("row") Named row, @Param("id") long id);

    @Update(SAVE + "id IN (#{one}, #{two}) AND name <> 'a'")
    int inAList(@Param("row") Named row, @Param("one") long one, @Param("two") long two);

    @Update(SAVE + "tenant_id = #{row.id} AND name LIKE 'b'")
    int children(@Param("row") Named row);

    @Update(SAVE + "name = #{row.name} AND id <> #{row.id}")
    int siblings(@Param("row") Named row);

    @Update(SAVE + "name <> 'a' AND id < 3")
    int allButItself(@Param("row") Object row);

    @Update(SAVE + "name = #{row.name} AND tenant_id IS NULL")
    int shared(@Param("row") Named row);

    @Update(
        "UPDATE account SET tenant_id = #{tenantId} WHERE name = #{name} AND tenant_id IS NULL AND version = #{version}")
    int claim(Named row);

    @ExpectRows
    @Update(SAVE + "id = #{id}")
    int counted(@Param("row") Named row, @Param("id") long id);

    @Update(SAVE + "id = #{id}")
    int each(@Each @Param("row") List<Named> rows, @Param("id") long id);

    @ExpectRows
    @Update(SAVE + "1=1 AND name = #{row.name}")
    int itself(@Param("row") Named row);

    @Update("UPDATE usr SET point = 9 WHERE usr_id = #{id} AND version = #{row.version}")
    int user(@Param("row") Object row, @Param("id") long id);
  }

  @Test
  void objectKeepsItsVersionUnlessTheRowIsKnownToBeItsOwn() {
    List<ToIntBiFunction<Others, Named>> saves =
        List.of(
            (m, row) -> m.keepingItsKey(row, 2),
            (m, row) -> m.inAList(row, 1, 2),
            Others::children,
            (m, row) -> {
              db.execute("UPDATE account SET tenant_id = NULL WHERE id = 2");
              row.name = "b";
              row.tenantId = 1L;
              return m.shared(row);
            },
            Others::allButItself,
            (m, row) -> {
              row.name = "b";
              return m.siblings(row);
            },
            (m, row) -> m.counted(row, 2),
            (m, row) -> m.each(List.of(row), 2));
    for (ToIntBiFunction<Others, Named> save : saves) {
      db.execute("UPDATE account SET version = 7, tenant_id = 1");
      Named row = new Named();
      assertThat(write(Others.class, m -> save.applyAsInt(m, row))).isOne();
      assertAccount(2, 9, 8);
      assertThat(row.version).as("save %d", saves.indexOf(save)).isEqualTo(7);
    }
  }

  @Test
  void objectThatLooksItselfUpNeedsNoUniqueKey() {
    Named row = new Named();
    write(Others.class, m -> m.itself(row) + m.itself(row));
    db.execute("UPDATE account SET tenant_id = NULL");
    write(Others.class, m -> m.shared(row));
    row.tenantId = 3L;
    write(Others.class, m -> m.claim(row));
    assertThat(row.version).isEqualTo(11);
  }

  interface Groups {
    String SAVE = "UPDATE account SET point = #{point} WHERE version = #{version} AND ";

    @Update("UPDATE account SET name = 'c' WHERE name = 'b' AND version = #{version}")
    int byAColumnThatItChanges(Named row);

    @Update(SAVE + "point = 0 AND name = 'b'")
    int byAColumnThatItLacks(Keyed row);

    @Update(SAVE + "name = #{name}")
    int byItsName(Named row);

    @Update(SAVE + "((id = #{id} AND name = 'b') OR name = #{name})")
    int byItsKeyOrName(Named row);

    @Update(SAVE + "NOT (id = #{id})")
    int allOthers(Named row);

    @Update(SAVE + "id = ABS(#{id})")
    int byItsConvertedKey(Named row);

    @Update(SAVE + "id > 0")
    int all(Named row);

    @Update(SAVE + "name = #{name}")
    int eachByItsName(@Each List<Named> rows);

    @Update(SAVE + "name = #{name}")
    int byAForm(Form form);
  }

  static class Keyed {
    int id = 1;
    int point = 9;
    long version = 7;
  }

  static class Form {
    Long tenantId = 1L;
    String name = "a";
    int point = 9;
    long version = 7;
  }

  @Test
  void rowsThatLeaveOutTheObjectsOwnDoNotRaiseIt() {
    db.execute("DELETE FROM account WHERE id = 3");
    List<ToIntBiFunction<Groups, Named>> saves =
        List.of(
            Groups::byAColumnThatItChanges,
            Groups::byItsName,
            Groups::byItsKeyOrName,
            Groups::allOthers,
            (m, row) -> m.eachByItsName(List.of(row)));
    for (ToIntBiFunction<Groups, Named> save : saves) {
      db.execute("UPDATE account SET version = 7, name = 'b' WHERE id = 2");
      Named row = new Named();
      row.name = "b";
      assertThat(write(Groups.class, m -> save.applyAsInt(m, row))).isOne();
      assertThat(row.version).as("save %d", saves.indexOf(save)).isEqualTo(7);
    }
    db.execute("UPDATE account SET version = 7, point = 0");
    Keyed keyed = new Keyed();
    assertThat(write(Groups.class, m -> m.byAColumnThatItLacks(keyed))).isOne();
    assertThat(keyed.version).isEqualTo(7);
  }

  @Test
  void objectIsRaisedWithAnyRowsThatIncludeItsOwn() {
    Named row = new Named();
    assertThat(write(Groups.class, m -> m.all(row))).isEqualTo(3);
    write(Groups.class, m -> m.byItsKeyOrName(row) + m.byItsConvertedKey(row));
    write(Groups.class, m -> m.eachByItsName(List.of(row, row)));
    factory.getConfiguration().addMapper(Copies.class);
    try (SqlSession batch = factory.openSession(ExecutorType.BATCH)) {
      batch.getMapper(Copies.class).byId(row, 1);
      batch.getMapper(Groups.class).byItsName(row);
      batch.getMapper(Copies.class).byId(row, 1);
      batch.commit();
    }
    assertThat(row.version).isEqualTo(15);
    assertAccount(1, 9, 15);

    try (SqlSession session = factory.openSession()) {
      session.getMapper(Groups.class).byItsName(row);
      assertThat(row.version).isEqualTo(16);
    }
    assertThat(row.version).isEqualTo(15);
  }

  @Test
  void propertyOfAnotherColumnIsNotTheObjectsKey() {
    Form form = new Form();
    write(Groups.class, m -> m.byAForm(form) + m.byAForm(form));
    assertThat(form)
        .extracting(each -> each.tenantId, each -> each.version)
        .containsExactly(1L, 9L);
  }

  @Test
  void keyMayHaveAnotherNameThanItsColumn() {
    class User {
      long uid = 1;
      long version = 7;
    }
    class Patch {
      long version = 8;
    }
    Named row = new Named();
    write(Others.class, m -> m.user(row, 2));
    assertThat(row.version).isEqualTo(7);
    write(Others.class, m -> m.user(row, 1));
    assertThat(row.version).isEqualTo(8);

    Patch keyless = new Patch();
    write(Others.class, m -> m.user(keyless, 1));
    assertThat(keyless.version).isEqualTo(9);

    User user = new User();
    user.version = 8;
    write(Others.class, m -> m.user(user, 2));
    assertThat(user).extracting(each -> each.uid, each -> each.version).containsExactly(1L, 8L);
  }

  @Test
  void keyMayHaveAZeroOrBeReadInPart() {
    class Line {
      Long orderId = 1L;
      int lineNo;
      long version = 7;
    }
    interface Lines {
      @Update(
          "UPDATE line SET point = 9 WHERE order_id = #{l.orderId} AND line_no = #{no} AND version = #{l.version}")
      int save(@Param("l") Line line, @Param("no") int no);

      @Update(
          "UPDATE line SET point = 9 WHERE order_id = #{order} AND line_no = 1 AND version = #{l.version}")
      int saveToSecond(@Param("l") Line line, @Param("order") long order);
    }
    db.execute(
        "CREATE TABLE line (order_id INT, line_no INT, point INT, version INT, PRIMARY KEY (order_id, line_no))",
        "INSERT INTO line VALUES (1, 0, 0, 7), (1, 1, 0, 7)");
    useDeclaring("line");
    Line first = new Line();

    write(Lines.class, m -> m.save(first, 1));
    assertThat(first.version).isEqualTo(7);
    write(Lines.class, m -> m.save(first, first.lineNo));
    assertThat(first)
        .extracting(line -> line.orderId, line -> line.version)
        .containsExactly(1L, 8L);

    first.orderId = null;
    first.lineNo = 2;
    write(Lines.class, m -> m.saveToSecond(first, 1));
    assertThat(first.version).isEqualTo(8);
  }
}
