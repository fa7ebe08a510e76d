package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.mybatisidempotent.StaleVersionException.Reason;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.sql.SQLException;
import java.util.List;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.SqlSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The table has to be one on which a version can be relied on. */
@ParameterizedClass
@MethodSource("io.github.mybatisidempotent.Setup#databases")
class VersionColumnTest extends Contract {

  interface Writes {
    @VersionBumped
    @Update("UPDATE item SET n = 1")
    int bump();

    @VersionGuarded(column = "n", property = "from")
    @Update("UPDATE item SET n = #{to} WHERE id = 1")
    int move(@Param("from") int from, @Param("to") int to);
  }

  private static final String SAVE = "UPDATE item SET n = n + 1 WHERE id = 1";

  private void item(String version, String value, String options) {
    db.execute(
        "DROP TABLE IF EXISTS item" + (setup.vendor().isMySqlFamily() ? "" : " CASCADE"),
        "CREATE TABLE item (id INT PRIMARY KEY, n INT, version " + version + ") " + options,
        "INSERT INTO item VALUES (1, 1, " + value + ")");
  }

  private void assertUntouched() {
    assertThat(db.number("SELECT n FROM item")).isOne();
  }

  @Test
  void textIsRefusedUntilTheColumnIsAltered() {
    item("VARCHAR(9)", "'1.2'", "");
    assertRefused(
        () -> write(Writes.class, Writes::bump), "Writes.bump", "version", "integer column");
    assertThat(db.rows("SELECT version FROM item")).containsExactly(List.of("1.2"));

    item("INT", "1", "");
    assertThat(write(Writes.class, Writes::bump)).isOne();
  }

  @ParameterizedTest
  @ValueSource(strings = {"FLOAT", "DOUBLE PRECISION", "REAL"})
  void floatingNumberIsRefused(String type) {
    item(type, "16777216", "");
    assertRefused(() -> guarded(SAVE, "version", 16777216L), "integer column");
    assertUntouched();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {
        "TINYINT; 127",
        "TINYINT UNSIGNED; 255",
        "SMALLINT; 32767",
        "INT; 2147483647",
        "DECIMAL(4,1); 999"
      })
  void fullColumnIsRefused(String type, long largest) {
    assumeTrue(setup.vendor().isMySqlFamily() || !type.startsWith("TINY"));
    item(type, String.valueOf(largest - 1), "");
    assertThat(guarded("UPDATE item SET n = 1 WHERE id = 1", "version", largest - 1)).isOne();

    assertRefused(() -> guarded(SAVE, "version", largest), "largest", "Widen");
    assertRefused(() -> guarded("DELETE FROM item WHERE id = 1", "version", largest), "largest");
    assertUntouched();
  }

  @Test
  void missingColumnIsNamed() {
    assertRefused(
        () -> guarded("UPDATE orders SET amount = 1 WHERE id = 1", "version", 0),
        "has no column version");
  }

  @Test
  void assignedValueThatIsNoVersionIsNeverDropped() {
    item("INT", "0", "");
    assertRefused(
        () -> write(Writes.class, m -> m.move(1, 5)),
        "Writes.move",
        "neither the expected version nor the next");
    assertRefused(
        () -> guarded("UPDATE item SET n = 2, version = 5 WHERE id = 1", "version", 0), "neither");
    assertRefused(
        () ->
            guarded(
                "UPDATE item SET n = 2, version = version + #{by} WHERE id = 1",
                "by",
                5,
                "version",
                0),
        "neither");
    assertRefused(
        () -> guarded("UPDATE item SET n = 2, version = #{version} + 5 WHERE id = 1", "version", 0),
        "neither");
    assertRefused(
        () -> guarded("UPDATE item SET n = 2, version = n WHERE id = 1", "version", 0), "neither");
    assertUntouched();
    assertThat(
            guarded(
                "UPDATE item SET version = COALESCE(version, 0) + 1 WHERE id = 1", "version", 0))
        .isOne();
    assertThat(guarded("UPDATE item SET version = #{version} + 1 WHERE id = 1", "version", 1))
        .isOne();

    assertThat(write(Writes.class, m -> m.move(1, 2))).isOne();
    assertThat(db.number("SELECT n FROM item")).isEqualTo(2);
  }

  @Test
  void viewWhoseTriggerWritesInItsPlaceIsRefused() {
    assumeTrue(setup.vendor() == Vendor.POSTGRESQL);
    item("INT", "0", "");
    db.execute(
        "CREATE VIEW shown AS SELECT * FROM item",
        "CREATE OR REPLACE FUNCTION by_id() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN UPDATE item SET n = NEW.n, version = NEW.version WHERE id = OLD.id; RETURN NEW; END $$",
        "CREATE TRIGGER by_id INSTEAD OF UPDATE ON shown FOR EACH ROW EXECUTE FUNCTION by_id()");
    assertRefused(() -> guarded("UPDATE shown SET n = 2 WHERE id = 1", "version", 0), "INSTEAD OF");
    assertUntouched();
  }

  @Test
  void plainViewIsGuarded() {
    assumeTrue(setup.vendor() != Vendor.H2);
    item("INT", "0", "");
    db.execute("CREATE OR REPLACE VIEW plain AS SELECT * FROM item");
    assertThat(guarded("UPDATE plain SET n = 2 WHERE id = 1", "version", 0)).isOne();
    stale(() -> guarded("UPDATE plain SET n = 3 WHERE id = 1", "version", 0));
  }

  @Test
  void engineWithNoLocksTakesOnlyAWriteByKey() {
    assumeTrue(setup.vendor().isMySqlFamily());
    item("INT", "0", "ENGINE = MyISAM");
    try {
      assertRefused(
          () -> guarded("UPDATE item SET n = 2 WHERE id > 0", "version", 0), "cannot lock");
      assertThat(guarded(SAVE, "version", 0)).isOne();
    } finally {
      db.execute("DROP TABLE item");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "(version = #{version} OR version IS NULL)",
        "COALESCE(version, 0) = #{version}",
        "version IN (#{version})"
      })
  void ownCheckDoesNotMakeAChangedRowLookGone(String check) {
    StaleVersionException e =
        stale(
            () -> guarded("UPDATE account SET point = 1 WHERE id = 1 AND " + check, "version", 6L));
    assertThat(e.reason()).isEqualTo(Reason.CHANGED);
    assertThat(e.actualVersion()).hasValue(7);
  }

  @Test
  void namesakeInAnotherSchemaIsJudgedByItself() throws SQLException {
    assumeTrue(setup.vendor() == Vendor.POSTGRESQL);
    item("INT", "0", "");
    db.execute(
        "CREATE SCHEMA other",
        "CREATE TABLE other.item (id INT, n INT, version INT)",
        "INSERT INTO other.item VALUES (1, 1, 0), (1, 1, 3)");
    try (SqlSession session = factory.openSession()) {
      assertThat(guarded(SAVE, "version", 0)).isOne();
      session.getConnection().setSchema("other");
      stale(() -> mapper(session, GivenSql.class).oneGuarded(row(SAVE, "version", 0)));
    } finally {
      db.execute("DROP SCHEMA other CASCADE");
    }
  }
}
