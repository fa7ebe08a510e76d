package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class StaleRetryTest {
  private final StaleRetry retry =
      StaleRetry.defaults().maxAttempts(3).backoff(Duration.ZERO, Duration.ZERO);

  private static StaleVersionException stale(OptionalLong actual) {
    return new StaleVersionException(
        "stale", List.of(new StaleVersionException.Conflict(0, 1, actual)), null);
  }

  private int attemptsUntilThrown(Exception failure) {
    AtomicInteger attempts = new AtomicInteger();
    assertThatThrownBy(
            () ->
                retry.call(
                    attempt -> {
                      attempts.set(attempt);
                      throw failure;
                    }))
        .isSameAs(failure);
    return attempts.get();
  }

  @Test
  void retriesChangedRowsAndLostRacesUpToTheLimit() {
    assertThat(attemptsUntilThrown(stale(OptionalLong.of(2)))).isEqualTo(3);
    assertThat(
            attemptsUntilThrown(new RuntimeException(new SQLException("deadlock", "40001", 1213))))
        .isEqualTo(3);
    assertThat(attemptsUntilThrown(new SQLException("serialization", "40001"))).isEqualTo(3);
  }

  @Test
  void givesUpAtOnceWhereAnotherAttemptCannotHelp() {
    assertThat(attemptsUntilThrown(stale(OptionalLong.empty()))).isEqualTo(1);
    assertThat(attemptsUntilThrown(from("com.mysql.cj.jdbc.SQLError", 1205))).isEqualTo(1);
    assertThat(attemptsUntilThrown(new SQLException("completion unknown", "40003"))).isEqualTo(1);
    assertThat(attemptsUntilThrown(new IOException())).isEqualTo(1);
  }

  private static SQLException from(String driver, int vendorCode) {
    SQLException e = new SQLException("rolled back", "40001", vendorCode);
    e.setStackTrace(new StackTraceElement[] {new StackTraceElement(driver, "fail", null, 0)});
    return e;
  }

  @Test
  void vendorCodeMeansWhatItsOwnDatabaseMeansByIt() {
    assertThat(attemptsUntilThrown(from("com.microsoft.sqlserver.jdbc.SQLServerException", 1205)))
        .isEqualTo(3);
    assertThat(attemptsUntilThrown(from("com.mysql.cj.jdbc.SQLError", 1213))).isEqualTo(3);
  }

  @Test
  void stopsWhenInterrupted() {
    Thread.currentThread().interrupt();
    int attempts = attemptsUntilThrown(stale(OptionalLong.of(2)));
    assertThat(Thread.interrupted()).isTrue();
    assertThat(attempts).isEqualTo(1);
  }

  @Test
  void rejectsBadLimits() {
    assertThatIllegalArgumentException().isThrownBy(() -> retry.maxAttempts(0));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> retry.backoff(Duration.ofMillis(-1), Duration.ZERO));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> retry.backoff(Duration.ofMillis(2), Duration.ofMillis(1)));
  }
}
