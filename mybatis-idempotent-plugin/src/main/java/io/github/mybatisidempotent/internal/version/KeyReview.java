package io.github.mybatisidempotent.internal.version;

import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.dialect.TableShape.UniqueIndex;
import io.github.mybatisidempotent.internal.mybatis.RenderedStatement;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.sql.SQLException;
import java.util.List;
import org.apache.ibatis.mapping.MappedStatement;
import org.jspecify.annotations.Nullable;

/**
 * Works out a rule's {@link ObjectKey} again, for the table that a call really writes. A plan is
 * made before that shows, if another plugin renames the table or a pattern declares it.
 * Thread-safe.
 */
public interface KeyReview {
  /** The {@linkplain TableShape#keys keys} that the plan was made with. */
  List<UniqueIndex> assumed();

  /**
   * Null if the SQL shows that the row is the object's.
   *
   * @param own the user's SQL, before other plugins have changed it
   */
  @Nullable ObjectKey find(
      TableShape table,
      MappedStatement statement,
      RenderedStatement own,
      SessionConnection connection)
      throws SQLException;
}
