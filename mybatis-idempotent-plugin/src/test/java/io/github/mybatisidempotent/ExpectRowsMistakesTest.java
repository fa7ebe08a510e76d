package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.mybatisidempotent.internal.plugin.Plans;
import java.util.List;
import java.util.Map;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.mapping.StatementType;
import org.apache.ibatis.session.Configuration;
import org.junit.jupiter.api.Test;

/** These show before any connection is made. */
class ExpectRowsMistakesTest {
  private static final String SQL = "UPDATE account SET point = 1 WHERE id = 1";

  interface Wrong {
    @ExpectRows(-2)
    @Update(SQL)
    int negative();

    @ExpectRows(value = 1, sizeOf = "ids")
    @Update(SQL)
    int both(@Param("ids") List<Long> ids);

    @ExpectRows(sizeOf = "idz")
    @Update(SQL)
    int slip(@Param("ids") List<Long> ids);

    @ExpectRows(sizeOf = "id")
    @Update(SQL)
    int scalar(@Param("id") long id);

    @ExpectRows(sizeOf = "ids")
    @Update(SQL)
    int sizeOfEach(@Each @Param("ids") List<Long> ids);

    @ExpectRows
    @Select("SELECT point FROM account")
    int select();

    @ExpectRows
    @Update(SQL + "; " + SQL)
    int two();

    @ExpectRows
    @Insert("REPLACE INTO account (id) VALUES (1)")
    int replace();

    @ExpectRows
    @InsertIfAbsent(where = "id = 1")
    @Insert("INSERT INTO account (id) VALUES (1)")
    int ifAbsent();

    @ExpectRows
    @Update("{call work()}")
    @Options(statementType = StatementType.CALLABLE)
    int procedure();

    @ExpectRows
    @DedupInsert(scope = "s", key = "request")
    @Update(
        "<script>DELETE FROM account WHERE id IN (<foreach collection='list' item='t' separator=','>#{t.id}</foreach>)</script>")
    int loop(List<Points.Take> takes);

    @ExpectRows
    default int withBody() {
      return 0;
    }
  }

  @Test
  void everyMistakeIsReportedWithItsMethod() {
    Configuration configuration = new Configuration();
    configuration.addInterceptor(new IdempotentInterceptor());
    configuration.addMapper(Wrong.class);

    List<String> report =
        catchThrowable(() -> Plans.of(configuration).checkMappers()).getMessage().lines().toList();

    Map.ofEntries(
            Map.entry("negative", "negative value"),
            Map.entry("both", "both a value and sizeOf"),
            Map.entry("slip", "'idz' does not exist"),
            Map.entry("scalar", "which is a Long"),
            Map.entry("sizeOfEach", "use @ExpectRows(1)"),
            Map.entry("select", "It is a select"),
            Map.entry("two", "second statement"),
            Map.entry("replace", "0, 1 or 2"),
            Map.entry("ifAbsent", "decides alone"),
            Map.entry("procedure", "callable"),
            Map.entry("loop", "mark the parameter @Each"),
            Map.entry("withBody", "default or static"))
        .forEach(
            (method, words) ->
                assertThat(report)
                    .anySatisfy(line -> assertThat(line).contains("Wrong." + method + ":", words)));
  }
}
