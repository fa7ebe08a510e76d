package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.mapper.MapperMethodInfo;
import io.github.mybatisidempotent.internal.mybatis.SqlTemplate;
import io.github.mybatisidempotent.internal.sql.AnyDatabase;
import io.github.mybatisidempotent.internal.sql.TableName;
import io.github.mybatisidempotent.internal.sql.TableWrite;
import io.github.mybatisidempotent.internal.sql.TableWrite.Verb;
import io.github.mybatisidempotent.internal.sql.TableWrites;
import io.github.mybatisidempotent.internal.sql.UnsafeSqlException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/**
 * What a statement writes, as far as that shows before a call.
 *
 * @param paths what each placeholder binds
 */
record Sketch(List<TableWrite> writes, List<String> paths) {
  private static final Pattern HEAD_END = Pattern.compile("(?i)\\s(SET|WHERE|VALUES?)\\b|\\(");

  /** One for each branch of its SQL. A table that only a call can tell is a pattern. */
  static List<Sketch> of(
      MappedStatement statement, @Nullable SqlTemplate template, Entities entities) {
    if (template != null) {
      return template.drafts().stream().map(draft -> read(draft, statement)).toList();
    }
    Entity entity = entities.behind(statement);
    return List.of(unread(statement, entity == null ? TableName.ANY : entity.table()));
  }

  /** What a provider writes for empty arguments. Other arguments may lead it to other tables. */
  static Sketch ofBlankCall(MappedStatement statement, MapperMethodInfo method) {
    String sql = BlankCall.sql(statement, method);
    Sketch sketch = sql == null ? null : read(new SqlTemplate.Draft(sql, List.of()), statement);
    return sketch == null
            || sketch.writes.isEmpty()
            || sketch.writes.stream().map(TableWrite::table).anyMatch(BlankCall::mayHaveMade)
        ? unread(statement, TableName.ANY)
        : sketch;
  }

  boolean onlyInserts() {
    return !writes.isEmpty() && writes.stream().allMatch(write -> write.verb().inserts());
  }

  private static Sketch read(SqlTemplate.Draft draft, MappedStatement statement) {
    String sql = draft.sql().strip();
    Matcher end = HEAD_END.matcher(sql);
    // Text that a call puts in may leave the rest unreadable.
    String head =
        end.find()
            ? sql.substring(0, end.start())
                + (end.group().strip().equalsIgnoreCase("SET")
                        || (sql.regionMatches(true, 0, "UPDATE", 0, 6) && !end.group().equals("("))
                    ? " SET x = 1"
                    : "")
            : sql;
    for (String text : sql.startsWith(TableName.UNKNOWN) ? List.<String>of() : List.of(sql, head)) {
      try {
        TableWrites read = AnyDatabase.read(text);
        // A value inside quotes or a comment has a path, and no placeholder.
        return new Sketch(
            read.writes(), read.placeholders() == draft.paths().size() ? draft.paths() : List.of());
      } catch (UnsafeSqlException e) {
        // On to the head alone.
      }
    }
    return unread(statement, TableName.ANY);
  }

  private static Sketch unread(MappedStatement statement, TableName table) {
    List<TableWrite> writes =
        switch (statement.getSqlCommandType()) {
          case UPDATE -> List.of(TableWrite.of(Verb.UPDATE, table));
          case DELETE -> List.of(TableWrite.of(Verb.DELETE, table));
          case INSERT -> List.of(TableWrite.of(Verb.INSERT, table));
          default -> List.of();
        };
    return new Sketch(writes, List.of());
  }
}
