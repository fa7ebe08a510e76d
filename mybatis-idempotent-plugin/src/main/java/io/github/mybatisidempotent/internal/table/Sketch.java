package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.mapper.MapperMethodInfo;
import io.github.mybatisidempotent.internal.mybatis.SqlTemplate;
import io.github.mybatisidempotent.internal.sql.AnyDatabase;
import io.github.mybatisidempotent.internal.sql.Mentions;
import io.github.mybatisidempotent.internal.sql.TableName;
import io.github.mybatisidempotent.internal.sql.TableWrite;
import io.github.mybatisidempotent.internal.sql.TableWrite.Verb;
import io.github.mybatisidempotent.internal.sql.TableWrites;
import io.github.mybatisidempotent.internal.sql.UnsafeSqlException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.SqlCommandType;
import org.jspecify.annotations.Nullable;

/**
 * What a statement writes, as far as that shows before a call.
 *
 * @param paths what each placeholder binds
 * @param hidesUpdates whether a call may also update tables that the writes do not show
 */
record Sketch(List<TableWrite> writes, List<String> paths, boolean hidesUpdates) {
  private static final Pattern HEAD_END = Pattern.compile("(?i)\\s(SET|WHERE|VALUES?)\\b|\\(");

  /** One that every database reads alike: it holds no other, and none runs its text. */
  private static final Pattern COMMENT =
      Pattern.compile(
          "/\\*(?!M?!)(?:[^*/]++|\\*(?!/)|/(?!\\*))*+\\*/|--(?=\\s)[^\\n\\r]*+(?=\\r?\\n)");

  /** It may make an upsert of an insert. */
  private static final Pattern TEXT_AFTER_VALUES = Pattern.compile("[)?]\\s*+" + TableName.UNKNOWN);

  /** One for each branch of its SQL. A table that only a call can tell is a pattern. */
  static List<Sketch> of(
      MappedStatement statement, @Nullable SqlTemplate template, Entities entities) {
    if (template != null) {
      List<SqlTemplate.Draft> drafts = template.drafts();
      boolean tagChoosesTable =
          drafts.size() == 1
              && !template.takesText()
              && template.fixedStart().strip().equalsIgnoreCase("UPDATE");
      return drafts.stream()
          .map(draft -> read(draft, statement))
          .map(sketch -> sketch.hiding(tagChoosesTable))
          .toList();
    }
    Entity entity = entities.behind(statement);
    // A provider's insert may be an upsert.
    return List.of(
        unread(statement, entity == null ? TableName.ANY : entity.table())
            .hiding(entity == null && statement.getSqlCommandType() != SqlCommandType.DELETE));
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

  /** Its writes that may change a row that is there. */
  Stream<TableWrite> overwrites(boolean insertsToo) {
    return Stream.concat(
        writes.stream().filter(write -> insertsToo || write.verb().overwrites()),
        hidesUpdates ? Stream.of(TableWrite.of(Verb.UPDATE, TableName.ANY)) : Stream.empty());
  }

  boolean onlyInserts() {
    return !writes.isEmpty() && writes.stream().allMatch(write -> write.verb().inserts());
  }

  private Sketch hiding(boolean more) {
    return new Sketch(writes, paths, hidesUpdates || more);
  }

  private static Sketch read(SqlTemplate.Draft draft, MappedStatement statement) {
    String sql = draft.sql().strip();
    String plain = COMMENT.matcher(sql).replaceAll(" ").strip();
    Matcher end = HEAD_END.matcher(plain);
    // Text that a call puts in may leave the rest unreadable.
    String head =
        end.find()
            ? plain.substring(0, end.start())
                + (end.group().strip().equalsIgnoreCase("SET")
                        || (plain.regionMatches(true, 0, "UPDATE", 0, 6)
                            && !end.group().equals("("))
                    ? " SET x = 1"
                    : "")
            : sql;
    for (String text : sql.startsWith(TableName.UNKNOWN) ? List.<String>of() : List.of(sql, head)) {
      try {
        TableWrites read = AnyDatabase.read(text);
        // A value inside quotes or a comment has a path, and no placeholder.
        Sketch sketch =
            new Sketch(
                read.writes(),
                read.placeholders() == draft.paths().size() ? draft.paths() : List.of(),
                !read.opaque().isEmpty());
        return sketch.hiding(
            sketch.onlyInserts()
                && (TEXT_AFTER_VALUES.matcher(sql).find()
                    || (!text.equals(sql) && Mentions.namesAnOverwrite(sql))));
      } catch (UnsafeSqlException e) {
        // On to the head alone.
      }
    }
    return unread(statement, TableName.ANY)
        .hiding(
            sql.equals(TableName.UNKNOWN)
                || statement.getSqlCommandType() == SqlCommandType.INSERT);
  }

  private static Sketch unread(MappedStatement statement, TableName table) {
    List<TableWrite> writes =
        switch (statement.getSqlCommandType()) {
          case UPDATE -> List.of(TableWrite.of(Verb.UPDATE, table));
          case DELETE -> List.of(TableWrite.of(Verb.DELETE, table));
          case INSERT -> List.of(TableWrite.of(Verb.INSERT, table));
          default -> List.of();
        };
    return new Sketch(writes, List.of(), false);
  }
}
