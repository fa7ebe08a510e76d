package io.github.mybatisidempotent.faults;

import io.github.mybatisidempotent.spring.Idempotent;
import io.github.mybatisidempotent.spring.RetryOnStale;

/** The Spring service under test. */
class Payments {
  /** Running the work again would give another id and another balance. */
  public record Confirmation(long paymentId, long balance) {}

  private final Ledger ledger;

  Payments(Ledger ledger) {
    this.ledger = ledger;
  }

  @Idempotent(scope = "payment", key = "#request.itemId(0)", fingerprint = "#request.legs")
  @RetryOnStale
  public Confirmation pay(Request request) {
    return write(request);
  }

  /** The same with no key, to show that the checker can fail. */
  @RetryOnStale
  public Confirmation payWithoutKey(Request request) {
    return write(request);
  }

  /** The row comes first, so that a stale version leaves something to undo. */
  private Confirmation write(Request request) {
    Ledger.Item payment = Ledger.Item.of(request).get(0);
    ledger.payment(payment);
    Ledger.Account account = ledger.changed(request).get(0);
    ledger.save(account);
    return new Confirmation(payment.id, account.balance);
  }
}
