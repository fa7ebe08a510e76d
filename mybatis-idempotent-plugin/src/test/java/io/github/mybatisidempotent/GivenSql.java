package io.github.mybatisidempotent;

import java.util.List;
import java.util.Map;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.UpdateProvider;

/** Runs SQL that a test makes up, for a list of rows or for one. */
interface GivenSql {
  @VersionIgnored
  @UpdateProvider(Text.class)
  int each(@Param("sql") String sql, @Each @Param("row") List<Map<String, Object>> rows);

  @VersionGuarded
  @UpdateProvider(Text.class)
  int eachGuarded(@Param("sql") String sql, @Each @Param("row") List<Map<String, Object>> rows);

  @VersionIgnored
  @DedupInsert(scope = "s", key = "request", onDuplicate = OnDuplicate.SKIP)
  @UpdateProvider(Text.class)
  int eachOnce(@Param("sql") String sql, @Each @Param("row") List<Map<String, Object>> rows);

  /** The row holds the SQL too. */
  @VersionIgnored
  @UpdateProvider(Text.class)
  int one(Map<String, Object> row);

  @VersionGuarded
  @UpdateProvider(Text.class)
  int oneGuarded(Map<String, Object> row);

  @VersionIgnored
  @DedupInsert(scope = "s", key = "request", onDuplicate = OnDuplicate.SKIP)
  @UpdateProvider(Text.class)
  int oneOnce(Map<String, Object> row);

  final class Text {
    private Text() {}

    public static String provideSql(Map<String, Object> arguments) {
      return (String) arguments.get("sql");
    }
  }
}
