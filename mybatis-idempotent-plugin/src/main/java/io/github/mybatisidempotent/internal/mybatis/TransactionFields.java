package io.github.mybatisidempotent.internal.mybatis;

import java.lang.reflect.Field;
import java.sql.SQLException;
import java.util.Objects;
import javax.sql.DataSource;
import org.apache.ibatis.transaction.Transaction;
import org.apache.ibatis.transaction.jdbc.JdbcTransaction;
import org.jspecify.annotations.Nullable;

/**
 * The private fields of a transaction that takes its connection at the first statement, and would
 * keep it until its session closes. Thread-safe.
 */
public final class TransactionFields {
  public final Class<?> type;
  private final Field dataSource;
  private final Field connection;

  /** Spring's: whether the connection is bound to the thread. */
  private final @Nullable Field bound;

  private TransactionFields(
      Class<?> type, Field dataSource, Field connection, @Nullable Field bound) {
    this.type = type;
    this.dataSource = dataSource;
    this.connection = connection;
    this.bound = bound;
  }

  /** Null for any class but MyBatis's JDBC transaction and that of MyBatis-Spring. */
  public static @Nullable TransactionFields of(Class<?> type) {
    boolean spring = type.getName().equals(MyBatisInternals.SPRING_TRANSACTION);
    if (!spring && type != JdbcTransaction.class) {
      return null;
    }
    Field dataSource = MyBatisInternals.optionalField(type, "dataSource");
    Field connection = MyBatisInternals.optionalField(type, "connection");
    Field bound = MyBatisInternals.optionalField(type, "isConnectionTransactional");
    return dataSource == null || connection == null || (spring && bound == null)
        ? null
        : new TransactionFields(type, dataSource, connection, bound);
  }

  /** Where it will get its connection, or null if it has one already. */
  public @Nullable DataSource nextSource(Transaction transaction) {
    return read(connection, transaction) == null
        ? (DataSource) read(dataSource, transaction)
        : null;
  }

  /** Whether others use the connection that it has taken. */
  public boolean sharesConnection(Transaction transaction) {
    return bound != null && Objects.equals(read(bound, transaction), true);
  }

  /** Gives back its connection, if it has one. The next statement takes another. */
  public void release(Transaction transaction) throws SQLException {
    if (read(connection, transaction) != null) {
      try {
        transaction.close();
      } finally {
        forgetConnection(transaction);
      }
    }
  }

  private void forgetConnection(Transaction transaction) {
    try {
      connection.set(transaction, null);
    } catch (IllegalAccessException e) {
      throw MyBatisInternals.unreachable(e);
    }
  }

  private static @Nullable Object read(Field field, Transaction transaction) {
    try {
      return field.get(transaction);
    } catch (IllegalAccessException e) {
      throw MyBatisInternals.unreachable(e);
    }
  }
}
