package io.github.mybatisidempotent.faults;

import io.github.mybatisidempotent.faults.Request.Kind;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import java.util.List;
import java.util.stream.Stream;

/** Checks that each balance, version and stock is what the requests add up to. */
final class TotalsCheck {
  private TotalsCheck() {}

  static void checkAccounts(History history, TestDatabase database, Findings findings) {
    long[] changes = new long[Bank.ACCOUNTS];
    long[] writes = new long[Bank.ACCOUNTS];
    Stream.of(Kind.DEPOSIT, Kind.TRANSFER, Kind.PAYMENT, Kind.BONUS)
        .flatMap(history::requests)
        .flatMap(request -> request.legs().stream())
        .forEach(
            leg -> {
              changes[leg.row()] += leg.amount();
              writes[leg.row()]++;
            });
    long surplus = 0;
    for (Row row : Row.all(database, "SELECT id, balance, version FROM account")) {
      int id = (int) row.number(0);
      long off = row.number(1) - Bank.OPENING_BALANCE - changes[id];
      surplus += off;
      findings.expect(off == 0, Violation.WRONG_BALANCE, "account " + id);
      findings.expect(row.number(2) == writes[id], Violation.WRONG_VERSION, "account " + id);
    }
    findings.expect(surplus == 0, Violation.MONEY_NOT_CONSERVED, "off by " + surplus);
  }

  static void checkStock(History history, TestDatabase database, Findings findings) {
    List<Request> purchases = history.requests(Kind.PURCHASE).toList();
    long[] sold = new long[Bank.PRODUCTS];
    for (Request purchase : purchases) {
      if (!history.isRefused(purchase)) {
        purchase.legs().forEach(leg -> sold[leg.row()] += leg.amount());
      }
    }
    long[] left = new long[Bank.PRODUCTS];
    for (Row row : Row.all(database, "SELECT id, stock, opening FROM product")) {
      int id = (int) row.number(0);
      left[id] = row.number(1);
      findings.expect(
          left[id] >= 0 && left[id] == row.number(2) - sold[id],
          Violation.WRONG_STOCK,
          "product " + id);
    }
    // Stock only falls, so what was too little then is too little now.
    for (Request purchase : purchases) {
      if (history.answers(purchase).contains(Answer.REFUSED)) {
        findings.expect(
            purchase.legs().stream().anyMatch(leg -> left[leg.row()] < leg.amount()),
            Violation.WRONG_ANSWER,
            purchase.id());
      }
    }
  }
}
