package io.github.mybatisidempotent.internal.write;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.dialect.TableShape.Trait;
import io.github.mybatisidempotent.internal.sql.Statements;
import io.github.mybatisidempotent.internal.sql.Syntax;
import io.github.mybatisidempotent.internal.transaction.Seata;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.sql.SQLException;
import java.util.List;
import org.apache.ibatis.mapping.MappedStatement;

/**
 * What a write's SQL says without its values.
 *
 * @param names the tables that it may write
 */
public record WrittenTables(String verb, List<String> names) {
  public static WrittenTables of(String sql, SessionConnection connection) throws SQLException {
    Syntax syntax = connection.dialect().syntax();
    return connection.shared.sqlCache.get(
        WrittenTables.class,
        syntax,
        sql,
        () -> new WrittenTables(Statements.verb(sql, syntax), Statements.targets(sql, syntax)));
  }

  void requireWrite() {
    if (!Statements.isWrite(verb)) {
      throw new InvalidGuardException(
          "Its SQL is a "
              + verb
              + ", and only INSERT, UPDATE, DELETE, MERGE and REPLACE stay in the key's transaction.");
    }
  }

  /** MySQL lets a rollback pass over a table whose engine has none, and Seata over a MERGE. */
  public void requireRollback(SessionConnection connection, MappedStatement statement)
      throws SQLException {
    if (verb.equalsIgnoreCase("MERGE") && connection.seata() == Seata.Role.KEEPS_UNDO_LOG) {
      throw new InvalidGuardException(
          "Seata keeps no undo log for a MERGE, so a global rollback would leave its rows. Use INSERT, UPDATE or DELETE.");
    }
    for (String name : connection.dialect().hasEngines() ? names : List.<String>of()) {
      connection.verify(
          statement,
          name,
          table -> {
            if (table != null && table.is(Trait.CANNOT_ROLL_BACK)) {
              throw new InvalidGuardException(
                  (table.is(Trait.VIEW)
                          ? "The view " + name + " may stand for a table of its database that"
                          : "The table " + name)
                      + " has an engine that cannot roll back, so it cannot be written all or nothing. Use InnoDB.");
            }
            return true;
          });
    }
  }
}
