package io.github.mybatisidempotent.internal.transaction;

import io.github.mybatisidempotent.internal.dialect.Dialect;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** A layer under one connection that spreads its statements over several databases. */
public interface Routing {
  /** Looks under a connection. */
  interface Finder {
    /** Returns null for a connection to one database. */
    @Nullable Routing behind(Connection connection, String dedupTable) throws SQLException;
  }

  /** The dialect of the databases. */
  Dialect dialect() throws SQLException;

  void beforeSavepoint() throws SQLException;

  void transactionEnded();
}
