package io.github.mybatisidempotent.java8;

import com.zaxxer.hikari.SQLExceptionOverride;
import java.sql.SQLException;

/**
 * HikariCP 4 closes a connection after H2's lock time-out, and later releases do not. The suite
 * tests what the plugin does next on that connection.
 */
public final class KeepAfterTimeout implements SQLExceptionOverride {
  private static final int H2_LOCK_TIMEOUT = 50200;

  @java.lang.Override
  public Override adjudicate(SQLException e) {
    return e.getErrorCode() == H2_LOCK_TIMEOUT ? Override.DO_NOT_EVICT : Override.CONTINUE_EVICT;
  }
}
