package io.github.mybatisidempotent.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Spoils a sound run in one way at a time. */
class CheckerTest {
  private static final String LOG =
      """
      SEND a ORDER AUTOCOMMIT 0 5
      ACK a 1 7
      ECHO a ORDER AUTOCOMMIT 0 5
      ACK a 0 7
      SEND b DEPOSIT BATCH 1 30
      ACK b 0
      SEND c TRANSFER TRANSACTION 1 10 2 -10
      FAIL c STALE
      ACK c 2
      SEND d CANCELLED TRANSACTION 0 9
      ACK d 0
      SEND p PAYMENT AUTOCOMMIT 3 4
      ACK p 0 9 104
      SEND q BONUS TRANSACTION 3 6
      ACK q 1
      SEND r PURCHASE GROUPED 1 2
      ACK r 1
      SEND s PURCHASE AUTOCOMMIT 1 9
      ACK s -1
      SEND u UPSERT AUTOCOMMIT 5 1
      ACK u 1 3
      SEND v UPSERT AUTOCOMMIT 5 2
      FAIL v BROKEN_CONNECTION
      ACK v 1 3
      SEND w SIGNUP AUTOCOMMIT 5 1
      ACK w 1
      SEND x SIGNUP AUTOCOMMIT 5 2
      ACK x 0
      SEND y BOOKING AUTOCOMMIT 5 1
      FAIL y BROKEN_CONNECTION
      ACK y 0
      """;

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          SELECT 1                                                 |                        | ""
          DELETE FROM orders                                       |                        | LOST KEY_WITHOUT_WRITE
          DELETE FROM receipt                                      |                        | LOST KEY_WITHOUT_WRITE
          INSERT INTO receipt VALUES (2, 'c')                      |                        | DOUBLED
          INSERT INTO orders VALUES (8, 'd-0', 9)                  |                        | UNASKED WRITE_WITHOUT_KEY
          UPDATE orders SET amount = 6                             |                        | WRONG_AMOUNT
          UPDATE orders SET id = 8                                 |                        | WRONG_ANSWER
          DELETE FROM idempotent_key WHERE claim_id = 1            |                        | WRITE_WITHOUT_KEY
          DELETE FROM idempotent_key WHERE claim_id = 2            |                        | WRITE_WITHOUT_KEY
          UPDATE account SET balance = balance + 30 WHERE id = 1   |                        | MONEY_NOT_CONSERVED WRONG_BALANCE
          UPDATE account SET balance = balance + 1 - id WHERE id<3 |                        | WRONG_BALANCE
          UPDATE account SET version = 0                           |                        | WRONG_VERSION
          SELECT 1                                                 | ACK c 2                | WRONG_ANSWER
          SELECT 1                                                 | SEND e CANCELLED BATCH | UNANSWERED
          SELECT 1                                                 | CHANGED open=true      | CHANGED_CONNECTION
          SELECT 1                                                 | FAIL a UNEXPECTED      | UNEXPECTED_FAILURE
          DELETE FROM payment                                      |                        | LOST KEY_WITHOUT_WRITE
          SELECT 1                                                 | ACK p 0 9 105          | WRONG_ANSWER
          DELETE FROM idempotent_key WHERE claim_id = 5            |                        | WRITE_WITHOUT_KEY
          DELETE FROM idempotent_key WHERE claim_id = 6            |                        | WRITE_WITHOUT_KEY
          UPDATE product SET stock = 1 WHERE id = 1                |                        | WRONG_STOCK
          UPDATE product SET stock = 9, opening = 11 WHERE id = 1  |                        | WRONG_ANSWER
          SELECT 1                                                 | ACK r -1               | WRONG_ANSWER
          UPDATE profile SET version = 2                           |                        | ""
          UPDATE profile SET version = 0                           |                        | WRONG_VERSION
          UPDATE profile SET version = 3                           |                        | WRONG_VERSION
          UPDATE profile SET id = 4                                |                        | WRONG_ANSWER
          UPDATE profile SET amount = 1                            |                        | WRONG_AMOUNT
          DELETE FROM profile                                      |                        | LOST
          UPDATE subscriber SET request_id = 'x-0', amount = 2     |                        | WRONG_ANSWER
          DELETE FROM booking                                      |                        | LOST
          INSERT INTO booking VALUES (2, 'z-0', 6, 1)              |                        | UNASKED
          """)
  void namesWhatIsWrong(String sql, String line, String expected) throws Exception {
    try (TestDatabase database = TestDatabase.create(Vendor.H2)) {
      Bank.create(database, 0, true);
      database.execute(
          "INSERT INTO orders VALUES (7, 'a-0', 5)",
          "INSERT INTO receipt VALUES (1, 'c')",
          "UPDATE account SET balance = balance + 40, version = 2 WHERE id = 1",
          "UPDATE account SET balance = balance - 10, version = 1 WHERE id = 2",
          "INSERT INTO payment VALUES (9, 'p-0', 4)",
          "UPDATE account SET balance = balance + 10, version = 2 WHERE id = 3",
          "UPDATE product SET stock = 3, opening = 5 WHERE id = 1",
          "INSERT INTO profile VALUES (3, 'v-0', 5, 2, 1)",
          "INSERT INTO subscriber VALUES (1, 'w-0', 5, 1)",
          "INSERT INTO booking VALUES (1, 'y-0', 5, 1)",
          """
          INSERT INTO idempotent_key (key_scope, key_value, claim_id, first_seen)
          VALUES ('order', 's:a-0', 1, 0), ('deposit', 's:b-0', 2, 0), ('transfer', 's:c', 3, 0),
                 ('payment', 's:p-0', 4, 0), ('bonus', 's:q', 5, 0), ('purchase', 's:r-0', 6, 0)
          """,
          sql);
      Files.writeString(ClientLog.of(folder, 0), line == null ? LOG : LOG + line + "\n");

      assertThat(Checker.check(new History(folder), database).keySet().stream().map(Enum::name))
          .containsExactlyElementsOf(expected.isEmpty() ? List.of() : List.of(expected.split(" ")));
    }
  }
}
