package io.github.mybatisidempotent;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** A server that cuts a value to fit, and a driver that does not mind. */
@ParameterizedClass(allowZeroInvocations = true)
@MethodSource("lenient")
class NonStrictModeTest extends Contract {
  static Stream<Setup> lenient() {
    return Setup.databases()
        .filter(setup -> setup.vendor().isMySqlFamily())
        .map(
            setup ->
                new Setup(
                    setup.vendor(),
                    "jdbcCompliantTruncation=false&sessionVariables=sql_mode=NO_ENGINE_SUBSTITUTION",
                    null));
  }

  @Test
  void fullVersionColumnIsRefused() {
    db.execute(
        "CREATE TABLE item (id INT PRIMARY KEY, n INT, version TINYINT)",
        "INSERT INTO item VALUES (1, 1, 127)",
        "UPDATE item SET version = version + 1");
    assertThat(db.number("SELECT version FROM item")).as("cut in silence").isEqualTo(127);

    assertRefused(() -> guarded("UPDATE item SET n = 2 WHERE id = 1", "version", 127), "largest");

    assertThat(db.number("SELECT n FROM item")).isOne();
  }

  @Test
  void shortKeyColumnIsRefused() {
    db.execute("ALTER TABLE idempotent_key MODIFY key_value VARBINARY(8) NOT NULL");

    assertRefused(
        () -> write(Orders.class, m -> m.create(new Order("longer than eight", 1))), "255 bytes");

    assertOrdersAndKeys(0, 0);
  }
}
