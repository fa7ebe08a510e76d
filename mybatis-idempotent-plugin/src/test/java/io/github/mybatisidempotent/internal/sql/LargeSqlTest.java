package io.github.mybatisidempotent.internal.sql;

import static io.github.mybatisidempotent.internal.sql.Syntax.H2;
import static io.github.mybatisidempotent.internal.sql.Syntax.MYSQL;
import static io.github.mybatisidempotent.internal.sql.Syntax.POSTGRESQL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

/** At these sizes, recursion would overflow the stack and quadratic work would never end. */
class LargeSqlTest {
  private static final int MANY = 300_000;
  private static final String DELETE = "DELETE FROM a WHERE ";

  private static VersionedSql guard(String sql, Syntax syntax) {
    return VersionedSql.guard(sql, syntax, "version");
  }

  @Test
  void longestSqlIsGuardedAndOneMoreCharacterIsRefused() {
    int items = (Tokens.MAX_LENGTH - 100) / 8;
    String sql = DELETE + "id IN (" + "1234567,".repeat(items) + "?";
    String longest = sql + " ".repeat(Tokens.MAX_LENGTH - sql.length() - 1) + ")";

    assertThat(guard(longest, MYSQL).write().sql().endsWith(" )) AND version = ?")).isTrue();
    assertThatThrownBy(() -> guard(longest + " ", MYSQL))
        .isInstanceOf(UnsafeSqlException.class)
        .hasMessageContaining("the limit is 16777216");
  }

  @Test
  void deepBrackets() {
    String sql = DELETE + "(? AND ".repeat(MANY) + "version = ?" + ")".repeat(MANY);

    assertThat(guard(sql, H2).boundVersion()).isEqualTo(MANY);
    assertThat(guard(sql, H2).probe().sources()).hasSize(MANY);
  }

  @Test
  void deepCommonTablesAndComments() {
    String with = "WITH c AS (".repeat(MANY) + "SELECT 1" + ") SELECT 1".repeat(MANY - 1) + ") ";
    String comment = "/*".repeat(MANY) + " ? " + "*/".repeat(MANY);

    assertThat(guard(with + comment + DELETE + "?", POSTGRESQL).placeholders()).isEqualTo(1);
  }

  @Test
  void manyChecksAssignmentsAndExecutableComments() {
    String sql =
        "UPDATE a, b SET a.version = '"
            + "x".repeat(MANY)
            + "'"
            + ", b.n = ?".repeat(MANY)
            + " WHERE 1"
            + " AND a.version = ? AND /*! 1 */".repeat(MANY);

    assertThat(guard(sql, MYSQL).pins()).hasSize(MANY);
  }

  @Test
  void manyDollarSignsInALongTag() {
    String tag = "$" + "t".repeat(MANY) + "$";

    assertThat(guard(DELETE + tag + "$t ?".repeat(MANY) + tag, POSTGRESQL).placeholders()).isZero();
  }

  @Test
  void absurdTableListsAreRefused() {
    assertThatThrownBy(() -> guard("UPDATE a" + ", a".repeat(61) + " SET n = 1 WHERE b", MYSQL))
        .hasMessageContaining("more than 61 tables");
    assertThatThrownBy(() -> guard("DELETE FROM " + "a".repeat(MANY) + " WHERE b", H2))
        .hasMessageContaining("over 4096 characters");
  }
}
