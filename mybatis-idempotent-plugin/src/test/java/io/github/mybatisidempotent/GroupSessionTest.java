package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.fixtures.Vendor;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.SelectKey;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** What a call has left on a connection is read from that connection, or not at all. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class GroupSessionTest extends GroupContract {
  interface Later {
    @Select("${sql}")
    Long read(@Param("sql") String sql);

    @GroupCommit
    @Update("${sql}")
    int write(@Param("sql") String sql);

    @Insert("INSERT INTO orders (request_id, amount) VALUES ('child', #{parent})")
    @SelectKey(statement = "${sql}", keyProperty = "parent", before = true, resultType = long.class)
    int addChild(Map<String, Object> row);

    @Insert(Grouped.ORDER)
    @SelectKey(
        statement = "SELECT LAST_INSERT_ID()",
        keyProperty = "id",
        before = false,
        resultType = long.class)
    int addAndSelectKey(Order order);
  }

  private String lastId() {
    return switch (setup.vendor()) {
      case MYSQL, MARIADB -> "last_insert_id /* of the order */ ( )";
      case POSTGRESQL -> "pg_catalog.lastval()";
      case H2 -> "CURRVAL('orders')";
    };
  }

  private int held() {
    return pool.getHikariPoolMXBean().getActiveConnections();
  }

  @Test
  void laterStatementThatAsksForTheLastIdIsRefused() throws SQLException {
    String query = "SELECT " + lastId();
    String child = "INSERT INTO orders (request_id, amount) VALUES ('child', " + lastId() + ")";
    try (SqlSession session = factory.openSession(true)) {
      Later later = mapper(session, Later.class);
      GivenSql given = mapper(session, GivenSql.class);
      mapper(session, Grouped.class).add(new Order("a", 1));

      assertRefused(() -> later.read(query), "Later.read", "Grouped.add", "keyProperty");
      assertRefused(() -> later.write(child), "@GroupCommit");
      assertRefused(() -> given.one(row(child)), "@GroupCommit");
      assertRefused(() -> given.each(child, List.of(Map.of(), Map.of())), "@GroupCommit");
      assertRefused(() -> later.addChild(row(query)), "@GroupCommit");
      assertRefused(() -> session.getConnection().prepareStatement(query), "@GroupCommit");
      try (Statement statement = session.getConnection().createStatement()) {
        assertRefused(() -> statement.execute(query), "@GroupCommit");
      }
      assertThat(later.read("SELECT COUNT(*) FROM orders WHERE request_id <> 'lastval()'")).isOne();
    }
  }

  @Test
  void variableThatAHiddenTriggerCouldHaveSetIsRefused() {
    assumeTrue(setup.vendor().isMySqlFamily());
    try (SqlSession session = factory.openSession(true)) {
      Later later = mapper(session, Later.class);
      mapper(session, Grouped.class).add(new Order("a", 1));

      for (String state : List.of("@made", "@@SESSION.identity", "ROW_COUNT()")) {
        assertRefused(() -> later.read("SELECT " + state), "@GroupCommit");
      }
      assertThat(later.read("SELECT @n := @n + 1 FROM (SELECT @n := 4) start")).isEqualTo(5);
      Order own = new Order("b", 1);
      later.addAndSelectKey(own);
      assertThat(own.id).isEqualTo(db.number("SELECT id FROM orders WHERE request_id = 'b'"));
    }
  }

  @Test
  void callThatNoGroupCouldTakeKeepsItsConnection() {
    try (SqlSession session = factory.openSession(true)) {
      Later later = mapper(session, Later.class);
      boolean mySql = setup.vendor().isMySqlFamily();
      later.write(
          "UPDATE account SET point = "
              + (mySql ? "LAST_INSERT_ID" : "ABS")
              + "(point + 1) WHERE id = 1");

      assertThat(held()).isOne();
      if (mySql) {
        assertThat(later.read("SELECT LAST_INSERT_ID()")).isEqualTo(101);
      }
    }
  }

  @Test
  void callOnATableWithATriggerKeepsItsConnection() {
    assumeTrue(setup.vendor() == Vendor.MYSQL);
    db.execute("CREATE TRIGGER noting BEFORE INSERT ON orders FOR EACH ROW SET @made = NEW.amount");
    try (SqlSession session = factory.openSession(true)) {
      mapper(session, Grouped.class).add(new Order("a", 41));

      assertThat(held()).isOne();
      assertThat(mapper(session, Later.class).read("SELECT @made")).isEqualTo(41);
    } finally {
      db.execute("DROP TRIGGER noting");
    }
  }
}
