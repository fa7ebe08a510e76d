package io.github.mybatisidempotent;

import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.sql.SQLException;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.ibatis.session.TransactionIsolationLevel;

/** A database, a driver option and an isolation level that a contract suite runs on. */
record Setup(Vendor vendor, String option, TransactionIsolationLevel isolation) {
  static final String SNAPSHOT_ISOLATION = "sessionVariables=innodb_snapshot_isolation=ON";
  static final String BULK = "useBulkStmts=true";
  private static final String AFFECTED_ROWS = "useAffectedRows=true";

  /**
   * Mutation testing runs each test hundreds of times, so it keeps to one vendor with its defaults.
   */
  private static final String ONLY = System.getProperty("test.only", "");

  static Stream<Setup> databases() {
    return Stream.of(Vendor.values())
        .map(vendor -> new Setup(vendor, "", null))
        .filter(Setup::selected);
  }

  /** Each database, and each driver option that changes counts or the way SQL is sent. */
  static Stream<Setup> drivers() {
    return Stream.concat(
            databases(),
            Stream.of(
                new Setup(Vendor.MYSQL, AFFECTED_ROWS, null),
                new Setup(Vendor.MYSQL, "rewriteBatchedStatements=true", null),
                new Setup(Vendor.MYSQL, "useServerPrepStmts=true", null),
                new Setup(Vendor.MARIADB, BULK, null),
                new Setup(Vendor.MARIADB, SNAPSHOT_ISOLATION, null)))
        .filter(Setup::selected);
  }

  /** Each database, and each driver option that changes what a count says. */
  static Stream<Setup> countModes() {
    return Stream.concat(
            databases(),
            Stream.of(
                new Setup(Vendor.MYSQL, AFFECTED_ROWS, null),
                new Setup(Vendor.MYSQL, "rewriteBatchedStatements=true", null),
                new Setup(Vendor.MARIADB, AFFECTED_ROWS, null),
                new Setup(Vendor.MARIADB, BULK, null)))
        .filter(Setup::selected);
  }

  /** Each database, and both of MySQL's count modes, at each level. */
  static Stream<Setup> isolations() {
    return Stream.concat(databases(), Stream.of(new Setup(Vendor.MYSQL, AFFECTED_ROWS, null)))
        .flatMap(
            setup ->
                Stream.of(
                        TransactionIsolationLevel.READ_COMMITTED,
                        TransactionIsolationLevel.REPEATABLE_READ,
                        TransactionIsolationLevel.SERIALIZABLE)
                    .map(level -> new Setup(setup.vendor, setup.option, level)))
        .filter(Setup::selected);
  }

  static Stream<Setup> isolationsAndDrivers() {
    return Stream.concat(
        isolations(),
        drivers().filter(setup -> !setup.option.isEmpty() && !setup.option.equals(AFFECTED_ROWS)));
  }

  boolean countsChangedRows() {
    return option.equals(AFFECTED_ROWS);
  }

  /** Whether a batch tells how many rows each UPDATE matched. */
  boolean countsBatches() {
    return !countsChangedRows() && !option.equals(BULK);
  }

  private boolean selected() {
    return ONLY.isEmpty()
        || (vendor == Vendor.valueOf(ONLY)
            && option.isEmpty()
            && (isolation == null || isolation == TransactionIsolationLevel.READ_COMMITTED));
  }

  TestDatabase open() {
    TestDatabase database =
        option.isEmpty() ? TestDatabase.create(vendor) : TestDatabase.create(vendor, option);
    if (isolation != null) {
      database.dataSource().setTransactionIsolation("TRANSACTION_" + isolation);
    }
    return database;
  }

  /** A failure with the codes that this database gives the victim of a deadlock. */
  SQLException deadlock() {
    return switch (vendor) {
      case MYSQL, MARIADB -> new SQLException("deadlock", "40001", 1213);
      case POSTGRESQL -> new SQLException("deadlock", "40P01");
      case H2 -> new SQLException("deadlock", "40001", 40001);
    };
  }

  /** Whether, at REPEATABLE READ, a write to a row that is newer than the snapshot is an error. */
  boolean failsOnOldSnapshot() {
    return !vendor.isMySqlFamily() || option.equals(SNAPSHOT_ISOLATION);
  }

  /** Whether a transaction that has read goes on seeing old rows, and locks none of them. */
  boolean keepsSnapshot() {
    if (isolation == null) {
      return vendor.isMySqlFamily();
    }
    return isolation == TransactionIsolationLevel.REPEATABLE_READ
        || (isolation == TransactionIsolationLevel.SERIALIZABLE && !vendor.isMySqlFamily());
  }

  @Override
  public String toString() {
    return (vendor + " " + option + " " + Objects.toString(isolation, "")).strip();
  }
}
