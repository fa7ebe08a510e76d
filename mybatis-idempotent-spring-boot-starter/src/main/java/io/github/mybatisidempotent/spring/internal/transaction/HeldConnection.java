package io.github.mybatisidempotent.spring.internal.transaction;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** A connection that Spring has bound to this thread. */
public record HeldConnection(DataSource source, ConnectionHolder holder) {
  /** Within a transaction, Spring binds one for each data source that is used. */
  public static List<HeldConnection> all() {
    List<HeldConnection> all = new ArrayList<>();
    TransactionSynchronizationManager.getResourceMap()
        .forEach(
            (key, resource) -> {
              if (key instanceof DataSource source && resource instanceof ConnectionHolder holder) {
                all.add(new HeldConnection(source, holder));
              }
            });
    return all;
  }

  /** Whether a manager began a transaction on it. Spring also holds those that it only shares. */
  public boolean hasOwnTransaction() {
    return !holder.isSynchronizedWithTransaction() // A JPA manager's.
        || new JdbcProbe(source).inTransaction();
  }

  /** Whether it is open, with autocommit off. */
  public boolean awaitsCommit() throws SQLException {
    return holder.getConnectionHandle() != null && !holder.getConnection().getAutoCommit();
  }

  /** Spring tells only a manager whether a held connection is in a transaction. */
  private static final class JdbcProbe extends DataSourceTransactionManager {
    private static final long serialVersionUID = 1L;

    JdbcProbe(DataSource source) {
      super(source);
    }

    boolean inTransaction() {
      return isExistingTransaction(doGetTransaction());
    }
  }
}
