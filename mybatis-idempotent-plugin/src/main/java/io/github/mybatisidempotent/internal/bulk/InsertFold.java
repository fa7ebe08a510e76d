package io.github.mybatisidempotent.internal.bulk;

import io.github.mybatisidempotent.internal.bulk.Fold.Folded;
import io.github.mybatisidempotent.internal.dialect.BulkDialect;
import io.github.mybatisidempotent.internal.dialect.RepeatedInsert;
import io.github.mybatisidempotent.internal.dialect.TableShape;
import io.github.mybatisidempotent.internal.dialect.TableShape.Column;
import io.github.mybatisidempotent.internal.jdbc.JdbcCall;
import io.github.mybatisidempotent.internal.sql.RowInsert;
import io.github.mybatisidempotent.internal.transaction.SessionConnection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Repeats an INSERT's row. Each value keeps its own placeholder, so none changes its type. */
final class InsertFold implements Fold {
  private final RowInsert insert;
  private final RepeatedInsert repeated;
  private final boolean loose;

  /** Whether the ids are sure to follow each other. A hidden trigger could set some itself. */
  private final boolean countableIds;

  private InsertFold(
      RowInsert insert, RepeatedInsert repeated, boolean loose, boolean countableIds) {
    this.insert = insert;
    this.repeated = repeated;
    this.loose = loose;
    this.countableIds = countableIds;
  }

  static Fold of(RowInsert insert, TableShape shape, SessionConnection connection)
      throws SQLException {
    BulkDialect dialect = connection.dialect().bulk();
    boolean countableIds =
        shape.columns().stream().anyMatch(Column::identity)
            && dialect.showsTriggers(insert.table(), connection.jdbc());
    RepeatedInsert repeated = RepeatedInsert.of(insert, shape, dialect, connection.jdbc());
    return repeated == null
        ? NEVER
        : new InsertFold(insert, repeated, dialect.insertsRowsLoosely(), countableIds);
  }

  @Override
  public @Nullable Folded of(List<RecordedStatement> rows) {
    List<JdbcCall> values = new ArrayList<>(rows.size() * insert.placeholders());
    int generated = 0;
    for (RecordedStatement row : rows) {
      RepeatedInsert.Row kind =
          row.size() == insert.placeholders()
              ? repeated.judge(p -> row.value(p).bound())
              : RepeatedInsert.Row.ALONE;
      if (kind == RepeatedInsert.Row.ALONE) {
        return null;
      }
      for (int p = 0; p < insert.placeholders(); p++) {
        values.add(row.value(p));
      }
      generated += kind == RepeatedInsert.Row.TAKES_ID ? 1 : 0;
    }
    // MySQL reserves ids for the whole statement, and reports only the first that it generates.
    boolean mixed = generated != 0 && generated != rows.size();
    boolean keysKnown =
        !rows.get(0).wantsKeys()
            || (countableIds && generated != 0 && GeneratedKeys.canBeCounted(rows));
    return loose && (mixed || !keysKnown)
        ? null
        : new Folded(List.of(new Part(insert.repeated(rows.size()), values)), true, true);
  }
}
