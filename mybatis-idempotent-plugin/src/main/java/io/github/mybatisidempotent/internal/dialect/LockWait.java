package io.github.mybatisidempotent.internal.dialect;

import java.sql.PreparedStatement;
import java.sql.SQLException;

/** Bounds how long statements wait for a row lock, until it is closed. */
public interface LockWait extends AutoCloseable {
  /** Call for each statement, before it runs. */
  void limit(PreparedStatement statement) throws SQLException;

  @Override
  default void close() throws SQLException {}
}
