package io.github.mybatisidempotent.internal.transaction;

import io.github.mybatisidempotent.internal.dialect.Dialect;
import io.github.mybatisidempotent.internal.jdbc.BoundStatement;
import io.github.mybatisidempotent.internal.sql.Splice;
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

  /** A physical table. */
  record Node(String dataSource, String table) {
    /** Stands for a table whose rows are not split. */
    public static final Node WHOLE = new Node("", "");
  }

  /** Tells the layer's set of databases from others. */
  String name() throws SQLException;

  /** One of the physical tables that a name stands for, or null if it stands for none. */
  @Nullable Node anyPart(String table) throws SQLException;

  /** The connection to a shard's primary that the session's own writes use. */
  Connection connection(String dataSource) throws SQLException;

  /**
   * The one physical table that a query goes to, which was made from the statement, with its
   * values. Null if there are several. All replicas and copies of a table go by one name.
   */
  @Nullable Node onlyTable(Splice query, BoundStatement values) throws SQLException;

  /** The dialect of the databases. */
  Dialect dialect() throws SQLException;

  void beforeSavepoint() throws SQLException;

  void transactionEnded();
}
