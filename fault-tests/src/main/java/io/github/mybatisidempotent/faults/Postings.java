package io.github.mybatisidempotent.faults;

import io.github.mybatisidempotent.DedupKey;
import io.github.mybatisidempotent.DedupKeys;
import io.github.mybatisidempotent.DuplicateRequestException;
import io.github.mybatisidempotent.faults.Ledger.Account;
import io.github.mybatisidempotent.faults.Ledger.Item;
import io.github.mybatisidempotent.faults.Request.Style;
import java.util.List;
import java.util.function.Supplier;

/** The mapper calls of one attempt at a request. It leaves the transaction to its caller. */
final class Postings {
  private final Request request;
  private final Ledger ledger;
  private final Supplier<List<Account>> changed;
  private final DedupKeys keys;
  private final List<Item> items;
  private final boolean single;
  private final boolean grouped;

  /**
   * @param changed reads the accounts and adds the amounts
   */
  Postings(Request request, Ledger ledger, Supplier<List<Account>> changed, DedupKeys keys) {
    this.request = request;
    this.ledger = ledger;
    this.changed = changed;
    this.keys = keys;
    this.items = Item.of(request);
    this.single = items.size() == 1;
    this.grouped = request.style() == Style.GROUPED;
  }

  /** Returns how many legs it has applied. */
  int write() {
    Item first = items.get(0);
    try {
      int count =
          switch (request.kind()) {
            case ORDER, CANCELLED ->
                grouped
                    ? ledger.orderInGroup(first)
                    : single ? ledger.order(first) : ledger.orderAll(items);
            case DEPOSIT -> deposit();
            case TRANSFER -> transfer();
            case BONUS -> bonus();
            case PURCHASE -> purchase();
            case UPSERT -> single ? ledger.upsert(first) : ledger.upsertAll(items);
            case SIGNUP -> single ? ledger.signUp(first) : ledger.signUpAll(items);
            case BOOKING -> ledger.book(first);
            case PAYMENT -> throw new IllegalArgumentException("A payment goes to the service");
          };
      // In a batch, a call that was queued returns a negative number.
      return count < 0 ? items.size() : count;
    } catch (DuplicateRequestException e) {
      return 0;
    }
  }

  /** The generated or replayed keys. A batch has them only after its commit. */
  List<Long> ids() {
    return switch (request.kind()) {
      case ORDER, UPSERT -> items.stream().map(item -> item.id).toList();
      default -> List.of();
    };
  }

  private int deposit() {
    List<Account> accounts = changed.get();
    if (grouped) {
      return ledger.depositInGroup(accounts.get(0));
    }
    return single ? ledger.deposit(accounts.get(0)) : ledger.depositAll(accounts);
  }

  private int transfer() {
    if (items.size() == 2) {
      if (ledger.receipt(request.id()) == 0) {
        return 0;
      }
      changed.get().forEach(ledger::save);
      return 2;
    }
    if (!keys.claim(DedupKey.of("transfer", request.id()))) {
      return 0;
    }
    ledger.claimedReceipt(request.id());
    return ledger.saveAll(changed.get());
  }

  private int bonus() {
    if (!keys.claim(DedupKey.of("bonus", request.id()))) {
      return 0;
    }
    items.forEach(ledger::bonus);
    return items.size();
  }

  /** Trusts the mapper to throw if there is too little. */
  private int purchase() {
    if (grouped) {
      ledger.buyInGroup(items.get(0));
    } else if (single) {
      ledger.buy(items.get(0));
    } else {
      ledger.buyAll(items);
    }
    return items.size();
  }
}
