package io.github.mybatisidempotent.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class SqlCacheTest {
  private final SqlCache cache = new SqlCache();
  private final AtomicInteger reads = new AtomicInteger();

  private int read(Object reader, Syntax syntax, String sql) {
    return cache.get(reader, syntax, sql, reads::incrementAndGet);
  }

  @Test
  void readsOnceForEachReaderAndSyntax() {
    assertThat(
            List.of(
                read("a", Syntax.H2, "x"),
                read("a", Syntax.H2, "x"),
                read("b", Syntax.H2, "x"),
                read("a", Syntax.MYSQL, "x")))
        .containsExactly(1, 1, 2, 3);
  }

  @Test
  void staysBoundedWhenEverySqlDiffers() {
    String padding = " ".repeat(1_000);
    for (int i = 0; i < 20_000; i++) {
      read("a", Syntax.H2, padding + i);
      assertThat(cache.size()).isLessThan(SqlCache.MAX_TOTAL_CHARS / padding.length());
    }
  }

  @Test
  void keepsNoVeryLongSql() {
    read("a", Syntax.H2, " ".repeat(SqlCache.MAX_SQL_CHARS + 1));
    assertThat(cache.size()).isZero();
  }
}
