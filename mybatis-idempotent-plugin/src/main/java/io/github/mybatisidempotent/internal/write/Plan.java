package io.github.mybatisidempotent.internal.write;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.OnDuplicate;
import io.github.mybatisidempotent.internal.dedup.DedupRule;
import io.github.mybatisidempotent.internal.mybatis.DerivedStatement;
import io.github.mybatisidempotent.internal.mybatis.SpareStatements;
import io.github.mybatisidempotent.internal.mybatis.StatementIds;
import io.github.mybatisidempotent.internal.version.VersionRule;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/** What one annotated method needs. Thread-safe. */
public final class Plan {

  /** The mapper and method, for messages. */
  public final String name;

  public final @Nullable VersionRule version;
  public final @Nullable DedupRule dedup;
  public final @Nullable RowRule rows;

  /** Whether a write that matches no row keeps a key, whose resend has to be told so. */
  public final boolean marksEmptyWrites;

  public final SpareStatements statements;

  public Plan(
      String name,
      @Nullable VersionRule version,
      @Nullable DedupRule dedup,
      @Nullable RowRule rows) {
    this(name, version, dedup, rows, dedup != null && dedup.onDuplicate == OnDuplicate.THROW);
  }

  private Plan(
      String name,
      @Nullable VersionRule version,
      @Nullable DedupRule dedup,
      @Nullable RowRule rows,
      boolean throwsOnResend) {
    this.name = name;
    this.version = version;
    this.dedup = dedup;
    this.rows = rows;
    statements =
        new SpareStatements(original -> new DerivedStatement(original, version != null, false));
    marksEmptyWrites = throwsOnResend && rows == null && (version == null || !version.checks);
  }

  /** The plan of a method whose table gives it a version to check. */
  public Plan checking(VersionRule rule) {
    return new Plan(name, rule, dedup, rows);
  }

  /** The plan of a part of a write, whose keys are claimed for the whole. */
  public Plan withoutKey() {
    return new Plan(name, version, null, rows, marksEmptyWrites);
  }

  /** Puts the method's name before a message from code that does not know it. */
  public InvalidGuardException refusal(RuntimeException problem) {
    return StatementIds.refusal(name, problem);
  }

  public InvalidGuardException refusal(String problem) {
    return new InvalidGuardException(name + ": " + problem);
  }

  public boolean checksVersion() {
    return version != null && version.checks;
  }

  /** Whether a call fails if its count is wrong. */
  public boolean checksCount() {
    return rows != null || checksVersion();
  }

  /** The write may have happened, so the message does not say that nothing was written. */
  InvalidGuardException unknownCount(int count) {
    return refusal(
        "The driver or another plugin gave "
            + count
            + " in place of a row count, so the outcome is unknown:"
            + " the row may have been written, and under autocommit it is committed."
            + (count == Statement.SUCCESS_NO_INFO
                ? " Turn off the driver setting that hides batch counts, such as useBulkStmts."
                : " Remove RETURNING, or the plugin that skips the statement."));
  }
}
