package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.InsertProvider;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.SelectProvider;
import org.apache.ibatis.annotations.Update;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A guard whose table only the call tells is refused beside any statement that may update it. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class UnknownTableTest extends Contract {
  interface Guard {
    @VersionGuarded
    @Update("UPDATE ${table} SET point = 0 WHERE id = 1")
    int save(@Param("table") String table, @Param("version") long version);
  }

  interface Provided {
    @InsertProvider(type = Provider.class, method = "sql")
    int write(String sql);
  }

  interface ProvidedQuery {
    @SelectProvider(type = Provider.class, method = "sql")
    List<Long> write(String sql);
  }

  public static class Provider {
    public static String sql(String sql) {
      return sql;
    }
  }

  interface WithATail {
    @Insert("INSERT INTO account (id, point) VALUES (1, 5) ${tail};")
    int write(@Param("tail") String tail);
  }

  interface GenericUpsert {
    @Insert(
        "INSERT INTO ${table} (${columns}) VALUES (${values}) ON CONFLICT (${key}) DO UPDATE SET ${sets} WHERE 1 = 1")
    int write(Map<String, Object> parts);
  }

  interface AnyInsert {
    @Insert("${sql}")
    int write(@Param("sql") String sql);
  }

  interface AnyQuery {
    @Select("${sql}")
    List<Long> write(@Param("sql") String sql);
  }

  interface ByTags {
    @Update(
        "<script>UPDATE <if test='old'>orders</if> <if test='!old'>account</if> SET tenant_id = 5</script>")
    int write(@Param("old") boolean old);
  }

  interface Block {
    @Update("DO $$ BEGIN UPDATE account SET point = 5; END $$")
    int write();
  }

  interface Harmless {
    @Insert("INSERT INTO ${table} (id, point) VALUES (#{id}, ${point})")
    int insert(@Param("table") String table, @Param("id") long id, @Param("point") int point);

    @Select("SELECT id FROM ${table} ORDER BY ${order}")
    List<Long> ids(@Param("table") String table, @Param("order") String order);

    @Insert("INSERT INTO orders (amount) VALUES ${rows}")
    int insertRows(@Param("rows") String rows);

    /** MyBatis-Plus's queries start so. */
    @Select(
        "<script><if test='first != null'>${first}</if> SELECT id FROM account FOR UPDATE</script>")
    List<Long> locked(@Param("first") String first);
  }

  @ParameterizedTest
  @ValueSource(
      classes = {
        Provided.class,
        ProvidedQuery.class,
        WithATail.class,
        GenericUpsert.class,
        AnyInsert.class,
        AnyQuery.class,
        ByTags.class,
        Block.class
      })
  void writerThatHidesItsUpdateCounts(Class<?> writer) {
    useDeclaring("", Guard.class, writer);
    assertRefused(
        () -> write(Guard.class, m -> m.save("account", 7)),
        writer.getSimpleName() + ".write",
        "versionedTables");
    assertAccount(1, 100, 7);
  }

  @Test
  void plainInsertsAndQueriesDoNot() {
    useDeclaring("", Guard.class, Harmless.class);
    write(Harmless.class, m -> m.insert("account", 10, 1) + m.ids("account", "id").size());
    assertThat(write(Guard.class, m -> m.save("account", 7) + m.save("account", 8))).isEqualTo(2);
  }
}
