package io.github.mybatisidempotent.internal.dialect;

import io.github.mybatisidempotent.internal.sql.Syntax;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** A database that we do not know: version checks work, and the dedup table is refused. */
final class StandardDialect extends Dialect {
  StandardDialect() {
    super(Syntax.STANDARD);
  }

  /** SQLState class 40 is the standard's "transaction rollback". */
  @Override
  public Failure classify(SQLException e) {
    return String.valueOf(e.getSQLState()).startsWith("40") ? Failure.DEADLOCK : Failure.OTHER;
  }

  @Override
  public TransactionState stateAfter(SQLException e, Connection connection) {
    return classify(e) == Failure.DEADLOCK ? TransactionState.ROLLED_BACK : TransactionState.USABLE;
  }

  @Override
  public @Nullable String schemaResource() {
    return null;
  }
}
