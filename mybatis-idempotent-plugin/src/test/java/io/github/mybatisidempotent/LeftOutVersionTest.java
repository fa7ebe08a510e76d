package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.HeldVersionTest.Row;
import java.util.HashMap;
import java.util.Map;
import org.apache.ibatis.annotations.Delete;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Dynamic SQL binds the version in some calls, and leaves it out of this one. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class LeftOutVersionTest extends Contract {
  @BeforeEach
  void declare() {
    useDeclaring("account");
  }

  @Test
  void versionThatATestLeavesOutIsStillChecked() {
    interface Optionals {
      @Update(
          "<script>UPDATE account SET point = 9 WHERE id = #{id}"
              + "<if test=\"read != null and read != ''\"> AND version = #{read}</if></script>")
      int byValue(@Param("id") long id, @Param("read") Long read);

      @Update(
          "<script>UPDATE account a SET point = 9 WHERE name = 'a'"
              + "<if test=\"row.version != ''\"> AND a.version=#{row.version}</if></script>")
      int byObject(@Param("row") Row row);

      @Update(
          "<script>UPDATE account SET point = #{point} WHERE name = 'a'"
              + "<if test='version != null'> AND version = #{version}</if></script>")
      int byName(Row row);

      @Delete(
          "<script>DELETE FROM account WHERE name = 'b'"
              + "<if test='version != null'> AND version = #{version}</if></script>")
      int byFilter(Row filter);
    }
    stale(() -> write(Optionals.class, m -> m.byValue(1, 0L)));
    stale(() -> write(Optionals.class, m -> m.byObject(new Row(1, 0L))));
    assertRefused(() -> write(Optionals.class, m -> m.byValue(1, null)), "'read' is null");
    assertRefused(() -> write(Optionals.class, m -> m.byName(new Row(1, null))), "is null");
    assertAccount(1, 100, 7);

    db.execute("UPDATE account SET version = 0");
    assertThat(write(Optionals.class, m -> m.byValue(1, 0L))).isOne();
    assertAccount(1, 9, 1);
    assertThat(write(Optionals.class, m -> m.byFilter(new Row(1, null)))).isOne();
  }

  @Test
  void checkThatIsLeftOutStillDecidesWhichValueIsExpected() {
    interface ByHand {
      @Update(
          "<script>UPDATE account SET point = 9, version = #{version} WHERE id = #{id}"
              + "<if test=\"old != ''\"> and `version` = #{old}</if></script>")
      int save(@Param("id") long id, @Param("old") long old, @Param("version") long version);
    }
    db.execute("UPDATE account SET version = 0");
    assertThat(write(ByHand.class, m -> m.save(1, 0, 1))).isOne();
    stale(() -> write(ByHand.class, m -> m.save(1, 0, 1)));
  }

  @Test
  void filterOrAnotherRowsVersionIsNoCheck() {
    interface Filters {
      @Update(
          "<script>UPDATE account SET point = 9 WHERE id = 1<if test='row.found > 0'> AND EXISTS"
              + " (SELECT 1 FROM orders o WHERE (o.id = #{row.id}) AND o.version = #{row.version})</if></script>")
      int inASubquery(@Param("row") Row row);

      @Update(
          "<script>UPDATE account SET point = 9 <where>name = 'a'"
              + "<if test='version != null'> AND version = #{version}</if></where></script>")
      int byFilter(Row filter);

      @Update(
          "<script>UPDATE account SET <if test='version != null'>version = #{version},</if>"
              + " point = 9 WHERE id IN (0, 1)</script>")
      int byMap(Map<String, Object> values);
    }
    Row other = new Row(2, 7L);
    write(
        Filters.class,
        m -> m.inASubquery(other) + m.byFilter(new Row(1, null)) + m.byMap(new HashMap<>()));
    assertThat(other.version).isEqualTo(7);
    assertAccount(1, 9, 10);
  }
}
