package io.github.mybatisidempotent.internal.table;

import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.dialect.TableShape.UniqueIndex;
import io.github.mybatisidempotent.internal.mybatis.RenderedStatement;
import io.github.mybatisidempotent.internal.sql.Syntax;
import io.github.mybatisidempotent.internal.sql.TableWrite;
import io.github.mybatisidempotent.internal.sql.TableWrites;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import io.github.mybatisidempotent.internal.version.ObjectKey;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/**
 * For a statement whose plan comes from a call's arguments. Calls with other SQL share that plan.
 */
final class ReviewOfCalls extends Review {
  private record Known(List<UniqueIndex> keys, Likeness likeness, @Nullable ObjectKey doubt) {}

  /** One text of the statement. */
  private static final class Text {
    final TableWrite write;
    volatile @Nullable Known latest;

    Text(TableWrite write) {
      this.write = write;
    }
  }

  private final String column;

  /** {@code column} is the version's, with the qualifier that the write has. */
  ReviewOfCalls(Guard guard, String column, String holder, Findings findings) {
    super(guard, holder, findings);
    this.column = column;
  }

  @Override
  public @Nullable ObjectKey find(
      TableShape table,
      MappedStatement statement,
      RenderedStatement own,
      SessionConnection connection)
      throws SQLException {
    Syntax syntax = connection.dialect().syntax();
    Text text =
        connection
            .shared
            .sqlCache
            .<Optional<Text>>get(this, syntax, own.sql(), () -> read(own.sql(), syntax))
            .orElse(null);
    if (text == null) {
      return ObjectKey.UNKNOWN;
    }
    BoundSql bound = own.toBoundSql();
    List<UniqueIndex> keys = table.keys();
    Known known = text.latest;
    if (known != null
        && known.keys.equals(keys)
        && known.likeness.holds(bound.getParameterObject(), bound)) {
      return known.doubt;
    }
    CallArguments arguments = new CallArguments(statement, bound, findings);
    ObjectKey doubt = doubt(text.write, table, arguments);
    Likeness likeness = arguments.likeness();
    if (likeness != null) {
      text.latest = new Known(keys, likeness, doubt);
    }
    return doubt;
  }

  private Optional<Text> read(String sql, Syntax syntax) {
    return TableWrites.read(sql, syntax).writes().stream()
        .filter(write -> column.equals(write.qualifier() + guard.table().column()))
        .findFirst()
        .map(Text::new);
  }
}
