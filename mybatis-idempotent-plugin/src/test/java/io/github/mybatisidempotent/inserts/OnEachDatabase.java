package io.github.mybatisidempotent.inserts;

import static io.github.mybatisidempotent.fixtures.Vendor.H2;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.mybatisidempotent.InvalidGuardException;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Gives the tests of a class one database of each kind, with the plugin's tables. */
@ParameterizedClass
@EnumSource(Vendor.class)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class OnEachDatabase {
  @Parameter Vendor vendor;
  TestDatabase db;

  @BeforeParameterizedClassInvocation
  void createDatabase(Vendor given) {
    db = given == H2 ? TestDatabase.create(H2, "LOCK_TIMEOUT=20000") : TestDatabase.create(given);
    db.runScript(given.schemaResource());
  }

  @AfterParameterizedClassInvocation(injectArguments = false)
  void dropDatabase() {
    if (db != null) {
      db.close();
      db = null;
    }
  }

  /** Makes the table anew, and forgets all locks and rules. */
  void create(String table, String columns) {
    db.execute(
        "DROP TABLE IF EXISTS " + table,
        "CREATE TABLE " + table + " (" + columns + ")",
        "DELETE FROM idempotent_lock");
  }

  long count(String table) {
    return db.number("SELECT COUNT(*) FROM " + table);
  }

  static void assertRefused(ThrowingCallable work, String... words) {
    assertThatThrownBy(work)
        .isInstanceOf(InvalidGuardException.class)
        .hasMessageContainingAll(words);
  }
}
