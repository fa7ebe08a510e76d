package io.github.mybatisidempotent.internal.unique;

import static java.util.Objects.requireNonNull;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.internal.sql.UnsafeSqlException;
import io.github.mybatisidempotent.internal.transaction.Atomic;
import io.github.mybatisidempotent.internal.transaction.Boundary;
import io.github.mybatisidempotent.internal.write.Call;
import io.github.mybatisidempotent.internal.write.Request;
import io.github.mybatisidempotent.internal.write.Writer;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gives an insert its place in the pipeline. All its work is done beneath the other plugins. */
final class InsertStep extends Writer {
  /** Starts an insert. */
  interface Start {
    InsertWriter of(Request arrived) throws SQLException;
  }

  private final Start start;
  private @Nullable InsertWriter insert;

  InsertStep(Request request, Start start) {
    super(request);
    this.start = start;
  }

  @Override
  protected List<Call> read() {
    return List.of(new Call(request, 0));
  }

  @Override
  protected void prepare(Request arrived, List<Call> calls) throws SQLException {
    insert = start.of(arrived);
  }

  /** One statement is usually enough, so more is opened only when it is needed. */
  @Override
  protected Boundary boundary() {
    return Boundary.NONE;
  }

  @Override
  protected int send(List<Call> calls, Atomic attempt) throws SQLException {
    try {
      int rows = requireNonNull(insert).insert();
      if (rows == 0) {
        restoreArguments();
      } else {
        calls.get(0).counted(rows);
      }
      return rows;
    } catch (UnsafeSqlException | InvalidGuardException e) {
      throw plan.refusal(e);
    }
  }

  @Override
  protected void restoreArguments() {
    if (insert != null) {
      insert.keys.restore();
    }
  }
}
