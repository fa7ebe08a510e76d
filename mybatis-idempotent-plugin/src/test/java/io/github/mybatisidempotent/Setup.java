package io.github.mybatisidempotent;

import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.ibatis.session.TransactionIsolationLevel;

/** A database, a driver option and an isolation level that a contract suite runs on. */
record Setup(Vendor vendor, String option, TransactionIsolationLevel isolation) {
  static final String SNAPSHOT_ISOLATION = "sessionVariables=innodb_snapshot_isolation=ON";
  static final String BULK = "useBulkStmts=true";
  private static final String AFFECTED_ROWS = "useAffectedRows=true";

  static Stream<Setup> databases() {
    return Stream.of(Vendor.values()).map(vendor -> new Setup(vendor, "", null));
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
            new Setup(Vendor.MARIADB, SNAPSHOT_ISOLATION, null)));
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
                    .map(level -> new Setup(setup.vendor, setup.option, level)));
  }

  static Stream<Setup> isolationsAndDrivers() {
    return Stream.concat(
        isolations(),
        drivers().filter(setup -> !setup.option.isEmpty() && !setup.option.equals(AFFECTED_ROWS)));
  }

  TestDatabase open() {
    TestDatabase database =
        option.isEmpty() ? TestDatabase.create(vendor) : TestDatabase.create(vendor, option);
    if (isolation != null) {
      database.dataSource().setTransactionIsolation("TRANSACTION_" + isolation);
    }
    return database;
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
