package io.github.mybatisidempotent.routers;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.GroupCommit;
import io.github.mybatisidempotent.fixtures.Race;
import java.util.List;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Param;
import org.junit.jupiter.api.Test;
import org.mybatis.spring.SqlSessionTemplate;

/** Groups form behind dynamic-datasource, each for one database. */
class GroupCommitTest extends RoutedApp {
  interface Log {
    @GroupCommit
    @Insert("INSERT INTO orders (request_id) VALUES (#{text})")
    int add(@Param("text") String text);
  }

  @Test
  void callsShareTransactionsOnlyWithinTheirDatabase() {
    SqlSessionTemplate template = context.getBean(SqlSessionTemplate.class);
    template.getConfiguration().addMapper(Log.class);
    Log log = template.getMapper(Log.class);

    Race.run(
        20,
        thread -> {
          String database = thread % 2 == 0 ? MYSQL : POSTGRESQL;
          for (int i = 0; i < 20; i++) {
            on(database, () -> log.add(database));
          }
        });

    for (String database : List.of(MYSQL, POSTGRESQL)) {
      assertThat(db(database).rows("SELECT request_id, COUNT(*) FROM orders GROUP BY 1"))
          .containsExactly(List.of(database, 200L));
    }
    assertThat(db(POSTGRESQL).number("SELECT COUNT(DISTINCT xmin::text) FROM orders"))
        .isLessThan(200);
  }
}
